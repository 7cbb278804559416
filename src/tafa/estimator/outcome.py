"""What a policy did on some cases."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tafa.core import Array, Rows, Task
from tafa.core.objective import reward
from tafa.data.cases.blanks import inflation
from tafa.runtime.report import Estimate

CONFIDENCE = 0.975  # the upper end of a 95% interval


@dataclass(frozen=True, eq=False)
class Outcome:
    task: Task
    rows: Rows
    predictions: Array
    cost: Array
    drawn: float = 0.0  # the share of its purchases that were draws in place of blanks
    choices: float = 0.0  # about how many were made on these same cases

    def __getitem__(self, cases: Array) -> "Outcome":
        parts = self.rows[cases], self.predictions[cases], self.cost[cases]
        return Outcome(self.task, *parts, self.drawn, self.choices)

    @cached_property
    def loss(self) -> Array:
        return self.task.loss(self.predictions, self.rows.y).astype(float)

    def rewards(self, lam: float) -> Array:
        return reward(self.loss, self.cost, lam)

    def mean_of(self, values: Array) -> Estimate:
        """Return the weighted mean of a value for each case. A group is one piece of evidence."""
        rows, mean = self.rows, float(self.rows.mean(values.astype(float)))
        shares = rows.counts / rows.counts.sum()
        departures = shares * (values - mean)
        if rows.groups is not None:
            groups = np.unique(rows.groups, return_inverse=True)[1]
            shares, departures = np.bincount(groups, shares), np.bincount(groups, departures)
        if len(shares) < 2:
            return Estimate(mean, np.inf)
        # A heavy group pulls the mean to itself, so it is compared with the mean of the others.
        departures /= np.maximum(1 - shares, 1e-12)
        error = np.linalg.norm(departures) * np.sqrt(1 - 1 / len(shares))
        return Estimate(mean, float(self.factor(rows.evidence) * error))

    def factor(self, evidence: float) -> float:
        """Return the standard errors in a margin: Student's, and more where values were drawn."""
        from scipy.special import stdtrit  # Only a fit needs it, and it is slow to import.

        return stdtrit(max(evidence - 1, 1), CONFIDENCE) * inflation(self.drawn) ** 0.5

    def auroc(self, chances: Array | None = None) -> tuple[float, Array]:
        """Return the mean of each class's AUROC against the rest, and each case's influence on it.

        With `chances`, it is the AUROC to expect if those were the true probabilities. It is NaN
        if only one class occurs.
        """
        truth = np.eye(self.task.n_classes)[self.rows.y] if chances is None else chances
        columns, weights = zip(self.predictions.T, truth.T, strict=True), self.rows.counts
        found = [_area(*each, weights) for each in columns if 0 < each[1].mean() < 1]
        if not found:
            return np.nan, np.zeros(len(self.rows))
        areas, influences = zip(*found, strict=True)
        return float(np.mean(areas)), np.mean(influences, axis=0)


def _area(scores: Array, positive: Array, weights: Array) -> tuple[float, Array]:
    """Return the chance that a positive case scores above a negative, with DeLong's influences."""
    level, negative = np.unique(scores, return_inverse=True)[1], 1 - positive

    def share_below(side: Array) -> Array:
        shares = np.bincount(level, side * weights) / (side @ weights)
        return (np.cumsum(shares) - shares / 2)[level]  # A tie counts as half.

    beats, beaten = share_below(negative), 1 - share_below(positive)
    area = float(np.average(beats, weights=positive * weights))
    influence = positive * (beats - area) / np.average(positive, weights=weights)
    return area, influence + negative * (beaten - area) / np.average(negative, weights=weights)
