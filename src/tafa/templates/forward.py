"""Forward selection: nested sets of features, of which each λ takes one."""

from typing import Any

import numpy as np

from tafa.core import Agent, Array, Prices, Setup
from tafa.core.sampling import CHECK_ROWS, over_subsets
from tafa.predictors.tuning import Tuner
from tafa.templates.fixed import FixedSet, prefixes


def nested_sets(
    setup: Setup, max_size: int | None, search_rows: int | None, tuning_steps: int
) -> dict[str, Any]:
    """The order, a predictor tuned to its prefixes, and their losses on validation rows."""
    problem, rng = setup.problem, setup.rng("static")
    order = _forward_selection(setup, max_size, search_rows)
    subsets = prefixes(order, len(problem.features))
    tuner = Tuner(setup, setup.predictor)
    held_out = over_subsets(tuner.valid, subsets)(rng, CHECK_ROWS)
    tuned = tuner.tuned(over_subsets(tuner.train, subsets), held_out, tuning_steps, rng)
    losses = problem.valid.mean(tuned.subset_losses(problem.valid, subsets))
    return {"order": order, "predictor": tuned, "losses": losses}


def nested_within(nested: dict[str, Any], prices: Prices) -> dict[str, Any] | None:
    """The sets that fit under the cap. None at unequal prices, where others may fill it best."""
    size = prices.most_features
    fitting = {"order": nested["order"][:size], "losses": nested["losses"][: size + 1]}
    return nested | fitting if prices.is_unit else None


def best_prefix(nested: dict[str, Any], prices: Prices, lam: float) -> Agent:
    cost = prices.cost(prefixes(nested["order"], len(prices.price)))
    size = np.argmin(nested["losses"] + lam * cost)
    return Agent(FixedSet(nested["order"][:size]), nested["predictor"])


def _forward_selection(setup: Setup, max_size: int | None, search_rows: int | None) -> Array:
    """Add the feature with the largest drop in loss per unit of price, again and again."""
    prices, count = setup.problem.prices, len(setup.problem.features)
    rows = setup.problem.train.sample(search_rows, setup.rng("search"))
    chosen, order = np.zeros(count, bool), list[int]()
    loss = rows.mean(setup.predictor.losses(rows, chosen))
    while len(order) < (max_size or count):
        offers = prices.next_price(chosen)
        options = np.flatnonzero(~chosen & (prices.cost(chosen) + offers <= prices.limit))
        if not len(options):
            break
        subsets = chosen | np.eye(count, dtype=bool)[options]
        losses = rows.mean(setup.predictor.subset_losses(rows, subsets))
        drops = loss - losses
        best = np.argmax(np.where(drops > 0, drops / np.maximum(offers[options], 1e-12), drops))
        chosen, loss = subsets[best], losses[best]
        order.append(options[best])
    return np.array(order, np.int64)
