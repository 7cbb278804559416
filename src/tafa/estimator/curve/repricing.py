"""The curve under other prices: the stored policies billed anew, and new ones planned for them."""

from dataclasses import replace
from functools import cache

import numpy as np

from tafa.core import Array, Prices, Problem, Setup
from tafa.estimator.curve.points import AtOldPrices, Curve, Point
from tafa.estimator.curve.simulation import Simulation
from tafa.estimator.curve.spread import spread_lams
from tafa.estimator.figures import Estimate
from tafa.estimator.goal import Goal
from tafa.estimator.lam_search import bisected
from tafa.estimator.screening import widened_agent
from tafa.estimator.selection import opener
from tafa.evaluation.rollout import acquire
from tafa.methods import registry
from tafa.runtime.target import Target

ROWS, RANKING_ROWS, RANKING_VALUES = 800, 500, 14_000  # the last is rows × features
LONGEST, TRIES, HALVINGS = 20, 6, 3


def repriced(
    curve: Curve, now: Point, old: Prices, problem: Problem, target: Target, goal: Goal
) -> Curve:
    """`problem` has the new prices, and stand-ins for rows. `now` is the model's own point."""
    problem = replace(problem, train=problem.train[-RANKING_ROWS:], valid=problem.valid[:ROWS])
    simulation, prices = Simulation(curve, problem, target), problem.prices
    points = [
        _billed_anew(each, old, prices)
        for each in curve.points
        if each.usage.shares.any() and _keeps_to_the_cap(each, old, prices)
    ]
    # Some policies weigh each price as they go, and so need no new plan.
    adapted = simulation.point(now.method, now.lam, now.agent, now)
    if not _keeps_to_the_cap(now, old, prices) or _buys_otherwise(now, adapted, old, problem):
        points.append(adapted)
    planned = _planned(curve, now, simulation, target.loss_unit, goal)
    points += [_no_better_than(curve, each, old) for each in planned]
    keys = adapted.figures.keys()  # a user's scorer is not stored
    points = [replace(each, figures={key: each.figures[key] for key in keys}) for each in points]
    everything = curve.baselines["buying everything"]
    baselines = curve.baselines | {"buying everything": _costing(everything, prices.total)}
    return replace(curve, points=points, baselines=baselines, is_estimated=True)


def _planned(
    curve: Curve, now: Point, simulation: Simulation, unit: float, goal: Goal
) -> list[Point]:
    whole, screen = simulation.problem, curve.screen
    setup = Setup(screen.problem(whole) if screen else whole, curve.guide)
    rows = int(np.clip(RANKING_VALUES / len(setup.problem.features), 100, RANKING_ROWS))
    method = opener(max_size=LONGEST, search_rows=rows, tuning_steps=0, ranks_by_costs=False)
    shared, slope = method.prepare(setup), simulation.slope("loss")

    @cache
    def point(lam: float) -> Point:
        agent = widened_agent(screen, method.fit(setup, shared, lam / slope), takes_free=True)
        return simulation.point(registry.METHODS.name_of(method), lam * unit, agent, now)

    def cost_at(lam: float) -> float:
        return point(lam).usage.mean_cost

    lams = spread_lams(whole.prices, cost_at, goal.lam or now.lam / unit, TRIES)
    if (budget := goal.budget) is not None and cost_at(lams[0]) <= budget < cost_at(lams[-1]):
        dear = next(place for place, lam in enumerate(lams) if cost_at(lam) > budget)
        lams.append(
            bisected(lambda lam: cost_at(lam) <= budget, lams[dear - 1], lams[dear], HALVINGS)
        )
    return list(map(point, dict.fromkeys(lams)))


def _no_better_than(curve: Curve, point: Point, old: Prices) -> Point:
    """The curve was the best found at the old prices. An estimate that beats it there is luck."""
    known = sorted((x.figures["cost"].value, x.figures["loss"].value) for x in curve.points)
    costs, losses = np.transpose(known)
    floor = np.interp(_cost(point.usage.shares, old), costs, np.minimum.accumulate(losses))
    figures, excess = dict(point.figures), max(floor - point.figures["loss"].value, 0)
    for key in figures.keys() & {"loss", "total" if "total" in figures else "log_loss"}:
        figures[key] = replace(figures[key], value=figures[key].value + float(excess))
    return replace(point, figures=figures)


def _cost(shares: Array, prices: Prices) -> float:
    """A panel counts as opened as often as its commonest member is bought."""
    opened = (shares[:, None] * prices.members).max(axis=0, initial=0)
    return float(shares @ prices.price + opened @ prices.fee)


def _buys_otherwise(now: Point, adapted: Point, old: Prices, problem: Problem) -> bool:
    before = acquire(now.agent.policy, replace(problem, prices=old), problem.valid.x)
    return bool((before.bought.mean(axis=0) != adapted.usage.shares).any())


def _keeps_to_the_cap(point: Point, old: Prices, new: Prices) -> bool:
    used = point.usage.shares > 0
    is_no_dearer = (new.price <= old.price)[used].all() and (new.alone <= old.alone)[used].all()
    is_no_dearer = is_no_dearer and (new.panel == old.panel).all() and (new.fee <= old.fee).all()
    return bool(is_no_dearer or new.cost(used) <= new.limit)


def _billed_anew(point: Point, old: Prices, new: Prices) -> Point:
    policy, (before, after) = point.agent.policy, (_cost(point.usage.shares, x) for x in (old, new))
    mean_cost = point.usage.mean_cost * after / before if before else after
    policy = policy if isinstance(policy, AtOldPrices) else AtOldPrices(policy, old)
    return replace(
        point,
        agent=replace(point.agent, policy=policy),
        lam=point.lam * (point.usage.mean_cost / mean_cost if mean_cost and before else 1),
        usage=replace(point.usage, mean_cost=float(mean_cost)),
        figures=_costing(point.figures, float(mean_cost)),
        protocol=None,
    )


def _costing(figures: dict[str, Estimate], cost: float) -> dict[str, Estimate]:
    before = figures["cost"]
    changed = {"cost": Estimate(cost, before.margin * cost / (before.value or 1))}
    if "total" in figures:
        changed["total"] = replace(figures["total"], value=figures["loss"].value + cost)
    return figures | changed
