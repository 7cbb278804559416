"""A Gaussian model of the features, whose answer is linear for every subset of them.

For classes it is linear discriminant analysis, and for a number ridge regression.
"""

from dataclasses import dataclass

import numpy as np

from tafa.core import Array, Features, Predictor, Rows, State, Task, storable
from tafa.core.contracts import stacked_losses
from tafa.runtime.acceleration import kernels

BLOCK = 500_000  # entries of the cases' covariance matrices that are held at once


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
        x, present = state.values - self.centre, state.present.take(self.features.owner, axis=1)
        most = int(present.sum(axis=1).max(initial=1))
        if compiled := kernels(len(x) * (most + 6) ** 2):
            fits, norms = compiled.project(x, present, self.effects, self.covariance)
        else:
            size = BLOCK // most**2 + 1
            blocks = (slice(start, start + size) for start in range(0, len(x) or 1, size))
            fits, norms = np.hstack(
                [self._project(x[each], present[each], most) for each in blocks]
            )
        if not self.task.is_regression:
            return self.task.from_raw(self.baseline + fits - norms / 2)
        mean, variance = self.baseline
        return np.column_stack([mean + fits, np.maximum(variance - norms, 1e-6)])

    def subset_losses(self, rows: Rows, subsets: Array) -> Array:
        return stacked_losses(self, rows, subsets)

    def _project(self, x: Array, present: Array, most: int) -> Array:
        """Return e·Σ⁻¹x and e·Σ⁻¹e for each case and effect e, on the columns that are present.

        A case with fewer columns than the `most` is padded with independent ones of no effect.
        """
        cases, columns = np.arange(len(x))[:, None], (~present).argsort(axis=1)[:, :most]
        is_real = present[cases, columns][..., None]
        within = self.covariance[columns[..., None], columns[:, None]]
        effects = self.effects.T[columns] * is_real
        padded = np.where(is_real & is_real.transpose(0, 2, 1), within, np.eye(most))
        solved = np.linalg.solve(padded, effects)
        return np.array([(x[cases, columns][..., None] * solved).sum(1), (effects * solved).sum(1)])
