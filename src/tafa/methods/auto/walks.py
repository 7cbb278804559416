"""Plays many cases at once, each under a rule of its own, for training and for choosing a rule.

It follows `LookaheadPolicy` step by step, and the tests hold the two together. Every figure that a
user sees comes from the evaluator instead.
"""

from typing import NamedTuple

import numpy as np

from tafa.core import STOP, Array, Prices, Problem
from tafa.runtime.lookahead import ValueNetwork, Worth, free_first

USUAL_HOPE = 0.4  # A rule that trusts its prospects in full buys too much.


class Rules(NamedTuple):
    """The fields of a `LookaheadPolicy`, with an entry for each case."""

    lam: Array
    foresight: Array
    hope: Array
    opening: Array  # (cases, longest) padded with STOP
    idle: Array  # (cases, features) a mask


class Position(NamedTuple):
    """Where some cases stand."""

    case: Array
    seen: Array  # the features whose results are in
    bought: Array  # and those whose results are still to come
    paid: Array  # those that were not known from the start
    rounds_left: Array  # this one included; 0 without a limit

    def only(self, cases: Array | slice) -> "Position":
        return Position(*(each[cases] for each in self))

    def buying(self, features: Array, prices: Prices) -> "Position":
        """Without a limit on the rounds, the result comes at once. STOP buys nothing.

        A feature comes together with the prerequisites that it lacks.
        """
        new = prices.with_prerequisites(
            features[:, None] == np.arange(self.seen.shape[1]), self.bought
        )
        seen = self.seen | (new & (self.rounds_left == 0)[:, None])
        return self._replace(seen=seen, bought=self.bought | new, paid=self.paid | new)

    def waiting(self, cases: Array) -> "Position":
        """The marked cases get the results of their round."""
        seen = np.where(cases[:, None], self.bought, self.seen)
        return self._replace(seen=seen, rounds_left=self.rounds_left - cases)

    @property
    def can_wait(self) -> Array:
        """Whether each case has results to come, and a later round in which to use them."""
        if self.rounds_left.max(initial=0) < 2:
            return np.zeros(len(self.case), bool)
        return (self.rounds_left > 1) & (self.bought != self.seen).any(axis=1)


class Verdict(NamedTuple):
    """What the network makes of a position."""

    view: Array
    uncertainty: Array
    worth: Worth
    offers: Array
    best: Array  # the purchase that it ranks first
    pays: Array  # whether the rule would make it
    value: Array  # the net worth of acting as well as it can from here


class Walker(NamedTuple):
    values: ValueNetwork
    problem: Problem
    inputs: Array  # of each case with all its features
    rules: Rules
    barred: Array = np.array(False)  # the features that training need not try

    def start(self, known: Array | None = None) -> Position:
        nothing = np.zeros((len(self.inputs), len(self.problem.features)), bool)
        seen, rounds = nothing if known is None else known, self.problem.max_rounds or 0
        return Position(np.arange(len(seen)), seen, seen, nothing, np.full(len(seen), rounds))

    def shown(self, cases: Array, masks: Array) -> Array:
        """Return the inputs of these cases, with only the marked features."""
        return self.inputs[cases] * masks.take(self.values.guide.inputs.owner, axis=1)

    def judge(self, at: Position) -> Verdict:
        values, (lam, foresight, hope) = self.values, (x[at.case] for x in self.rules[:3])
        pending = at.bought & ~at.seen if self.problem.max_rounds else None
        view, uncertainty = values.view(self.shown(at.case, at.seen), lam, pending, at.rounds_left)
        worth = values.worth(view, uncertainty)
        offers = self.problem.prices.offers(at.bought | self.barred, at.paid)
        offers[self.rules.idle[at.case]] = np.inf
        best = values.best_offer(worth, offers, lam[:, None], foresight[:, None])
        chosen, waiting = (np.arange(len(best)), best), worth.waiting * at.can_wait
        surplus, prospect = worth.gain[chosen] - lam * offers[chosen], worth.prospect[chosen]
        value = np.minimum(np.maximum(surplus + prospect, waiting), uncertainty[0, :, 0])
        pays = surplus + hope * (prospect - waiting) > 0
        return Verdict(view[0], uncertainty[0, :, 0], worth, offers, best, pays, value)

    def due(self, at: Position, offers: Array) -> Array:
        """Return a free feature for each case, or else the next of its opening, or else STOP."""
        cases, due = np.arange(len(offers)), np.full(len(offers), STOP)
        for features in self.rules.opening[at.case].T[::-1]:
            due = np.where((features != STOP) & (offers[cases, features] < np.inf), features, due)
        return free_first(offers, due)

    def play(self, known: Array | None = None) -> Array:
        """Return the features that each case ends with."""
        at = self.start(known)
        bought = at.bought.copy()
        while len(at.case):
            choices = self.due(at, self.problem.prices.offers(at.bought | self.barred, at.paid))
            if (is_open := choices == STOP).any():
                verdict = self.judge(at.only(is_open))
                choices[is_open] = np.where(verdict.pays, verdict.best, STOP)
            waits = (choices == STOP) & at.can_wait
            bought[at.case] = at.bought
            choices = self.problem.prices.first_steps(choices, at.bought)
            at = at.buying(choices, self.problem.prices).waiting(waits)
            at = at.only((choices != STOP) | waits)
        return bought
