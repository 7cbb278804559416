"""The predictor `gaussian`: a linear model for every subset of the features. It needs few rows."""

from dataclasses import dataclass, replace

import numpy as np

from tafa.core import (
    Array,
    Features,
    PredictorFitter,
    Problem,
    Rows,
    Task,
)
from tafa.core.objective import MIN_PROBABILITY
from tafa.core.problem import as_counts
from tafa.core.sampling import tempered
from tafa.runtime.linear import Gaussian

# The ridge, as a share of each column's variance: the first number plus the second times the
# columns per value that it has.
RIDGE = 0.003, 2.0


@dataclass(frozen=True)
class GaussianFitter(PredictorFitter):
    is_linear = True

    def fit(self, problem: Problem, rng: np.random.Generator, device: str = "cpu") -> Gaussian:
        rows, shift = tempered(problem.train, problem.task)
        model = fit_gaussian(problem.features, problem.task, rows)
        return replace(model, baseline=model.baseline + shift)

    def suits(self, problem: Problem) -> bool:
        return len(problem.features.owner) <= 150  # its time grows with the cube of the columns


def fit_gaussian(features: Features, task: Task, rows: Rows) -> Gaussian:
    """Each mean and covariance comes from the values that are there."""
    present = ~np.isnan(rows.x)
    weights = rows.counts
    cells = as_counts(present * weights[:, None])
    counts = np.maximum(cells.sum(axis=0), 1)
    centre = np.nansum(cells * rows.x, axis=0) / counts
    x = rows.x - centre
    if task.is_regression:
        joint = _covariance(np.column_stack([x, rows.y - rows.mean(rows.y)]), weights)
        covariance, effects = joint[:-1, :-1].copy(), joint[-1:, :-1].copy()
        baseline = np.array([rows.mean(rows.y), joint[-1, -1]], float)
    else:
        members = (rows.y == np.arange(task.n_classes)[:, None]).astype(float)
        baseline = np.log(np.maximum(rows.mean(members), MIN_PROBABILITY))
        members = as_counts((members * weights).T).T
        effects = members @ np.nan_to_num(x) / (members @ present + 1)
        covariance = _covariance(x - effects[rows.y], weights)
    ridge = RIDGE[0] + RIDGE[1] * len(centre) / counts
    covariance += np.diag(ridge * np.nansum(cells * x**2, axis=0) / counts + 1e-6)
    return Gaussian(features, task, centre, effects, covariance, baseline)


def _covariance(centred: Array, weights: Array) -> Array:
    """From the rows that have both columns. That can give negative variances, which are cut."""
    roots = np.sqrt(weights)[:, None]
    present, x = ~np.isnan(centred) * roots, np.nan_to_num(centred) * roots
    variances, directions = np.linalg.eigh(x.T @ x / np.maximum(present.T @ present, 1e-300))
    return (directions * variances.clip(min=0)) @ directions.T


PREDICTOR = GaussianFitter
