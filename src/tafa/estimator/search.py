"""Searches over λ: for the policy that meets a goal, and for the spread of a curve."""

from bisect import bisect_left
from collections.abc import Callable
from functools import cache
from itertools import pairwise

import numpy as np

from tafa.core import Prices, TafaError
from tafa.estimator.goal import Goal
from tafa.estimator.held_out import HeldOut
from tafa.estimator.learners import Learner, Trial
from tafa.estimator.noninferiority import Margin

PRICE_SPREAD = 1e9  # Only a feature that is so many times cheaper than another counts as free.
CLOSEST = 1.1  # the factor between two λ, below which no third is tried
SLOW_LAMS = 6  # among which a slow method's open goal is searched by halving


def meeting(
    goal: Goal,
    learner: Learner,
    curve: list[Trial],
    held: HeldOut,
    margin: Margin,
    fixed: bool = False,
) -> Trial:
    """Return the learner's best policy for the goal."""

    @cache
    def best(lam: float) -> Trial:
        if trial := learner.best(lam, np.inf if goal.budget is None else goal.budget, fixed):
            return trial
        raise TafaError(f"{learner.method} always spends more than the budget of {goal.budget:g}")

    def is_good(trial: Trial) -> bool:
        return margin.is_safely_met(held.outcome(trial))

    def cheapest_good(trials: list[Trial]) -> Trial:
        """If none is good enough, it is the one that comes nearest."""
        if good := list(filter(is_good, trials)):
            return min(good, key=lambda each: held.mean(held.outcome(each).cost))
        return min(trials, key=lambda each: held.mean(held.outcome(each).loss))

    if not goal.is_open:
        return best(goal.lam or 0)
    if fixed or not learner.is_slow:
        found = cheapest_good(curve)
        # A policy that is fitted for that λ alone is mostly better, but it may buy too little.
        return cheapest_good([best(found.lam), found])
    low, high = held.folds[0].prices.lam_range(0.0002, 1, PRICE_SPREAD)
    tried: list[Trial] = []

    def passes(lam: float) -> bool:
        tried.append(best(lam))
        return is_good(tried[-1])

    grid = [_round(lam) for lam in np.geomspace(high, low, SLOW_LAMS)]
    if 0 < (first := bisect_left(grid, True, key=passes)) < len(grid):
        bisected(passes, grid[first], grid[first - 1], 1)
    return cheapest_good(tried)


def spread_lams(
    prices: Prices, cost_at: Callable[[float], float], start: float, tries: int
) -> list[float]:
    """Return a λ for each different cost, descending. Each try halves the widest gap left."""
    low, high = prices.lam_range(0.0003, 4, PRICE_SPREAD)
    costs = {lam: cost_at(lam) for lam in (high, low, float(np.clip(start, low, high)))}
    while len(costs) < tries:
        # Quality changes fastest at low costs, which the square root spreads out.
        gaps = {
            (a, b): abs(costs[a] ** 0.5 - costs[b] ** 0.5) * min(np.log(b / a), 1) ** 0.5
            for a, b in pairwise(sorted(costs))
            if b > CLOSEST * a and costs[a] != costs[b]
        }
        if not gaps:
            break
        middle = _round(np.sqrt(np.prod(max(gaps, key=gaps.__getitem__))))
        costs[middle] = cost_at(middle)
    return sorted({costs[lam]: lam for lam in sorted(costs)}.values(), reverse=True)


def bisected(passes: Callable[[float], bool], good: float, bad: float, halvings: int) -> float:
    """Return the λ nearest to `bad` that is found to pass."""
    for _ in range(halvings):
        middle = _round(np.sqrt(good * bad))
        good, bad = (middle, bad) if passes(middle) else (good, middle)
    return good


def _round(lam: float) -> float:
    return float(f"{lam:.3g}")
