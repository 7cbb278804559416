"""A policy that was made for other prices than today's."""

from dataclasses import dataclass

import numpy as np

from tafa.core import STOP, Array, Bill, Policy, Prices, State, storable
from tafa.core.contracts import choose_or_stop


@storable("old-prices")
@dataclass(frozen=True, eq=False)
class AtOldPrices(Policy):
    """It buys just what `inner` did before the prices changed. The real cap binds."""

    inner: Policy
    prices: Prices

    def choose(self, state: State, bill: Bill) -> Array:
        old = self.prices.bill(state.bought | bill.paid, bill.paid, bill.order, state.unavailable)
        choices = choose_or_stop(self.inner, state, old)
        return np.where(bill.offers[np.arange(len(state)), choices] < np.inf, choices, STOP)

    def whole_order(self, state: State, bill: Bill) -> Array | None:
        old = self.prices.bill(state.bought, bill.paid, bill.order, state.unavailable)
        return self.inner.whole_order(state, old)
