"""The rules that are tried at each λ, and what the rows would buy under each."""

from typing import NamedTuple

import numpy as np

from tafa.core import STOP, Array, Problem
from tafa.methods.auto.members import Member
from tafa.methods.auto.walks import USUAL_HOPE, Rules, Walker
from tafa.runtime.lookahead import LookaheadPolicy
from tafa.templates.fixed import prefixes

MARKUP = 1.2  # on λ, since the best of many estimated gains is too high
CHEAP = 0.25  # of a budget
SET_SIZES = 0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 22, 32, 45, 64, 1000  # of the fixed sets
BY_SURVEY, BY_ABSENCE = 0, 1  # the rows of `Member.orders`


class Rule(NamedTuple):
    """A `LookaheadPolicy` for any fold, since each cuts the opening from an order of its own."""

    lam: float
    foresight: float = 0.0
    hope: float = USUAL_HOPE
    opening: int = 0  # its length
    order: int = BY_ABSENCE
    is_fixed: bool = False
    dearest: float = np.inf  # dearer features are left out of the opening
    start: tuple[int, ...] = ()  # an order of its own, which all the folds then share
    idle: tuple[int, ...] = ()

    def policy(self, member: Member, problem: Problem) -> LookaheadPolicy:
        order, prices = np.array(self.start or member.orders[self.order]), problem.prices
        opening = order[prices.alone[order] <= min(self.dearest, prices.limit)][: self.opening]
        sets = prices.with_prerequisites(prefixes(opening, len(prices.price))[1:])
        opening = opening[prices.cost(sets) <= prices.limit]
        numbers, idle = (self.lam, self.foresight, self.hope), np.array(self.idle, int)
        return LookaheadPolicy(member.values, *numbers, opening, self.is_fixed, idle)


def adaptive_rules(problem: Problem, lam: float, dearest: float) -> list[Rule]:
    """The first is the one to take if the rows cannot tell them apart."""
    usual = Rule(MARKUP * lam, dearest=dearest)
    far_sighted, greedy = Rule(1.3 * lam, foresight=0.5, hope=1), Rule(lam, hope=0)
    rules = [usual, far_sighted, greedy, usual._replace(opening=1, order=BY_SURVEY)]
    rules += [usual._replace(opening=length) for length in (1, 2, 3)]
    if problem.prices.alone.max() > dearest:
        # The budget cannot buy that test for all, and cheap ones can tell who goes without.
        rules += [usual._replace(opening=length, dearest=CHEAP * dearest) for length in (1, 3)]
    if problem.max_rounds or problem.task != problem.task.plain:
        # Few tests change a decision alone, and the gains do not say what to leave for later.
        return [Rule(lam, 1, 1, length, dearest=dearest) for length in (0, 1, 2)] + rules
    return rules


def fixed_rules(member: Member, lam: float, dearest: float) -> list[Rule]:
    """Under a budget, there are also sets without the features that pass it alone."""
    sizes = np.unique(np.minimum(SET_SIZES, member.orders.shape[1])).tolist()
    return [
        Rule(MARKUP * lam, opening=size, is_fixed=True, dearest=limit)
        for limit in dict.fromkeys([np.inf, dearest])
        for size in sizes
    ]


def purchases(member: Member, problem: Problem, x: Array, rules: list[Rule]) -> Array:
    """Return what each of the rows `x` buys under each rule, as (rules, rows, features).

    The rules must all be fixed, or all be adaptive.
    """
    openings = [rule.policy(member, problem).opening for rule in rules]
    if rules[0].is_fixed:
        sets = np.array([prefixes(each, len(problem.features))[-1] for each in openings])
        sets = problem.prices.with_prerequisites(sets)
        return (sets | (problem.prices.offers(sets, sets) == 0))[:, None].repeat(len(x), axis=1)
    padded = np.full((len(rules), max(map(len, openings))), STOP)
    for places, opening in zip(padded, openings, strict=True):
        places[: len(opening)] = opening
    numbers = np.array([[rule.lam, rule.foresight, rule.hope] for rule in rules], np.float32)
    lam, foresight, hope = numbers.T.repeat(len(x), axis=1)
    idle = np.array([np.isin(np.arange(len(problem.features)), rule.idle) for rule in rules])
    of_cases = Rules(
        lam, foresight, hope, *(each.repeat(len(x), axis=0) for each in (padded, idle))
    )
    inputs = np.tile(member.values.guide.inputs.of_whole(x), (len(rules), 1))
    return Walker(member.values, problem, inputs, of_cases).play().reshape(len(rules), len(x), -1)
