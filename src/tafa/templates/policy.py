"""Algorithm 3: follow the template that did best on the case's nearest training rows."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numba import njit

from tafa.core import (
    STOP,
    Array,
    Bill,
    Features,
    Policy,
    Predictor,
    Prices,
    Rows,
    Setup,
    State,
    storable,
)
from tafa.evaluation.offers import next_price
from tafa.templates.neighbours import Index, build_index, nearest, new_scratch

NOBODY = -1


class Library(NamedTuple):
    """The templates and their prices, laid out for the kernels."""

    losses: Array  # (rows, templates) float32
    weights: Array  # (rows,)
    holds: Array  # (features, templates)
    price_sums: Array  # (templates,) without panel fees
    price: Array
    panel: Array
    fee: Array
    limit: float
    lam: float
    k: int
    first: int


@storable("template-policy")
@dataclass(frozen=True, eq=False)
class TemplatePolicy(Policy):
    features: Features
    prices: Prices
    lam: float
    k: int
    first: int  # bought before anything else; negative if there is none
    templates: Array  # (templates, features)
    rows: Array  # the numbers of the training rows held, ascending
    x: Array  # their values
    losses: Array  # (rows, templates) their loss under each template
    weights: Array | None = None  # of their votes

    decides_faster = True

    @classmethod
    def of(
        cls, setup: Setup, lam: float, k: int, first: int, templates: Array, held: int | None
    ) -> Self:
        """Holding at most `held` training rows, with their losses under `setup.predictor`."""
        problem = setup.problem
        rows = problem.train.some(held, setup.rng("neighbours"))
        kept = problem.train[rows]
        table = rows, kept.x, _by_row(setup.predictor, kept, templates), kept.weights
        return cls(problem.features, problem.prices, float(lam), k, first, templates, *table)

    def scored_by(self, predictor: Predictor, train: Rows) -> Self:
        return replace(self, losses=_by_row(predictor, train[self.rows], self.templates))

    def choose(self, state: State, bill: Bill) -> Array:
        choices = np.full(len(state), self.first)
        started = ~np.isfinite(bill.offers[:, self.first]) | (self.first < 0)
        choices[started] = self.advise(state[started], Bill(*(x[started] for x in bill)))[0]
        return choices

    def advise(
        self, state: State, bill: Bill, leave_out: Array | None = None
    ) -> tuple[Array, Array]:
        """The purchases, and the `scores` behind them."""
        scores = self.scores(state, bill, leave_out)
        affordable = np.isfinite(scores).any(axis=1, keepdims=True)
        return next_in_template(self.templates[scores.argmin(axis=1)] & affordable, bill), scores

    def scores(self, state: State, bill: Bill, leave_out: Array | None = None) -> Array:
        """(cases, templates): equation 5, and inf where the cap cannot pay for the rest.

        A training row would be its own nearest neighbour: give its number in `leave_out`.
        """
        x = state.with_blanks()
        skipped = self.positions(np.full(len(x), NOBODY) if leave_out is None else leave_out)
        return _batch_scores(*self.tables, x, bill.order, bill.paid, bill.allowance, skipped)

    def decide(self, row: Array) -> Array:
        return _decide(*self.tables, row, NOBODY)

    def final_masks(self, x: Array, leave_out: Array | None = None) -> Array:
        """What the policy ends up with on each row, with `leave_out` as in `scores`."""
        skipped = self.positions(np.full(len(x), NOBODY) if leave_out is None else leave_out)
        masks = np.zeros((len(x), len(self.features)), bool)
        for mask, row, position in zip(masks, x, skipped, strict=True):
            mask[_decide(*self.tables, row, position)] = True
        return masks

    def positions(self, numbers: Array) -> Array:
        positions = np.searchsorted(self.rows, numbers).clip(max=len(self.rows) - 1)
        return np.where((self.rows[positions] == numbers) & (len(self.rows) > 1), positions, NOBODY)

    @cached_property
    def tables(self) -> tuple[Index, Library]:
        prices = self.prices
        library = Library(
            losses=np.ascontiguousarray(self.losses),
            weights=np.ones(len(self.rows)) if self.weights is None else self.weights.astype(float),
            holds=np.ascontiguousarray(self.templates.T),
            price_sums=self.templates @ prices.price,
            price=prices.price,
            panel=prices.panel,
            fee=prices.fee,
            limit=float(prices.limit),
            lam=float(self.lam),
            k=self.k,
            first=self.first,
        )
        return build_index(self.features, self.x, self.first), library


def _by_row(predictor: Predictor, rows: Rows, templates: Array) -> Array:
    return np.ascontiguousarray(predictor.subset_losses(rows, templates).T)


def next_in_template(templates: Array, bill: Bill) -> Array:
    """Equation 6: each case's cheapest missing feature, the lowest on a tie, or STOP if none."""
    offers = np.where(templates, bill.offers, np.inf)
    return np.where(np.isfinite(offers).any(axis=1), offers.argmin(axis=1), STOP)


