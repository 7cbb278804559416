"""What a set of features costs, and what each case may still buy."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from tafa.core.errors import TafaError
from tafa.core.objective import Array
from tafa.core.storage import storable

NO_PANEL = -1
# Lets 0.1 + 0.2 fit under a cap of 0.3.
CAP_TOLERANCE = 1e-12


@storable("prices")
@dataclass(frozen=True, eq=False)
class Prices:
    """A price per feature, a fee per panel that is paid once, and the rules of buying."""

    price: Array  # (features,)
    panel: Array  # (features,) an index into `fee`, or NO_PANEL
    fee: Array  # (panels,)
    cap: float = math.inf  # No case may pass it.
    titles: list[str] | None = None  # of the panels, if a user has named them
    requires: Array | None = (
        None  # (features, features) what each must wait for; there is no circle
    )

    @classmethod
    def of(
        cls,
        price: ArrayLike,
        panels: Mapping[tuple[int, ...], float] | None = None,
        cap: float | None = None,
    ) -> Self:
        """Build from prices and `{members: fee}`."""
        price, panels = np.array(price, float), panels or {}
        fee = np.array(list(panels.values()), float)
        for what, amounts in {"price of feature": price, "fee of panel": fee}.items():
            for index in np.flatnonzero(~(np.isfinite(amounts) & (amounts >= 0))):
                raise TafaError(f"the {what} {index} is {amounts[index]}; it must be 0 or more")
        if cap is not None and not cap >= 0:
            raise TafaError(f"the cap is {cap}; it must be 0 or more")
        return cls(
            price, _panel_of(list(panels), len(price)), fee, math.inf if cap is None else cap
        )

    @classmethod
    def unit(cls, n_features: int) -> Self:
        """The paper's setting."""
        return cls.of(np.ones(n_features))

    @property
    def is_unit(self) -> bool:
        return bool((self.price == 1).all() and not self.fee.any())

    def is_like(self, other: Self) -> bool:
        return all(map(np.array_equal, astuple(self), astuple(other)))

    @property
    def limit(self) -> float:
        """The cap, with room for rounding."""
        return self.cap * (1 + CAP_TOLERANCE)

    @cached_property
    def alone(self) -> Array:
        """What each feature costs if nothing else is bought, with its fee and prerequisites."""
        alone = self.next_price(np.zeros(len(self.price), bool))
        singles = np.arange(len(alone)) == self._dependent[:, None]
        alone[self._dependent] = self.cost(self.with_prerequisites(singles))
        return alone

    @property
    def total(self) -> float:
        """The cost of buying everything."""
        return float(self.cost(np.ones(len(self.price), bool)))

    @property
    def most_features(self) -> int:
        """No case can buy more than this many within the cap."""
        return int((np.sort(self.price).cumsum() <= self.limit).sum())

    @property
    def typical(self) -> float:
        """The mean price, which gives λ its scale; 1 if everything is free."""
        return self.total / len(self.price) or 1.0

    def lam_range(self, least: float, most: float, spread: float = 1000) -> list[float]:
        """From the λ at which the dearest feature costs `least` nats, to the cheapest `most`.

        A feature that is more than `spread` times cheaper than the dearest counts as free.
        """
        alone = self.alone
        dearest = alone.max() or 1.0
        cheapest = alone[alone >= dearest / spread].min(initial=dearest)
        return [float(least / dearest), float(most / cheapest)]

    @cached_property
    def members(self) -> Array:
        """(features, panels) membership."""
        return self.panel[:, None] == np.arange(len(self.fee))

    def cost(self, sets: Array) -> Array:
        """The cost of each set in a (..., features) mask."""
        fees = _any_of(sets, self.members) @ self.fee if len(self.fee) else 0
        return sets @ self.price + fees

    def next_price(self, paid: Array) -> Array:
        """What each feature would add to the cost of each set."""
        if not len(self.fee):
            return self.price + np.zeros(paid.shape)
        fees_due = ~_any_of(paid, self.members) * self.fee
        return self.price + fees_due.take(self.panel, axis=-1) * (self.panel != NO_PANEL)

    def offers(self, bought: Array, paid: Array, unavailable: Array | None = None) -> Array:
        """Return what it would take to get each feature, with the prerequisites that it lacks.

        That is infinite for what is bought already, cannot be had, or would pass the cap.
        """
        barred = bought if unavailable is None else bought | unavailable
        offers = np.where(barred, np.inf, self.next_price(paid) if len(self.fee) else self.price)
        for needed, features in self._waiting:
            if len(cases := np.flatnonzero(~bought[:, needed].all(axis=1))):
                lacking = self.with_prerequisites(needed & ~bought[cases], bought[cases])
                before, after = paid[cases], paid[cases] | lacking
                extra = self.cost(after) - self.cost(before)
                extra[(lacking & barred[cases]).any(axis=1)] = np.inf
                own = self.next_price(after)[:, features] + extra[:, None]
                offers[cases[:, None], features] = np.where(barred[cases][:, features], np.inf, own)
        if self.cap < np.inf:
            offers[offers > self._allowance(paid)[:, None]] = np.inf
        return offers

    def bill(
        self, bought: Array, paid: Array, order: Array, unavailable: Array | None = None
    ) -> "Bill":
        return Bill(self.offers(bought, paid, unavailable), self._allowance(paid), paid, order)

    def with_prerequisites(self, sets: Array, bought: Array | None = None) -> Array:
        """Return the sets with all that they must wait for, unless that is `bought` already."""
        while len(self._dependent):
            assert self.requires is not None
            more = _any_of(sets[..., self._dependent], self.requires[self._dependent]) & ~sets
            if not (more := more if bought is None else more & ~bought).any():
                break
            sets = sets | more
        return sets

    def out_of_reach(self, unavailable: Array, bought: Array) -> Array:
        """Return what is unavailable and not bought, together with all that must wait for that."""
        barred = unavailable & ~bought
        while self.requires is not None:
            if not (more := _any_of(barred, self.requires.T) & ~bought & ~barred).any():
                break
            barred = barred | more
        return barred

    def first_steps(self, choices: Array, bought: Array) -> Array:
        """Put a prerequisite that can be bought now in the place of each choice that lacks some."""
        while self.requires is not None:
            lacking = self.requires[choices] & ~bought & (choices >= 0)[:, None]
            if not lacking.any():
                break
            choices = np.where(lacking.any(axis=1), lacking.argmax(axis=1), choices)
        return choices

    @cached_property
    def _waiting(self) -> list[tuple[Array, Array]]:
        """Each different set of prerequisites, with the features that wait for it."""
        if self.requires is None:
            return []
        sets = np.unique(self.requires[self._dependent], axis=0)
        return [(each, np.flatnonzero((self.requires == each).all(axis=1))) for each in sets]

    @cached_property
    def _dependent(self) -> Array:
        return np.flatnonzero([] if self.requires is None else self.requires.any(axis=1))

    def _allowance(self, paid: Array) -> Array:
        return self.limit - self.cost(paid) if self.cap < np.inf else np.full(len(paid), np.inf)


class Bill(NamedTuple):
    """The running account of a batch of cases, as a policy sees it."""

    offers: Array  # (cases, features) the next price; inf if bought, unavailable or past the cap
    allowance: Array  # (cases,) what the cap leaves
    paid: Array  # (cases, features) bought, and not known for free from the start
    order: Array  # (cases, features) the features in the order revealed, then -1s


def _any_of(sets: Array, table: Array) -> Array:
    """Return `sets @ table` for booleans, which NumPy multiplies far more slowly than floats."""
    return sets.astype(np.float32) @ table.astype(np.float32) > 0


def _panel_of(panels: Sequence[tuple[int, ...]], n_features: int) -> Array:
    panel = np.full(n_features, NO_PANEL, np.int64)
    for index, members in enumerate(panels):
        for feature in members:
            if not 0 <= feature < n_features:
                raise TafaError(f"panel {index} lists feature {feature}, which does not exist")
            if panel[feature] != NO_PANEL:
                raise TafaError(f"feature {feature} is listed in two panels")
            panel[feature] = index
    return panel
