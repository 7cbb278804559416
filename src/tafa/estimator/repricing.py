"""The curve under other prices: the stored policies billed anew, and new ones planned for them."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np

from tafa.core import Agent, Array, Prices, Setup, TafaError
from tafa.estimator.goal import Goal
from tafa.estimator.measures import costing
from tafa.estimator.search import bisected, spread_lams
from tafa.estimator.simulation import Simulation
from tafa.runtime.lookahead import LookaheadPolicy
from tafa.runtime.model import Model
from tafa.runtime.old_prices import AtOldPrices
from tafa.runtime.report import Curve, Estimate, Point, Scores

TRIES, HALVINGS = 8, 4  # of λ for the new curve, and then where it just meets the goal
CAUTION = 1.2  # A purchase must promise this many times its price, since the best promise is lucky.
# These keep the planning of a cascade to about a second. The last is rows × features.
LONGEST, RANKING_ROWS, RANKING_VALUES = 20, 500, 14_000


def repriced(model: Model, prices: Prices, goal: Goal) -> Curve:
    simulation, old, now = Simulation.of(model).under(prices), model.prices, model.report.point
    curve, unit = simulation.curve, model.target.loss_unit
    kept = [x for x in curve.points if x.usage.shares.any() and _keeps_to_the_cap(x, old, prices)]
    if now.floors:  # Only the policies that were certified keep the guaranteed recall.
        is_same_budget = (
            goal.budget is not None and goal.budget == model.report.parameters["budget"]
        )
        is_over = is_same_budget and _billed_anew(now, old, prices).usage.mean_cost > (
            goal.budget or 0
        )
        if is_over or not _keeps_to_the_cap(now, old, prices):
            cause = (
                f"at these prices the certified policy passes its {'budget' if is_over else 'cap'}"
            )
            raise TafaError(
                f"{cause}, and only a new fit can certify another"
                + "; or give a new budget" * is_over
            )
        points = [
            _billed_anew(x, old, prices) for x in curve.points if _keeps_to_the_cap(x, old, prices)
        ]
        return replace(curve, points=points, is_estimated=True)
    method, plan = _planner(simulation)
    point = cache(lambda lam: simulation.point(method, lam * unit, plan(lam)))

    def cost_at(lam: float) -> float:
        return float(point(lam).usage.mean_cost)

    lams = spread_lams(prices, cost_at, goal.lam or now.lam / unit, TRIES)

    def meets_goal(lam: float) -> bool:
        if goal.is_open:
            return bool(point(lam).scores["loss"].value <= now.scores["loss"].value)
        return goal.budget is None or cost_at(lam) <= goal.budget

    for pair in pairwise(list(lams)):
        if meets_goal(pair[0]) != meets_goal(pair[1]):
            bad, good = sorted(pair, key=meets_goal)
            lams.append(bisected(meets_goal, good, bad, HALVINGS))
    points = [*map(point, lams), *(_billed_anew(each, old, prices) for each in kept)]
    distinct = {(x.usage.mean_cost, x.scores["loss"].value): x for x in points}
    return replace(curve, points=list(distinct.values()), is_estimated=True)


def at_cost(scores: Scores, cost: float) -> Scores:
    before = scores["cost"]
    return costing(scores, Estimate(cost, before.margin * cost / (before.value or 1)))


def _planner(simulation: Simulation) -> tuple[str, Callable[[float], Agent]]:
    """The default's policy weighs each price as it goes. For any other, a cascade is planned."""
    point = max(simulation.curve.points, key=lambda each: each.usage.mean_cost)
    policy = getattr(point.agent.policy, "inner", point.agent.policy)
    if isinstance(policy, LookaheadPolicy):
        none = policy.opening[:0]
        free = replace(policy, opening=none, is_fixed=False, idle=none, fallbacks=[])
        return point.method, lambda lam: replace(
            point.agent, policy=replace(free, lam=CAUTION * lam)
        )

    from tafa.methods.cascade import Cascade  # It imports Numba.
    from tafa.templates.free import FreeFirst

    setup = Setup(simulation.problem, simulation.curve.guide)
    rows = int(np.clip(RANKING_VALUES / len(setup.problem.features), 100, RANKING_ROWS))
    method = Cascade(max_size=LONGEST, search_rows=rows, tuning_steps=0, ranks_by_costs=False)
    shared = method.prepare(setup)

    def plan(lam: float) -> Agent:
        agent = method.fit(setup, shared, lam)
        return replace(agent, policy=FreeFirst(agent.policy))

    return "cascade", plan


def _cost(shares: Array, prices: Prices) -> float:
    """A panel counts as opened as often as its commonest member is bought."""
    opened = (shares[:, None] * prices.members).max(axis=0, initial=0)
    return float(shares @ prices.price + opened @ prices.fee)


def _keeps_to_the_cap(point: Point, old: Prices, new: Prices) -> bool:
    used = point.usage.shares > 0
    is_no_dearer = (new.price <= old.price)[used].all() and (new.alone <= old.alone)[used].all()
    is_no_dearer = is_no_dearer and (new.panel == old.panel).all() and (new.fee <= old.fee).all()
    return bool(is_no_dearer or new.cost(used) <= new.limit)


def _billed_anew(point: Point, old: Prices, new: Prices) -> Point:
    """It buys just what it did, so that its measured quality still holds."""
    if new.is_like(old):
        return point
    policy, (before, after) = point.agent.policy, (_cost(point.usage.shares, x) for x in (old, new))
    mean_cost = float(point.usage.mean_cost * after / before if before else after)
    policy = policy if isinstance(policy, AtOldPrices) else AtOldPrices(policy, old)
    return replace(
        point,
        agent=replace(point.agent, policy=policy),
        lam=point.lam * (point.usage.mean_cost / mean_cost if mean_cost and before else 1),
        usage=replace(point.usage, mean_cost=mean_cost),
        scores=at_cost(point.scores, mean_cost),
        protocol=None,
        fixed_set=None,
    )
