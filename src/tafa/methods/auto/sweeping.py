"""Finds the policies of a whole curve in a few batches, which is far quicker than one by one."""

from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tafa.core import Agent
from tafa.methods.auto.choosing import LEAST_COST_SHARE, Choice, Chooser
from tafa.methods.auto.members import Member
from tafa.methods.auto.prepared import Prepared
from tafa.methods.auto.rules import Rule, adaptive_rules, fixed_rules, purchases
from tafa.runtime.blend import Blend

ANCHORS = 4  # λ from which the others are found
PASSES, TRIES = 2, 8  # Each pass shares its tries among the widest gaps in cost.
LEAP, LEAP_FACTORS = 1.8, (0.4, 0.55, 0.7, 0.85, 1.0, 1.25)  # in cost, and then on the leap's λ
MOST_POINTS = 16


class Spot(NamedTuple):
    """A rule, with its mean cost and loss on the held-out rows."""

    rule: Rule
    lam: float
    cost: float
    loss: float


def sweep(whole: Prepared, only_fixed: bool) -> list[tuple[float, Choice, Choice]]:
    """Return policies from the cheapest on, each with a λ that suits it and its best fixed set."""
    shared = whole.on_few_rows()
    adaptive = _adaptive(shared)
    costs, logs = np.transpose(sorted((x.cost, -np.log(x.lam)) for x in adaptive))
    fixed = []
    for spot in _measured(shared, [(0, x) for x in fixed_rules(shared.whole, 0, np.inf)]):
        lam = float(f"{np.exp(-np.interp(spot.cost, costs, logs)):.3g}")
        fixed.append(spot._replace(lam=lam, rule=spot.rule._replace(lam=lam)))
    if shared.folds[1:]:
        rules, rows = [each.rule for each in adaptive], shared.held
        bought = purchases(shared.whole, shared.problem, rows.x, rules)
        pairs = zip(adaptive, rows.mean(shared.problem.prices.cost(bought)), strict=True)
        adaptive = [each for each, cost in pairs if cost >= LEAST_COST_SHARE * each.cost]
    spots = _thinned(_undominated(fixed if only_fixed else fixed + adaptive))
    lams = np.minimum.accumulate([each.lam for each in spots]).tolist()
    choice = cache(partial(_choice, whole))
    return [
        (lam, choice(spot.rule), choice(min(fixed, key=lambda x: x.loss + lam * x.cost).rule))
        for lam, spot in zip(lams, spots, strict=True)
    ]


def _adaptive(shared: Prepared) -> list[Spot]:
    """Return the best kind of rule at a few λ, and then its neighbours where the cost leaps."""
    problem, (least, most) = shared.problem, shared.whole.values.lam_range
    lams = np.geomspace(least, 2 * most, ANCHORS).tolist()
    kinds = [(lam, rule) for lam in lams[1:] for rule in adaptive_rules(problem, lam, np.inf)]
    # At the ends the rules hardly differ, and at the low one their walks are long.
    ends = least / 10, least, problem.prices.lam_range(0, 4, 1e9)[1]
    tried = _measured(shared, kinds + [(x, adaptive_rules(problem, x, np.inf)[0]) for x in ends])
    spots = [
        min((x for x in tried if x.lam == lam), key=lambda x: x.loss + x.lam * x.cost)
        for lam in sorted({*lams, *ends})
    ]
    for _ in range(PASSES):
        # Quality changes fastest at low costs, which the square root spreads out.
        widths = np.abs(np.diff(np.sqrt([each.cost for each in spots]))) + 1e-9
        widths[widths < widths.max() / 3] = 0
        counts = (TRIES * widths / widths.sum()).round().astype(int)
        gaps = zip(spots, spots[1:], counts, strict=False)
        if tries := [each for gap in gaps for each in _between(*gap)]:
            spots = sorted(spots + _measured(shared, tries), key=lambda each: each.lam)
    dear, cheap = max(pairwise(spots), key=lambda pair: pair[0].cost - pair[1].cost)
    return spots + _across(shared, dear, cheap) if dear.cost > LEAP * cheap.cost else spots


def _across(shared: Prepared, dear: Spot, cheap: Spot) -> list[Spot]:
    """The cost leaps where all cases want one dear test. Cheap ones can tell who goes without."""
    rule = Rule(dear.rule.lam, dearest=(dear.cost - cheap.cost) / 2)
    tries = [
        (float(f"{dear.lam * factor:.3g}"), rule._replace(lam=rule.lam * factor, opening=length))
        for factor in LEAP_FACTORS
        for length in (1, 3)
    ]
    return _measured(shared, tries)


def _between(dear: Spot, cheap: Spot, count: int) -> list[tuple[float, Rule]]:
    """They take the rule with the shorter opening, since every case pays for that in full."""
    spot = min(dear, cheap, key=lambda each: each.rule.opening)
    lams = (float(f"{lam:.4g}") for lam in np.geomspace(dear.lam, cheap.lam, count + 2)[1:-1])
    return [(lam, spot.rule._replace(lam=spot.rule.lam * lam / spot.lam)) for lam in lams]


def _measured(shared: Prepared, tries: list[tuple[float, Rule]]) -> list[Spot]:
    task, mean = shared.problem.task, shared.held.mean
    bought = shared.purchases([rule for _, rule in tries])
    costs = mean(shared.problem.prices.cost(np.concatenate(bought, axis=1)))
    answers = (shared.usual_mix.of(task, each) for each in shared.answers(bought))
    losses = (mean(shared.losses(each)) for each in answers)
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
