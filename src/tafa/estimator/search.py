"""Searches over λ: for the policy that meets the goal, and for those that make up the curve."""

from bisect import bisect_left
from collections.abc import Callable
from functools import cache
from itertools import pairwise

import numpy as np

from tafa.core import Prices
from tafa.estimator.goal import Goal
from tafa.estimator.held_out import HeldOut
from tafa.estimator.learners import Family, Trial
from tafa.estimator.noninferiority import Margin

PRICE_SPREAD = 1e9  # Only a feature that is so many times cheaper than another counts as free.
CLOSEST = 1.1  # the factor between two λ, below which no third is tried
LAMS, SLOW_LAMS = 20, 6  # among which an open goal is searched by halving
# A gap in the curve is filled if the cost leaps by this factor, and by this share of the dearest.
LEAP, LEAP_SHARE = 1.8, 0.1
FILLERS = 0.4, 0.75  # the places in the widest such gap that are aimed for


def meeting(
    goal: Goal, family: Family, held: HeldOut, margin: Margin, is_slow: bool
) -> Trial | None:
    """Return the family's best policy for the goal, or None if none keeps to its budget."""
    if not goal.is_open:
        return family(goal.lam or 0, np.inf if goal.budget is None else goal.budget, thorough=True)

    @cache
    def trial(lam: float, thorough: bool = is_slow) -> Trial:
        found = family(lam, thorough=thorough)
        assert found
        return found

    def loss(each: Trial) -> float:
        return float((outcome := held.outcome(each)).rows.mean(outcome.loss))

    def is_good(lam: float) -> bool:
        tried.append(lam)
        return margin.is_safely_met(held.outcome(trial(lam)))

    low, high = held.folds[0].prices.lam_range(0.0002, 1, PRICE_SPREAD)
    grid = [_round(lam) for lam in np.geomspace(high, low, SLOW_LAMS if is_slow else LAMS)]
    tried: list[float] = []
    if (first := bisect_left(grid, True, key=is_good)) == len(grid):
        lam = min(tried, key=lambda lam: loss(trial(lam)))
    else:
        lam = bisected(is_good, grid[first], grid[first - 1], 1) if first else grid[0]
    # The thorough policy is nearly always the better one, but it is a new one and may fall short.
    both = trial(lam, True), trial(lam)
    return next((x for x in both if margin.is_safely_met(held.outcome(x))), min(both, key=loss))


def along_the_curve(family: Family, held: HeldOut, chosen: Trial, tries: int) -> list[Trial]:
    """Return quick policies of other costs than the `chosen` one's, the cheapest first."""

    def cost(trial: Trial) -> float:
        return float((outcome := held.outcome(trial)).rows.mean(outcome.cost))

    @cache
    def at(lam: float) -> Trial:
        return (lam != chosen.lam and family(lam)) or chosen

    lams = spread_lams(held.folds[0].prices, lambda lam: cost(at(lam)), chosen.lam, tries)
    by_cost = {cost(each): each for each in (*map(at, lams), chosen)}
    leaps = [(b - a, a, b) for a, b in pairwise(sorted(by_cost)) if b > LEAP * a]
    width, low, high = max(leaps, default=(0, 0, 0))
    for place in FILLERS if width > LEAP_SHARE * max(by_cost) else ():
        if filler := family(by_cost[high].lam, low + place * width):
            by_cost.setdefault(cost(filler), filler)
    return [each for _, each in sorted(by_cost.items()) if each is not chosen]


def dearest_lam(prices: Prices) -> float:
    """Return a λ at which not even the cheapest feature is worth its price."""
    return prices.lam_range(0, 4, PRICE_SPREAD)[1]


def spread_lams(
    prices: Prices, cost_at: Callable[[float], float], start: float, tries: int
) -> list[float]:
    """Return a λ for each different cost, descending. Each try halves the widest gap left."""
    low, high = prices.lam_range(0.0003, 4, PRICE_SPREAD)[0], dearest_lam(prices)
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
