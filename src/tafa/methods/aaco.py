"""AACO, from Valancius, Lennon and Oliva, ICML 2024.

At each step, find the case's nearest training rows and the superset of its features that would have
served them best. Stop if that is what the case has, or else buy the most useful feature of it.
"""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numba import njit

from tafa.core import (
    STOP,
    Agent,
    Array,
    Bill,
    Look,
    Method,
    Policy,
    Predictor,
    Prices,
    Rows,
    Setup,
    State,
    setting,
    storable,
)
from tafa.core.sampling import random_subsets
from tafa.evaluation.first_feature import first_feature
from tafa.templates.neighbours import Index, build_index, nearest, new_scratch

MAX_LISTED_FEATURES = 12
POOLS = 32  # sets of random subsets; a case meets a new one at each step
FRONT_RUNNERS = 8  # subsets scored early, to get a bound that rules the others out


@dataclass(frozen=True)
class Aaco(Method):
    k: int = setting(20, minimum=1)
    subsets: int = setting(1000, minimum=1)  # drawn per step
    max_size: int | None = setting(None, minimum=1)  # of a drawn subset
    # With no more features than this, every subset is tried, from a table made beforehand.
    list_up_to: int = setting(11, minimum=0, maximum=MAX_LISTED_FEATURES)
    neighbour_rows: int | None = setting(None, minimum=1)

    look = Look("#CC6677", "s", place=6)
    fit_only_settings = "k", "subsets", "max_size"

    def prepare(self, setup: Setup) -> dict[str, Any]:
        rows = setup.problem.train.sample(self.neighbour_rows, setup.rng("neighbours"))
        count, table = len(setup.problem.features), None
        if count <= self.list_up_to:
            table = np.ascontiguousarray(setup.predictor.subset_losses(rows, _all_subsets(count)).T)
        return {"rows": rows, "table": table}

    def under_cap(self, setup: Setup, shared: dict[str, Any]) -> dict[str, Any]:
        return shared

    def fit(self, setup: Setup, shared: dict[str, Any], lam: float) -> Agent:
        count, rng = len(setup.problem.features), setup.rng("subsets")
        given = setup.predictor, setup.problem.prices, shared["rows"], first_feature(setup, lam)
        k = min(self.k, len(shared["rows"]))
        if shared["table"] is not None:
            return Agent(ListingOracle(*given, k, lam, shared["table"]), setup.predictor)
        largest = min(self.max_size or count, count - 1, setup.problem.prices.most_features)
        drawn = random_subsets(rng.integers(largest + 1, size=POOLS * self.subsets), count, rng)
        pools = drawn.reshape(POOLS, self.subsets, count)
        return Agent(SamplingOracle(*given, k, lam, pools), setup.predictor)


@dataclass(frozen=True, eq=False)
class Oracle(Policy):
    """The first purchase and the neighbours, which both kinds of search share."""

    predictor: Predictor
    prices: Prices
    rows: Rows
    first: int
    k: int
    lam: float

    def choose(self, state: State, bill: Bill) -> Array:
        x = state.with_blanks()
        choices, seen = np.full(len(state), self.first), dict[bytes, int]()
        for case in np.flatnonzero(~np.isfinite(bill.offers[:, self.first]) | (self.first < 0)):
            own = Bill(*(part[case] for part in bill))
            # Discrete answers put many cases in the same state.
            key = x[case].tobytes() + own.order.tobytes() + own.paid.tobytes()
            if key not in seen:
                near = _neighbours(self.index, x[case], own.order[own.order >= 0], self.k)
                seen[key] = self.step(near, state.bought[case], own)
            choices[case] = seen[key]
        return choices

    @abstractmethod
    def step(self, near: Array, bought: Array, bill: Bill) -> int:
        """One case's choice, given the numbers of its neighbours."""

    @cached_property
    def weights(self) -> Array:
        return self.rows.counts

    @cached_property
    def index(self) -> Index:
        return build_index(self.predictor.features, self.rows.x, self.first)


