"""A table's means and correlations, from which rows can be made up. It holds no row itself."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tafa.core import Array, Features, Rows, Task, storable

FACTORS, ROWS = 24, 3000
# A class has a mean of its own in a column, and the table one more factor, only for so many rows.
ANONYMOUS_ROWS = 5


@storable("sketch")
@dataclass(frozen=True, eq=False)
class Sketch:
    """A factor model of the encoded columns, about each class's mean."""

    features: Features
    shares: Array  # (classes,) A regression counts as one class.
    means: Array  # (classes, columns)
    factors: Array  # (factors, columns)
    noise: Array  # (columns,) the standard deviation that the factors leave

    @classmethod
    def of(cls, features: Features, task: Task, rows: Rows) -> Self:
        rows = rows[:ROWS]
        labels = np.zeros(len(rows), int) if task.is_regression else rows.y
        members = (labels == np.arange(task.n_classes or 1)[:, None]) * rows.counts
        shares, x, present = members.sum(axis=1), np.nan_to_num(rows.x), ~np.isnan(rows.x)
        means = members @ x / np.maximum(members @ present, 1e-9)
        people = np.array([rows[each > 0].evidence / max((each > 0).sum(), 1) for each in members])
        means *= people[:, None] * ((members > 0) @ present.astype(float)) >= ANONYMOUS_ROWS
        x = (x - means[labels]) * present * np.sqrt(rows.counts / rows.counts.sum())[:, None]
        # A few power iterations find the main directions of a wide table quickly.
        count = min(FACTORS, x.shape[1], int(rows.evidence) // ANONYMOUS_ROWS)
        basis = np.random.default_rng(0).normal(size=(len(x), count))
        for _ in range(3):
            basis = np.linalg.qr(x @ (x.T @ basis))[0]
        factors = basis.T @ x
        noise = np.sqrt((np.square(x).sum(axis=0) - np.square(factors).sum(axis=0)).clip(0))
        singles = (each.astype(np.float32) for each in (means, factors, noise))
        return cls(features, shares / shares.sum(), *singles)

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """Return encoded rows, in which each column has the values and levels of the table."""
        x = self.means[rng.choice(len(self.shares), count, p=self.shares)]
        x += rng.normal(size=(count, len(self.factors))) @ self.factors
        x += rng.normal(size=x.shape) * self.noise
        features, knots = self.features, self.features.knots
        assert knots is not None
        # The knots stand at quantiles that are evenly spaced in this angle.
        angles = np.arccos(1 - 2 * (x.argsort(axis=0).argsort(axis=0) + 0.5) / count) / np.pi
        numbers = knots[
            np.arange(x.shape[1]), 1, (angles * (knots.shape[2] - 1)).round().astype(int)
        ]
        for feature in filter(features.levels.__getitem__, range(len(features))):
            own = slice(*features.starts[feature : feature + 2])
            codes = features.codes(feature)
            nearest = (x[:, own] @ codes.T - codes.sum(axis=1) / 2).argmax(axis=1)
            numbers[:, own] = codes[nearest]
        return numbers.astype(np.float32)
