"""A network that says what each test would add to an order whose results are still to come."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tafa.core import STOP, Array, Bill, Predictor, Prices, State, storable
from tafa.core.prices import NO_PANEL
from tafa.networks.network import Network

TINY = 1e-9
TRIFLE = 1e-6  # of a fee: far above rounding, and far below any difference that matters
PATIENCE = 3  # tests in a row that do not pay, after which a plan ends


@storable("gain-network")
@dataclass(frozen=True, eq=False)
class GainNetwork:
    """A *gain* is the loss that a test would remove. It depends on neither λ nor the prices."""

    predictor: Predictor
    prices: Prices
    # From `inputs`, then the mask of the order so far, to the logs of the gains as shares of the
    # uncertainty that is left.
    network: Network
    horizon: int

    def inputs(self, state: State) -> tuple[Array, Array]:
        """What the network sees of the results so far, and the uncertainty that they leave."""
        task, predictions = self.predictor.task, self.predictor.predict(state)
        uncertainty = np.maximum(task.uncertainty(predictions), 0) + 1e-4
        beliefs = [predictions[:, :1]] * 2
        if not task.is_regression:
            beliefs = [2 * predictions, 1 + np.log(predictions + 1e-4) / 3]
        parts = [state.inputs(), *beliefs, 1 + np.log(uncertainty[:, None]) / 2]
        return np.concatenate(parts, axis=1, dtype=np.float32), uncertainty.astype(np.float32)

    def first_layer(self, inputs: Array, ordered: Array) -> Array:
        both = np.concatenate([inputs, ordered], axis=1, dtype=np.float32)
        return both @ self.network.weights[0] + self.network.biases[0]

    def gains(self, first_layer: Array, uncertainty: Array) -> Array:
        logs = self._upper_layers(np.maximum(first_layer, 0))
        return np.exp(logs.clip(-16, 0, out=logs), out=logs) * uncertainty[:, None]

    def merits(self, gains: Array, offers: Array) -> Array:
        """Gain for the price. The tests of a panel share its fee in proportion to their gains.

        Tests that cost only the fee would then tie, and rounding would rank them. So each also
        bears an equal trifle of it, which puts the largest gain first.
        """
        if len(self.prices.fee):
            gains, members = gains.astype(float), self.prices.members
            totals = ((gains * (offers < np.inf)) @ members) @ members.T
            own = np.minimum(self.prices.price, offers)
            offers = own + (offers - own) * (gains / np.maximum(totals, gains) + TRIFLE)
        return gains / (offers + TINY)

    def plans(self, state: State, bill: Bill, lam: float) -> Array:
        """(cases, horizon): what each case should order if this round were its last, then STOPs.

        Tests are added by merit, and the list is cut where its gains less its charges peak. So a
        test that pays only together with the next is kept.
        """
        inputs, uncertainty = self.inputs(state)
        layer = self.first_layer(inputs, np.zeros(state.bought.shape, bool))
        offers, left = bill.offers.copy(), bill.allowance
        plans, lengths = np.full((len(state), self.horizon), STOP), np.zeros(len(state), int)
        room = self.horizon - bill.paid.sum(axis=1)
        cases, behind = np.arange(len(state)), np.zeros(len(state))  # behind the peak so far
        for step in range(self.horizon):
            gains = self.gains(layer, uncertainty[cases])
            best = self.merits(gains, offers).argmax(axis=1)
            gain, price = (each[np.arange(len(cases)), best] for each in (gains, offers))
            is_possible = (price < np.inf) & (step < room[cases])
            price[~is_possible] = 0
            behind = np.maximum(behind + lam * price - gain, 0)
            plans[cases, step] = best
            lengths[cases[is_possible & (behind == 0)]] = step + 1
            goes_on = (
                is_possible & (behind < uncertainty[cases]) & (step < lengths[cases] + PATIENCE)
            )
            cases, best, behind = cases[goes_on], best[goes_on], behind[goes_on]
            if not len(cases):
                break
            layer, left = layer[goes_on] + self._order_weights[best], (left - price)[goes_on]
            offers = self.offers_after(offers[goes_on], best, left)
        plans[np.arange(self.horizon) >= lengths[:, None]] = STOP
        return plans

    def offers_after(self, offers: Array, bought: Array, left: Array) -> Array:
        """`Bill.offers` once each case has bought one more feature. It overwrites `offers`."""
        prices = self.prices
        offers[np.arange(len(offers)), bought] = np.inf
        if len(prices.fee):
            opened = (prices.panel == prices.panel[bought, None]) & (prices.panel != NO_PANEL)
            offers = np.where(opened & (offers < np.inf), np.minimum(prices.price, offers), offers)
        offers[offers > left[:, None]] = np.inf
        return offers

    @cached_property
    def _upper_layers(self) -> Network:
        return Network(self.network.weights[1:], self.network.biases[1:])

    @cached_property
    def _order_weights(self) -> Array:
        return self.network.weights[0][-len(self.prices.price) :]