@storable("aaco-sampling")
@dataclass(frozen=True, eq=False)
class SamplingOracle(Oracle):
    pools: Array  # (pools, subsets, features)

    def step(self, near: Array, bought: Array, bill: Bill) -> int:
        weights = self.weights[near]
        rows = replace(self.rows[near], weights=weights / weights.mean())
        additions = self.pools[bought.sum() % POOLS] & ~bought
        cost = self.prices.cost(additions | bill.paid) - self.prices.cost(bill.paid)
        possible = additions.any(axis=1) & (cost <= bill.allowance)
        subsets = additions[possible] | bought
        best = self._best_subset(rows, bought, subsets, self.lam * cost[possible])
        options = np.flatnonzero(best & np.isfinite(bill.offers))
        if not len(options):
            return STOP
        steps = bought | (options[:, None] == np.arange(len(bought)))
        scores = self._sums(rows, steps) / len(rows) + self.lam * bill.offers[options]
        return int(options[scores.argmin()])

    def _best_subset(self, rows: Rows, bought: Array, subsets: Array, charges: Array) -> Array:
        """The exact minimiser, or `bought` on a tie.

        No loss is negative, so a subset is dropped once its charge and its loss on some of the
        neighbours already exceed the best total known.
        """
        k, few = len(rows), (len(rows) + 2) // 3
        own = self._sums(rows, bought[None])[0]
        totals = k * charges
        live = np.flatnonzero(totals < own)
        if not len(live):
            return bought
        early = self._sums(rows[:few], subsets[live])
        forecast = totals[live] + early * k / few
        totals[live] += early
        live = live[np.argsort(forecast, kind="stable")]
        best, best_total = bought, own
        for group in live[:FRONT_RUNNERS], live[FRONT_RUNNERS:]:
            group = group[totals[group] < best_total]
            if len(group):
                final = totals[group] + (self._sums(rows[few:], subsets[group]) if few < k else 0)
                if final.min() < best_total:
                    best, best_total = subsets[group[final.argmin()]], final.min()
        return best

    def _sums(self, rows: Rows, subsets: Array) -> Array:
        return (self.predictor.subset_losses(rows, subsets) * rows.weights).sum(axis=1)


@storable("aaco-listing")
@dataclass(frozen=True, eq=False)
class ListingOracle(Oracle):
    table: Array  # (rows, 2 ** features) losses; bit j of a column's number is feature j

    def step(self, near: Array, bought: Array, bill: Bill) -> int:
        bits = 1 << np.arange(len(bought))
        return _listed_step(*self._arguments, near, bits @ bought, bits @ bill.paid)

    def decide(self, row: Array) -> Array:
        return _decide(*self._arguments, self.index, self.k, self.first, row)

    @cached_property
    def _arguments(self) -> tuple[Array, Array, Array, float, float]:
        costs = self.prices.cost(_all_subsets(len(self.prices.price)))
        return self.table, self.weights, costs, float(self.lam), float(self.prices.limit)


def _all_subsets(count: int) -> Array:
    return (np.arange(2**count)[:, None] >> np.arange(count)) & 1 == 1


@njit(cache=True, nogil=True)
def _neighbours(index: Index, row: Array, bought: Array, k: int) -> Array:
    near = np.empty(k, np.int64)
    nearest(index, row, bought, -1, new_scratch(index), near)
    return np.sort(near)


@njit(inline="always")
def _mean_loss(table: Array, weights: Array, near: Array, subset: int) -> float:
    total = whole = 0.0
    for row in near:
        total += weights[row] * table[row, subset]
        whole += weights[row]
    return total / whole


@njit(cache=True, nogil=True)
def _listed_step(
    table: Array,
    weights: Array,
    costs: Array,
    lam: float,
    limit: float,
    near: Array,
    bought: int,
    paid: int,
) -> int:
    subsets, totals = np.empty(len(costs), np.uint32), np.empty(len(costs))
    own_loss, subset, count = _mean_loss(table, weights, near, bought), bought, 0
    whole = 0.0
    for row in near:
        whole += weights[row]
    while subset < len(costs):
        cost = costs[paid | subset & ~bought]
        charge = lam * (cost - costs[paid])
        subsets[count], totals[count] = subset, charge * whole
        count += subset == bought or (cost <= limit and charge < own_loss)
        subset = (subset + 1) | bought  # counts through the supersets of `bought`
    for row in near:
        losses, weight = table[row], weights[row]
        for i in range(count):
            totals[i] += weight * losses[subsets[i]]
    best = np.int64(subsets[np.argmin(totals[:count])])  # `bought` is first, so it wins a tie
    choice, best_score = STOP, np.inf
    for feature in range(MAX_LISTED_FEATURES):
        bit = 1 << feature
        if best & ~bought & bit:
            score = _mean_loss(table, weights, near, bought | bit) + lam * costs[paid | bit]
            if score < best_score:
                choice, best_score = feature, score
    return choice


@njit(cache=True, nogil=True)
def _decide(
    table: Array,
    weights: Array,
    costs: Array,
    lam: float,
    limit: float,
    index: Index,
    k: int,
    first: int,
    row: Array,
) -> Array:
    order, near = np.empty(len(index.starts) - 1, np.int64), np.empty(k, np.int64)
    scratch, count, bought, choice = new_scratch(index), 0, 0, first
    while count < len(order):
        if choice < 0:
            nearest(index, row, order[:count], -1, scratch, near)
            choice = _listed_step(table, weights, costs, lam, limit, near, bought, bought)
            if choice == STOP:
                break
        order[count], bought = choice, bought | 1 << choice
        count, choice = count + 1, -1
    return order[:count]


METHOD = Aaco
