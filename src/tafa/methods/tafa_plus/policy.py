"""The policy of tafa-plus: Algorithm 3, with repairs to the neighbours, the order and the stop."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numba import njit

from tafa.core import STOP, Array, Bill, Policy, Predictor, State, storable
from tafa.evaluation.offers import opening_offers, strike_off
from tafa.networks.kernels import entropy
from tafa.templates.neighbours import Index, add_ties, nearest, new_scratch
from tafa.templates.policy import NOBODY, Library, TemplatePolicy, dues

TINY = 1e-9


@storable("plus-policy")
@dataclass(frozen=True, eq=False)
class PlusPolicy(Policy):
    """With its defaults, and nothing known, it buys what `base` buys."""

    base: TemplatePolicy
    predictor: Predictor
    labels: Array  # of the rows that `base` holds
    ties: int = 0  # how many more neighbours count, of those tied with the k-th
    # Above 0, buy the best template's feature that most templates share, weighted by
    # softmax(−score / temperature). At 0, buy its cheapest.
    temperature: float = 0.0
    own_stop: bool = False  # score stopping by the predictor's uncertainty about this case
    class_mix: bool = False  # weigh each class's neighbours by its predicted probability

    decides_faster = True

    @property
    def first(self) -> int:
        return self.base.first

    @property
    def templates(self) -> Array:
        """Those that `advise` scores. The last is empty, and means stopping."""
        return np.pad(self.base.templates, [(0, 1), (0, 0)])

    def choose(self, state: State, bill: Bill) -> Array:
        """A case that starts with known values need not open with the first feature."""
        first, choices = self.first, np.full(len(state), self.first)
        started = state.bought.any(axis=1) | (first < 0) | np.isinf(bill.offers[:, first])
        if started.any():
            choices[started] = self.advise(state[started], Bill(*(x[started] for x in bill)))[0]
        return choices

    def advise(
        self, state: State, bill: Bill, leave_out: Array | None = None
    ) -> tuple[Array, Array]:
        """The purchases, and (cases, templates + 1) scores whose last is that of stopping."""
        base = self.base
        x = state.with_blanks()
        skipped = base.positions(np.full(len(x), NOBODY) if leave_out is None else leave_out)
        predictions = self.predictor.predict(state) if self._asks else np.empty((len(x), 0))
        cases = x, predictions.astype(np.float32), *bill, state.bought.sum(axis=1), skipped
        return _advise_all(*self._kernel_arguments, *cases)

    def decide(self, row: Array) -> Array:
        prices, arguments = self.base.prices, self._kernel_arguments
        offers, order = self._opening_offers.copy(), np.empty(len(prices.price), np.int64)
        # Two arrays come sooner from Python than from a compiled call.
        scratch, allowance = new_scratch.py_func(arguments[0]), np.array([prices.limit])
        predicted, count = np.empty(0, np.float32), 0
        while True:
            if self._asks and (count or self.base.first < 0):
                predicted = self.predictor.predict_one(row, order[:count]).astype(np.float32)
            if not _step(*arguments, row, predicted, offers, allowance, order, count, *scratch):
                return order[:count]
            count += 1

    @cached_property
    def _asks(self) -> bool:
        return self.own_stop or self.class_mix

    @cached_property
    def _opening_offers(self) -> Array:
        return opening_offers(self.base.prices)

    @cached_property
    def _kernel_arguments(self) -> tuple[Any, ...]:
        is_regression = self.predictor.task.is_regression
        switches = self.own_stop, self.class_mix and not is_regression, is_regression
        repairs = self.ties, float(self.temperature), *switches
        return *self.base.tables, self.labels.astype(np.int64), repairs


# The kernels are plain loops: array expressions take several times as long to compile.


@njit(cache=True, nogil=True)
def _advise(
    index: Index,
    library: Library,
    labels: Array,
    repairs: tuple[Any, ...],
    row: Array,
    predicted: Array,
    offers: Array,
    allowance: float,
    paid: Array,
    bought: Array,
    leave_out: int,
    scratch: tuple[Array, Array],
    scores: Array,
) -> int:
    """Fill `scores`, and return the purchase."""
    ties, temperature, own_stop, class_mix, is_regression = repairs
    count = min(library.k, len(labels) - (leave_out >= 0))
    found = np.empty(count + ties, np.int64)
    farthest = nearest(index, row, bought, leave_out, scratch, found[:count])
    if ties:
        count += add_ties(index, row, bought, leave_out, scratch, farthest, found[count:])
    weights = np.empty(count, np.float32)
    for n in range(count):
        weights[n] = library.weights[found[n]]
    if class_mix:
        sizes = np.zeros(len(predicted))
        for n in range(count):
            sizes[labels[found[n]]] += weights[n]
        for n in range(count):
            weights[n] *= (predicted[labels[found[n]]] + TINY) / sizes[labels[found[n]]]
    losses = _weighted_mean(library.losses, found, weights)

    due, wanted = dues(library, bought, paid), _missing(library.holds, bought)
    scores[-1] = np.inf
    for t in range(len(due)):
        scores[t] = losses[t] + library.lam * due[t] if due[t] <= allowance else np.inf
        if not wanted[t]:
            scores[-1], scores[t] = min(scores[-1], scores[t]), np.inf
    if own_stop:
        scores[-1] = predicted[1] if is_regression else entropy(predicted)
    if scores[-1] <= scores[:-1].min():
        return STOP
    return _most_shared(library.holds, scores[:-1], offers, temperature)


@njit(cache=True, nogil=True, fastmath={"contract"})
def _weighted_mean(losses: Array, rows: Array, weights: Array) -> Array:
    total = np.zeros(losses.shape[1], np.float32)
    for n in range(len(weights)):
        row, weight = rows[n], weights[n]
        for t in range(len(total)):
            total[t] += weight * losses[row, t]
    whole = weights.sum()
    for t in range(len(total)):
        total[t] /= whole
    return total


@njit(cache=True, nogil=True)
def _missing(holds: Array, bought: Array) -> Array:
    """Whether each template has a feature that is not bought."""
    wanted, skipped = np.zeros(holds.shape[1], np.bool_), np.zeros(len(holds), np.bool_)
    for feature in bought:
        skipped[feature] = True
    for feature in range(len(holds)):
        if not skipped[feature]:
            for t in range(len(wanted)):
                wanted[t] |= holds[feature, t]
    return wanted


@njit(cache=True, nogil=True)
def _most_shared(holds: Array, scores: Array, offers: Array, temperature: float) -> int:
    """The best template's missing feature with the most votes for its price."""
    template = np.argmin(scores)
    votes = np.zeros(len(scores))
    for t in range(len(votes) if temperature > 0 else 0):
        votes[t] = np.exp((scores[template] - scores[t]) / temperature)
    votes[template] = 1
    best, best_rank = STOP, 0.0
    for feature in range(len(offers)):
        if holds[feature, template] and offers[feature] < np.inf:
            share = 0.0
            for t in range(len(votes)):
                share += votes[t] * holds[feature, t]
            if share / (offers[feature] + TINY) > best_rank:
                best, best_rank = feature, share / (offers[feature] + TINY)
    return best


