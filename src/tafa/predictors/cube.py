"""The exact posterior of the cube data."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from tafa.core import Array, Features, Predictor, Rows, State, Task, storable
from tafa.data.cube import MEANS, SIGMA
from tafa.predictors.mlp import cross_entropy

# The log density of a uniform feature outside [0, 1]. Finite, so that a mask's 0 cancels it.
IMPOSSIBLE = -1e3
LOG_PEAK = -np.log(SIGMA * np.sqrt(2 * np.pi))
BLOCK_SUBSETS, BLOCK_ROWS = 32, 512


@storable("cube-bayes")
@dataclass(frozen=True, eq=False)
class CubeBayes(Predictor):
    features: Features
    task: Task

    def predict(self, state: State) -> Array:
        return _posteriors(state.values, np.ascontiguousarray(state.present))

    def predict_one(self, row: Array, bought: Array) -> Array:
        return _posterior(row, bought)

    def subset_losses(self, rows: Rows, subsets: Array) -> Array:
        """Features are independent given the class, so all logits are one matrix product."""
        masks = subsets.astype(np.float32)
        losses = np.empty((len(subsets), len(rows)), np.float32)
        block_subsets = BLOCK_SUBSETS * max(1, BLOCK_ROWS // len(rows))
        for start in range(0, len(rows), BLOCK_ROWS):
            block = rows[start : start + BLOCK_ROWS]
            densities = _log_densities(block.x).reshape(len(self.features), -1)
            for first in range(0, len(masks), block_subsets):
                logits = masks[first : first + block_subsets] @ densities
                losses[first : first + block_subsets, start : start + BLOCK_ROWS] = cross_entropy(
                    logits.reshape(len(logits), -1, len(block)), block.y
                )
        return losses


@njit(cache=True, nogil=True)
def _log_density(value: float, feature: int, label: int) -> float:
    mean = MEANS[label, feature]
    if np.isnan(mean):
        return 0.0 if 0 <= value <= 1 else IMPOSSIBLE
    return LOG_PEAK - 0.5 * ((value - mean) / SIGMA) ** 2


@njit(cache=True, nogil=True)
def _log_densities(x: Array) -> Array:
    out = np.empty((x.shape[1], len(MEANS), len(x)), np.float32)
    for feature, label, row in np.ndindex(out.shape):
        out[feature, label, row] = _log_density(x[row, feature], feature, label)
    return out


@njit(cache=True, nogil=True)
def _posterior(row: Array, bought: Array) -> Array:
    logits = np.zeros(len(MEANS))
    for feature in bought:
        for label in range(len(MEANS)):
            logits[label] += _log_density(row[feature], feature, label)
    odds = np.exp(logits - logits.max())
    return odds / odds.sum()


@njit(cache=True, nogil=True)
def _posteriors(values: Array, present: Array) -> Array:
    out = np.empty((len(values), len(MEANS)), np.float32)
    for case in range(len(values)):
        out[case] = _posterior(values[case], np.flatnonzero(present[case]))
    return out
