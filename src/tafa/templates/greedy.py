"""Algorithm 1: pick the templates that most lower the mean of each row's best cost."""

import heapq

import numpy as np
from numba import njit

from tafa.core import Array

VECTORISED = {"reassoc", "nnan", "nsz"}


def greedy(
    losses: Array,
    charges: Array,
    size: int,
    among: Array | None = None,
    weights: Array | None = None,
) -> Array:
    """The numbers of at most `size` candidates, in the order picked; the lowest wins a tie.

    `losses` is (candidates, rows), and `charges` is λ × the cost of each candidate.
    """
    among = np.arange(len(losses)) if among is None else np.unique(among)
    weights = np.ones(losses.shape[1]) if weights is None else weights
    return _lazy_greedy(losses, charges.astype(np.float32), weights.astype(np.float32), size, among)


def objective(losses: Array, charges: Array, picks: Array, weights: Array | None = None) -> float:
    """Equation 1 on the cached rows. Lower is better."""
    return float(np.average((losses[picks] + charges[picks, None]).min(axis=0), weights=weights))


# Both sums are in float64. Candidates that differ in a useless feature all but tie, and float32
# would let the order of summation pick among them.


@njit(cache=True, nogil=True, fastmath=VECTORISED)
def _total(losses: Array, charge: np.float32, weights: Array) -> float:
    total = 0.0
    for row in range(len(losses)):
        total += weights[row] * (losses[row] + charge)
    return total


@njit(cache=True, nogil=True, fastmath=VECTORISED)
def _gain(best: Array, losses: Array, charge: np.float32, weights: Array) -> float:
    total = 0.0
    for row in range(len(best)):
        total += weights[row] * (best[row] - min(best[row], losses[row] + charge))
    return total


@njit(cache=True, nogil=True)
def _lazy_greedy(losses: Array, charges: Array, weights: Array, size: int, among: Array) -> Array:
    """Gains only shrink, so an old gain is a bound and most are never computed again."""
    picks = [among[np.argmin(np.array([_total(losses[c], charges[c], weights) for c in among]))]]
    best = losses[picks[0]] + charges[picks[0]]
    # Entries are (-gain, candidate, the number of picks when that gain was computed).
    heap = [(-_gain(best, losses[c], charges[c], weights), c, 1) for c in among]
    heapq.heapify(heap)
    while len(picks) < size and heap and heap[0][0] < 0:
        _, candidate, computed_at = heap[0]
        if computed_at == len(picks):
            heapq.heappop(heap)
            picks.append(candidate)
            best = np.minimum(best, losses[candidate] + charges[candidate])
        else:
            gain = _gain(best, losses[candidate], charges[candidate], weights)
            heapq.heapreplace(heap, (-gain, candidate, len(picks)))
    return np.array(picks)