@njit(cache=True, nogil=True)
def _advise_all(
    index: Index,
    library: Library,
    labels: Array,
    repairs: tuple[Any, ...],
    x: Array,
    predictions: Array,
    offers: Array,
    allowance: Array,
    paid: Array,
    order: Array,
    counts: Array,
    leave_out: Array,
) -> tuple[Array, Array]:
    scores, scratch = np.empty((len(x), len(library.price_sums) + 1)), new_scratch(index)
    choices = np.empty(len(x), np.int64)
    for i in range(len(x)):
        scratch[1][:] = 0
        bought = order[i, : counts[i]]
        case = x[i], predictions[i], offers[i], allowance[i], paid[i], bought, leave_out[i]
        choices[i] = _advise(index, library, labels, repairs, *case, scratch, scores[i])
    return choices, scores


@njit(cache=True, nogil=True)
def _step(
    index: Index,
    library: Library,
    labels: Array,
    repairs: tuple[Any, ...],
    row: Array,
    predicted: Array,
    offers: Array,
    allowance: Array,
    order: Array,
    count: int,
    distances: Array,
    depth: Array,
) -> bool:
    """Make one case's next purchase, if there is one. The running distances carry over."""
    choice = library.first
    if count or choice < 0:
        paid, scores = np.zeros(len(offers), np.bool_), np.empty(len(library.price_sums) + 1)
        for feature in order[:count]:
            paid[feature] = True
        case = row, predicted, offers, allowance[0], paid, order[:count], np.int64(NOBODY)
        choice = _advise(index, library, labels, repairs, *case, (distances, depth), scores)
    if choice != STOP:
        order[count] = choice
        allowance[0] -= offers[choice]
        strike_off(offers, choice, library.price, library.panel, allowance[0])
    return choice != STOP
