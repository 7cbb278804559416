"""The feature that TAFA and the rivals modelled on it buy before anything is known."""

import numpy as np

from tafa.core import Array, Bill, Setup

NONE = -1


def first_feature(setup: Setup, lam: float) -> int:
    """The problem's own, or else the best single feature on validation rows.

    NONE if the cap cannot pay for it.
    """
    problem = setup.problem
    singles = np.eye(len(problem.features), dtype=bool)
    cost = problem.prices.cost(singles)
    affordable = cost <= problem.prices.limit
    if problem.first_feature is not None:
        return problem.first_feature if affordable[problem.first_feature] else NONE
    if not affordable.any():
        return NONE
    loss = problem.valid.mean(setup.predictor.subset_losses(problem.valid, singles))
    return int(np.argmin(np.where(affordable, loss + lam * cost, np.inf)))


def first_before(chosen: Array, first: int, bill: Bill) -> Array:
    """`chosen`, except for the cases that have yet to buy the first feature."""
    return chosen if first == NONE else np.where(np.isfinite(bill.offers[:, first]), first, chosen)
