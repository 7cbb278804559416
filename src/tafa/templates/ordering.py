"""Forward selection that rescores only the promising features, and notes substitutes."""

from typing import NamedTuple

import numpy as np

from tafa.core import Array, Predictor, Problem, Rows
from tafa.templates.fixed import prefixes

SHORTLIST = 8  # features that are scored anew at each step
FULL_SEARCHES = 0, 1, 2, 4, 8, 16, 32  # the steps at which all of them are
LULL, NEGLIGIBLE = 4, 0.001  # the order ends once so many steps in a row remove so little loss
NO_SUBSTITUTE = -1
OVERLAP = 0.75  # the share of its gain that a substitute loses once the feature itself is known
SECOND_ORDER = 16  # features that backward elimination starts from


class Substitutes(NamedTuple):
    features: Array  # for each feature, what to buy if it comes back empty
    gains: Array  # the loss that this would remove


def forward_order(
    problem: Problem, predictor: Predictor, rows: Rows, max_size: int
) -> tuple[Array, Substitutes]:
    """Each step adds the feature that removes the most loss for its price."""
    prices, count = problem.prices, len(problem.features)
    singles, chosen, gains = np.eye(count, dtype=bool), np.zeros(count, bool), np.zeros(count)
    order, substitutes = list[int](), Substitutes(np.full(count, NO_SUBSTITUTE), np.zeros(count))
    loss = rows.mean(predictor.losses(rows, chosen))
    while True:
        offers, before = prices.next_price(chosen), gains.copy()
        options = np.flatnonzero(~chosen & (prices.cost(chosen) + offers <= prices.limit))
        if len(order) not in FULL_SEARCHES:
            options = options[np.argsort(-_merits(gains, offers)[options])[:SHORTLIST]]
        is_spent = len(order) >= LULL and gains[order[-LULL:]].clip(0).sum() < NEGLIGIBLE
        if not len(options) or (offers[options].all() and (is_spent or len(order) >= max_size)):
            return np.array(order, np.int64), substitutes
        losses = rows.mean(predictor.subset_losses(rows, chosen | singles[options]))
        gains[options] = loss - losses
        if len(overlapping := np.flatnonzero((gains < (1 - OVERLAP) * before) & (before > 0))):
            twin = overlapping[_merits(before, prices.alone)[overlapping].argmax()]
            substitutes.features[order[-1]], substitutes.gains[order[-1]] = twin, before[twin]
        best = options[_merits(gains, offers)[options].argmax()]
        order.append(best)
        chosen[best], loss = True, loss - gains[best]


def backward_order(
    problem: Problem, predictor: Predictor, rows: Rows, forward: Array, max_size: int
) -> Array:
    """Each step drops the feature that is missed least for its price, and the last left is first.

    It keeps features together that are of use only together, such as a latitude and a longitude.
    """
    prices, count = problem.prices, len(problem.features)
    singles, kept = np.eye(count, dtype=bool), np.ones(count, bool)

    def merits() -> Array:
        sets = np.vstack([kept, kept & ~singles[kept]])
        losses, costs = rows.mean(predictor.subset_losses(rows, sets)), prices.cost(sets)
        return _merits(losses[1:] - losses[0], costs[0] - costs[1:])

    if count > SECOND_ORDER:
        ranked = [*forward[: SECOND_ORDER // 2], *np.argsort(-merits())]
        kept = np.isin(np.arange(count), list(dict.fromkeys(ranked))[:SECOND_ORDER])
    dropped = []
    while kept.any():
        dropped.append(np.flatnonzero(kept)[merits().argmin()])
        kept[dropped[-1]] = False
    free = forward[prices.alone[forward] == 0]
    order = np.array(list(dict.fromkeys([*free, *dropped[::-1], *forward])), np.int64)
    order = order[: max(max_size, len(forward))]
    return order[prices.cost(prefixes(order, count)[1:]) <= prices.limit]


def _merits(gains: Array, offers: Array) -> Array:
    per_price = np.where(gains > 0, gains / np.maximum(offers, 1e-12), gains)
    return np.where(offers == 0, np.inf, per_price)