@njit(cache=True, nogil=True)
def dues(library: Library, bought: Array, paid: Array) -> Array:
    """What it would cost to complete each template."""
    holds, price = library.holds, library.price
    due = library.price_sums.copy()
    for feature in bought:
        amount = price[feature]
        for t in range(len(due)):
            due[t] -= amount * holds[feature, t]
    for panel in range(len(library.fee)):
        needs, settled = np.zeros(len(due), np.bool_), False
        for feature in range(len(price)):
            if library.panel[feature] == panel:
                settled |= paid[feature]
                if feature not in bought:
                    for t in range(len(due)):
                        needs[t] |= holds[feature, t]
        for t in range(0 if settled else len(due)):
            due[t] += library.fee[panel] * needs[t]
    return due


@njit(cache=True, nogil=True)
def _score(
    library: Library, neighbours: Array, bought: Array, paid: Array, allowance: float, out: Array
) -> None:
    losses, due = library.losses, dues(library, bought, paid)
    out[:], whole = 0, 0.0
    for row in neighbours:
        weight = library.weights[row]
        whole += weight
        for t in range(len(out)):
            out[t] += weight * losses[row, t]
    for t in range(len(out)):
        out[t] = out[t] / whole + library.lam * due[t] if due[t] <= allowance else np.inf


@njit(inline="always")
def _room_for_neighbours(library: Library, leave_out: int) -> Array:
    return np.empty(min(library.k, len(library.losses) - (leave_out >= 0)), np.int64)


@njit(cache=True, nogil=True)
def _batch_scores(
    index: Index,
    library: Library,
    x: Array,
    order: Array,
    paid: Array,
    allowance: Array,
    leave_out: Array,
) -> Array:
    scores = np.empty((len(x), len(library.price_sums)))
    scratch = new_scratch(index)
    for case in range(len(x)):
        scratch[1][:] = 0
        bought = order[case, : (order[case] >= 0).sum()]
        neighbours = _room_for_neighbours(library, leave_out[case])
        nearest(index, x[case], bought, leave_out[case], scratch, neighbours)
        _score(library, neighbours, bought, paid[case], allowance[case], scores[case])
    return scores


@njit(cache=True, nogil=True)
def _decide(index: Index, library: Library, row: Array, leave_out: int) -> Array:
    price, panel, fee, holds = library.price, library.panel, library.fee, library.holds
    order, paid = np.empty(len(price), np.int64), np.zeros(len(price), np.bool_)
    scores, scratch = np.empty(len(library.price_sums)), new_scratch(index)
    neighbours = _room_for_neighbours(library, leave_out)
    count, allowance, choice = 0, library.limit, library.first
    while count < len(price):
        if choice < 0:
            nearest(index, row, order[:count], leave_out, scratch, neighbours)
            _score(library, neighbours, order[:count], paid, allowance, scores)
            template, cheapest = np.argmin(scores), np.inf
            for feature in range(len(price)):
                if holds[feature, template] and not paid[feature]:
                    offer = next_price(feature, paid, price, panel, fee)
                    if offer < cheapest:
                        choice, cheapest = feature, offer
            if choice < 0 or np.isinf(scores[template]):
                break
        allowance -= next_price(choice, paid, price, panel, fee)
        order[count], paid[choice] = choice, True
        count, choice = count + 1, -1
    return order[:count]
