"""The one place where values are revealed and charged for."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from math import isnan

import numpy as np

from tafa.core import STOP, Array, Bill, Features, Policy, Prices, State, TafaError
from tafa.core.prices import CAP_TOLERANCE, NO_PANEL


class Episodes:
    """A batch of cases in progress. The evaluator and every training environment step it."""

    def __init__(
        self,
        features: Features,
        prices: Prices,
        x: Array,
        known: Array | None = None,
        unavailable: Array | None = None,
    ) -> None:
        """`known` masks the features that are revealed from the start, for free.

        It and `unavailable` are one mask for all the cases, or one for each.
        """
        self.features, self.prices = features, prices
        self._hidden = x.copy()
        self.bought = np.zeros((len(x), len(features)), bool)
        self.paid = self.bought.copy()
        self.order = np.full(self.bought.shape, -1, np.int64)
        self.rounds = np.zeros(len(x), np.int64)  # that are finished
        self.round_of = np.zeros(self.bought.shape, np.int16)  # in which each feature was ordered
        self._round: tuple[Array, int] | None = None  # what was seen before it; the rounds left
        if known is not None:
            self.bought |= known
            self.order = np.argsort(~self.bought, axis=1, kind="stable")
            self.order[np.arange(len(features)) >= self.bought.sum(axis=1, keepdims=True)] = -1
        self.unavailable = None
        if unavailable is not None and unavailable.any():
            self.unavailable = prices.out_of_reach(unavailable, self.bought)

    def __len__(self) -> int:
        return len(self.bought)

    def state(self, cases: Array | slice = slice(None)) -> State:
        seen, left = self._round or (self.bought, None)
        state = State.reveal(self.features, self._hidden[cases], seen[cases].copy())
        if left is None and self.unavailable is None:
            return state
        return replace(state, rounds_left=left, unavailable=self._unavailable(cases))

    @contextmanager
    def in_round(self, rounds_left: int) -> Iterator[None]:
        """What is bought within the block is charged for at once, but revealed only at its end."""
        before = self.bought.copy()
        self._round = before, rounds_left
        yield
        self._round = None
        self.round_of += (self.bought != before) * self.rounds[:, None].astype(np.int16)
        self.rounds += (self.bought != before).any(axis=1)

    def bill(self, cases: Array | slice = slice(None)) -> Bill:
        accounts = self.bought[cases], self.paid[cases].copy(), self.order[cases].copy()
        return self.prices.bill(*accounts, self._unavailable(cases))

    def _unavailable(self, cases: Array | slice) -> Array | None:
        return None if self.unavailable is None else self.unavailable[cases]

    def buy(self, cases: Array, features: Array) -> Array:
        """Buy one feature for each of `cases`, and return what each purchase cost.

        A case that lacks a prerequisite of its feature buys that in its place.
        """
        _refuse((features < 0) | (features >= len(self.features)), features, "does not exist")
        _refuse(self.bought[cases, features], features, "it had already bought")
        if self.prices.requires is not None:
            features = self.prices.first_steps(features, self.bought[cases])
        if self.unavailable is not None:
            _refuse(self.unavailable[cases, features], features, "is unavailable")
        paid = self.paid[cases]
        before = self.prices.cost(paid)
        paid[np.arange(len(cases)), features] = True
        after = self.prices.cost(paid)
        # Twice the tolerance of the offers, so that rounding cannot refuse what was offered.
        _refuse(after > self.prices.limit * (1 + CAP_TOLERANCE), features, "passes the cap")
        self.order[cases, self.bought[cases].sum(axis=1)] = features
        self.bought[cases, features] = self.paid[cases, features] = True
        return after - before

    def buy_sets(self, cases: Array, sets: Array) -> None:
        """Many purchases at once. The caller sees to it that all are new and none is capped."""
        case, feature = np.nonzero(sets)
        places = self.bought[cases].sum(axis=1, keepdims=True) + sets.cumsum(axis=1) - 1
        self.order[cases[case], places[case, feature]] = feature
        self.bought[cases[case], feature] = self.paid[cases[case], feature] = True

    def restart(self, cases: Array, x: Array) -> None:
        """Put fresh rows, with nothing bought, in the place of finished cases."""
        self._hidden[cases] = x
        self.bought[cases] = self.paid[cases] = False
        self.order[cases] = -1


class LiveEpisode:
    """One case whose values arrive as they are measured. It keeps its state and its bill up to date
    in place, which is much quicker for one case than `Episodes`. The tests hold the two together.
    """

    def __init__(self, features: Features, prices: Prices) -> None:
        self.prices = prices
        bought, present, paid = np.zeros((3, 1, len(features)), bool)
        self.state = State(
            features, np.zeros((1, len(features.owner)), np.float32), bought, present
        )
        offers = np.where(prices.alone > prices.limit, np.inf, prices.alone)[None]
        self.bill = Bill(offers, np.array([prices.limit]), paid, np.full(paid.shape, -1))
        self._revealed = 0
        if prices.requires is not None:
            self._renew_bill()

    def rule_out(self, features: list[int]) -> None:
        """The case cannot have these."""
        unavailable = np.isin(np.arange(len(self.prices.price)), features)[None]
        unavailable = self.prices.out_of_reach(unavailable, self.state.bought)
        self.state = replace(self.state, unavailable=unavailable)
        self._renew_bill()

    def reveal(self, feature: int, values: list[float]) -> None:
        """For free."""
        state = self.state
        if not isnan(values[0]):
            start = state.features.starts[feature]
            state.values[0, start : start + len(values)], state.present[0, feature] = values, True
        state.bought[0, feature], self.bill.offers[0, feature] = True, np.inf
        self.bill.order[0, self._revealed] = feature
        self._revealed += 1
        if self.prices.requires is not None:
            self._renew_bill()

    def buy(self, feature: int, values: list[float]) -> None:
        """The caller sees to it that the feature is on offer."""
        self.bill.paid[0, feature] = True
        self.reveal(feature, values)
        if self.prices.cap < np.inf or self.prices.panel[feature] != NO_PANEL:
            self._renew_bill()

    def next_feature(self, policy: Policy) -> int:
        """Return what the policy would buy now, or STOP. Nothing is bought."""
        if self.bill.offers.min() == np.inf:
            return STOP
        return int(
            self.prices.first_steps(policy.choose(self.state, self.bill), self.state.bought)[0]
        )

    def _renew_bill(self) -> None:
        state, (_, _, paid, order) = self.state, self.bill
        self.bill = self.prices.bill(state.bought, paid, order, state.unavailable)

    def next_order(self, policy: Policy, rounds_left: int) -> list[int]:
        """What the policy would order in a round that began now. Nothing is bought."""
        state, order = replace(self.state, rounds_left=rounds_left), list[int]()
        bought, paid, places = (x.copy() for x in (state.bought, self.bill.paid, self.bill.order))
        wanted = policy.whole_order(state, self.bill) if self.bill.offers.min() < np.inf else None
        while (
            bill := self.prices.bill(bought, paid, places, state.unavailable)
        ).offers.min() < np.inf:
            if wanted is None:
                feature = int(self.prices.first_steps(policy.choose(state, bill), bought)[0])
            else:
                feature = next(iter(np.flatnonzero(wanted & (bill.offers < np.inf)).tolist()), STOP)
            if feature == STOP:
                break
            _refuse(bill.offers[:, feature] == np.inf, np.array([feature]), "is not on offer")
            places[0, bought.sum()], bought[0, feature], paid[0, feature] = feature, True, True
            order.append(feature)
        return order


def _refuse(broken: Array, features: Array, reason: str) -> None:
    if broken.any():
        raise TafaError(f"the policy asked for feature {features[broken][0]}, which {reason}")
