"""Finds the policies of a whole curve in a few batches, which is far quicker than one by one."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tafa.core import Agent
from tafa.methods.auto.choosing import LEAST_COST_SHARE, Choice, Chooser
from tafa.methods.auto.members import Member
from tafa.methods.auto.prepared import Prepared
from tafa.methods.auto.rules import Rule, adaptive_rules, fixed_rules
from tafa.runtime.blend import Blend

ANCHORS = 4  # λ at which every kind of rule is tried
PASSES, GAPS = 4, 4  # Each pass tries a λ within each of the widest gaps in cost.
MOST_POINTS = 16


class Spot(NamedTuple):
    """A rule, with its mean cost and loss on the held-out rows."""

    rule: Rule
    lam: float
    cost: float
    loss: float


def sweep(shared: Prepared, only_fixed: bool) -> list[tuple[float, Choice]]:
    """Return policies from the cheapest on, each with a λ for which it is about the best."""
    adaptive = _adaptive(shared)
    costs, logs = np.transpose(sorted((x.cost, np.log(x.lam)) for x in adaptive))
    fixed = []
    for spot in _measured(shared, [(0, x) for x in fixed_rules(shared.whole, 0, np.inf)]):
        lam = float(f"{np.exp(np.interp(spot.cost, costs, logs)):.3g}")
        fixed.append(spot._replace(lam=lam, rule=spot.rule._replace(lam=lam)))
    if shared.folds[1:]:
        pooled = shared.costs([each.rule for each in adaptive])
        pairs = zip(adaptive, pooled, strict=True)
        adaptive = [each for each, cost in pairs if cost >= LEAST_COST_SHARE * each.cost]
    spots = _thinned(_undominated(fixed if only_fixed else fixed + adaptive))
    lams = np.minimum.accumulate([each.lam for each in spots]).tolist()
    return [(lam, _choice(shared, x.rule)) for lam, x in zip(lams, spots, strict=True)]


def _adaptive(shared: Prepared) -> list[Spot]:
    """Return the best kind of rule at a few λ, and then its neighbours where the cost leaps."""
    problem, (least, most) = shared.problem, shared.whole.values.lam_range
    lams = np.geomspace(least, 2 * most, ANCHORS).tolist()
    kinds = [(lam, rule) for lam in lams for rule in adaptive_rules(problem, lam, np.inf)]
    ends = least / 10, problem.prices.lam_range(0, 4, 1e9)[1]
    tried = _measured(shared, kinds + [(x, adaptive_rules(problem, x, np.inf)[0]) for x in ends])
    spots = [
        min((x for x in tried if x.lam == lam), key=lambda x: x.loss + x.lam * x.cost)
        for lam in sorted({*lams, *ends})
    ]
    for _ in range(PASSES):
        # Quality changes fastest at low costs, which the square root spreads out.
        gaps = sorted(pairwise(spots), key=lambda x: -abs(x[0].cost ** 0.5 - x[1].cost ** 0.5))
        spots += _measured(shared, [_between(*gap) for gap in gaps[:GAPS]])
        spots.sort(key=lambda each: each.lam)
    return spots


def _between(dear: Spot, cheap: Spot) -> tuple[float, Rule]:
    """It takes the rule with the shorter opening, since every case pays for that in full."""
    lam = float(f"{np.sqrt(dear.lam * cheap.lam):.3g}")
    spot = min(dear, cheap, key=lambda each: each.rule.opening)
    return lam, spot.rule._replace(lam=spot.rule.lam * lam / spot.lam)


def _measured(shared: Prepared, tries: list[tuple[float, Rule]]) -> list[Spot]:
    task, mean = shared.problem.task, shared.held.mean
    bought = shared.purchases([rule for _, rule in tries])
    costs = mean(shared.problem.prices.cost(np.concatenate(bought, axis=1)))
    answers = (shared.usual_mix.of(task, each) for each in shared.answers(bought))
    losses = (mean(Chooser(shared, 0)._losses(each)) for each in answers)
    return [Spot(x[1], x[0], *found) for x, *found in zip(tries, costs, losses, strict=True)]


def _undominated(spots: list[Spot]) -> list[Spot]:
    kept: list[Spot] = []
    for spot in sorted(spots, key=lambda each: (each.cost, each.loss)):
        if not kept or (spot.loss < kept[-1].loss and spot.cost > kept[-1].cost):
            kept.append(spot)
    return kept


def _thinned(spots: list[Spot]) -> list[Spot]:
    """Drop the point whose neighbours are closest together, until few enough are left."""
    while len(spots) > MOST_POINTS:
        roots = np.sqrt([each.cost for each in spots])
        del spots[1 + (roots[2:] - roots[:-2]).argmin()]
    return spots


def _choice(shared: Prepared, rule: Rule) -> Choice:
    mix = shared.usual_mix
    if shared.problem.task.is_regression:
        return Chooser(shared, 0).blended(rule, with_own_trees=False)  # It sets the variance too.

    def agent(member: Member) -> Agent:
        used = [member.answers[number] for number in np.flatnonzero(mix.weights)]
        return Agent(rule.policy(member, shared.problem), Blend.of(used, mix))

    return Choice(agent(shared.whole), [agent(x.member) for x in shared.folds], np.empty(0), rule)
