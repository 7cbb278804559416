"""A Gaussian model of the features, which is linear for every subset and needs few rows.

For classes it is linear discriminant analysis, and for a number ridge regression.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from tafa.core import Array, Features, Predictor, Rows, State, Task, storable
from tafa.core.problem import MIN_PROBABILITY

# The ridge, as a share of each column's variance: the first number plus the second times the
# columns per row.
RIDGE = 0.003, 2.0


@storable("gaussian")
@dataclass(frozen=True, eq=False)
class Gaussian(Predictor):
    features: Features
    task: Task
    centre: Array  # (columns,)
    # Each class's mean less the centre; or one row, each column's covariance with the target.
    effects: Array
    covariance: Array  # within the classes, or overall
    baseline: Array  # the log of each class's share; or the target's mean and variance

    def predict(self, state: State) -> Array:
        present = np.ascontiguousarray(state.present[:, self.features.owner])
        fits, norms = _project(state.values - self.centre, present, self.effects, self.covariance)
        if not self.task.is_regression:
            return self.task.from_raw(self.baseline + fits - norms / 2)
        mean, variance = self.baseline
        return np.column_stack([mean + fits, np.maximum(variance - norms, 1e-6)])


def fit_gaussian(features: Features, task: Task, rows: Rows) -> Gaussian:
    """Each mean and covariance comes from the values that are there."""
    present = ~np.isnan(rows.x)
    counts = np.maximum(present.sum(axis=0), 1)
    centre = np.nansum(rows.x, axis=0, dtype=float) / counts
    x = np.where(present, rows.x - centre, 0)
    if task.is_regression:
        baseline = np.array([rows.y.mean(), rows.y.var()], float)
        # Scaled like the covariance, so that the two stay those of one distribution.
        effects, residuals = ((rows.y - baseline[0]) @ x / np.sqrt(counts * len(x)))[None], x
    else:
        members = (rows.y == np.arange(task.n_classes)[:, None]).astype(float)
        baseline = np.log(np.maximum(members.mean(axis=1), MIN_PROBABILITY))
        effects = members @ x / (members @ present + 1)
        residuals = np.where(present, x - effects[rows.y], 0)
    covariance = residuals.T @ residuals / np.sqrt(np.outer(counts, counts))
    ridge = RIDGE[0] + RIDGE[1] * len(centre) / len(rows)
    covariance += np.diag(ridge * np.square(x).sum(axis=0) / counts + 1e-6)
    return Gaussian(features, task, centre, effects, covariance, baseline)


@njit(cache=True, nogil=True)
def _project(x: Array, present: Array, effects: Array, covariance: Array) -> tuple[Array, Array]:
    """For each case and effect e, on the columns present: e·Σ⁻¹x and e·Σ⁻¹e.

    The Cholesky factor of Σ is built row by row, and kept while the next case has the same columns.
    """
    count = x.shape[1]
    fits, norms = np.zeros((len(x), len(effects))), np.zeros((len(x), len(effects)))
    lower, white, own = np.empty((count, count)), np.empty((len(effects), count)), np.empty(count)
    columns, built = np.empty(count, np.int64), 0
    for case in range(len(x)):
        i = 0
        for column in range(count):
            if not present[case, column]:
                continue
            if i == built or columns[i] != column:
                columns[i], built = column, i + 1
                for j in range(i + 1):
                    left = covariance[column, columns[j]] - _dot(lower, i, lower[j], j)
                    lower[i, j] = left / lower[j, j] if j < i else np.sqrt(left)
                for e in range(len(effects)):
                    white[e, i] = (effects[e, column] - _dot(lower, i, white[e], i)) / lower[i, i]
            own[i] = (x[case, column] - _dot(lower, i, own, i)) / lower[i, i]
            for e in range(len(effects)):
                fits[case, e] += white[e, i] * own[i]
                norms[case, e] += white[e, i] ** 2
            i += 1
    return fits, norms


@njit(inline="always")
def _dot(matrix: Array, row: int, vector: Array, length: int) -> float:
    total = 0.0
    for k in range(length):
        total += matrix[row, k] * vector[k]
    return total
