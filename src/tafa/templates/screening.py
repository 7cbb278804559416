"""Cuts a wide table down to some features for a method, and widens what that has fitted."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tafa.core import (
    STOP,
    Array,
    Bill,
    Features,
    Policy,
    Predictor,
    Problem,
    Rows,
    State,
    Task,
    storable,
)
from tafa.core.contracts import choose_or_stop


@storable("screen")
@dataclass(frozen=True, eq=False)
class Screen:
    whole: Features
    kept: Array  # ascending

    @cached_property
    def columns(self) -> Array:
        return np.flatnonzero(np.isin(self.whole.owner, self.kept))

    @cached_property
    def features(self) -> Features:
        whole, columns = self.whole, self.columns
        return Features(
            [whole.names[j] for j in self.kept],
            np.cumsum([0, *np.diff(whole.starts)[self.kept]]),
            whole.offset[columns],
            whole.scale[columns],
            whole.has_blanks,
            None if whole.knots is None else whole.knots[columns],
            [whole.levels[j] for j in self.kept] if whole.levels else [],
            np.flatnonzero(np.isin(self.kept, whole.ordered)).tolist(),
        )

    def rows(self, rows: Rows) -> Rows:
        return replace(rows, x=rows.x.take(self.columns, axis=1))

    def widened(self, predictor: Predictor) -> Predictor:
        """Return the predictor for states that have all the table's features."""
        return ScreenedPredictor(self.whole, predictor.task, self, predictor)

    def problem(self, problem: Problem) -> Problem:
        price, panel = problem.prices.price[self.kept], problem.prices.panel[self.kept]
        prices = replace(problem.prices, price=price, panel=panel)
        train, valid = self.rows(problem.train), self.rows(problem.valid)
        return replace(problem, features=self.features, prices=prices, train=train, valid=valid)

    def state(self, state: State) -> State:
        bought, present = (each.take(self.kept, axis=1) for each in (state.bought, state.present))
        values = state.values.take(self.columns, axis=1)
        return State(self.features, values, bought, present, state.rounds_left)

    def bill(self, bill: Bill) -> Bill:
        order = self._places[bill.order]
        kept_first = np.argsort(order < 0, axis=1, kind="stable")[:, : len(self.kept)]
        offers, paid = (each.take(self.kept, axis=1) for each in (bill.offers, bill.paid))
        return Bill(offers, bill.allowance, paid, np.take_along_axis(order, kept_first, axis=1))

    @cached_property
    def _places(self) -> Array:
        """Of each feature among those kept, or -1. The last entry is for the -1s of an order."""
        places = np.full(len(self.whole) + 1, -1)
        places[self.kept] = np.arange(len(self.kept))
        return places


@storable("screened-policy")
@dataclass(frozen=True, eq=False)
class ScreenedPolicy(Policy):
    screen: Screen
    inner: Policy

    def choose(self, state: State, bill: Bill) -> Array:
        state, bill = self.screen.state(state), self.screen.bill(bill)
        choices = choose_or_stop(self.inner, state, bill)
        return np.where(choices == STOP, STOP, self.screen.kept[choices])

    def whole_order(self, state: State, bill: Bill) -> Array | None:
        if (
            narrow := self.inner.whole_order(self.screen.state(state), self.screen.bill(bill))
        ) is None:
            return None
        wanted = np.zeros(state.bought.shape, bool)
        wanted[:, self.screen.kept] = narrow
        return wanted


@storable("screened-predictor")
@dataclass(frozen=True, eq=False)
class ScreenedPredictor(Predictor):
    features: Features
    task: Task
    screen: Screen
    inner: Predictor

    def predict(self, state: State) -> Array:
        return self.inner.predict(self.screen.state(state))
