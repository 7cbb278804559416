"""The one place where values are revealed and charged for."""

import numpy as np

from tafa.core import Array, Bill, Features, Prices, State, TafaError
from tafa.core.prices import CAP_TOLERANCE


class Episodes:
    """A batch of cases in progress. The evaluator and every training environment step it."""

    def __init__(
        self, features: Features, prices: Prices, x: Array, known: Array | None = None
    ) -> None:
        """`known` masks the features that are revealed from the start, for free."""
        self.features, self.prices = features, prices
        self._hidden = x.copy()
        self.bought = np.zeros((len(x), len(features)), bool)
        self.paid = self.bought.copy()
        self.order = np.full(self.bought.shape, -1, np.int64)
        if known is not None:
            self.bought |= known
            self.order = np.argsort(~self.bought, axis=1, kind="stable")
            self.order[np.arange(len(features)) >= self.bought.sum(axis=1, keepdims=True)] = -1

    def __len__(self) -> int:
        return len(self.bought)

    def state(self, cases: Array | slice = slice(None)) -> State:
        return State.reveal(self.features, self._hidden[cases], self.bought[cases].copy())

    def bill(self, cases: Array | slice = slice(None)) -> Bill:
        return self.prices.bill(
            self.bought[cases], self.paid[cases].copy(), self.order[cases].copy()
        )

    def buy(self, cases: Array, features: Array) -> Array:
        """Buy one feature for each of `cases`, and return what each purchase cost."""
        _refuse((features < 0) | (features >= len(self.features)), features, "does not exist")
        _refuse(self.bought[cases, features], features, "it had already bought")
        paid = self.paid[cases]
        before = self.prices.cost(paid)
        paid[np.arange(len(cases)), features] = True
        after = self.prices.cost(paid)
        # Twice the tolerance of the offers, so that rounding cannot refuse what was offered.
        _refuse(after > self.prices.limit * (1 + CAP_TOLERANCE), features, "passes the cap")
        self.order[cases, self.bought[cases].sum(axis=1)] = features
        self.bought[cases, features] = self.paid[cases, features] = True
        return after - before

    def supply(self, cases: Array, feature: int, values: Array) -> None:
        """Set the hidden values of a feature, for live cases, which have none until measured."""
        start, end = self.features.starts[feature : feature + 2]
        self._hidden[cases, start:end] = values

    def restart(self, cases: Array, x: Array) -> None:
        """Put fresh rows, with nothing bought, in the place of finished cases."""
        self._hidden[cases] = x
        self.bought[cases] = self.paid[cases] = False
        self.order[cases] = -1


def _refuse(broken: Array, features: Array, reason: str) -> None:
    if broken.any():
        raise TafaError(f"the policy asked for feature {features[broken][0]}, which {reason}")
