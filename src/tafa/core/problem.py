"""Features and rows: what a method learns from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from tafa.core.errors import TafaError
from tafa.core.objective import Array, Task
from tafa.core.prices import Prices
from tafa.core.storage import storable


@storable("features")
@dataclass(frozen=True, eq=False)
class Features:
    """The units that are bought. Each owns a run of encoded columns."""

    names: list[str]
    starts: Array  # feature j owns the columns starts[j]:starts[j + 1]
    offset: Array  # (columns,) original value = encoded value × scale + offset
    scale: Array
    has_blanks: bool = False
    # For a user's table. (columns, 2, knots): original values and their encodings, which take the
    # place of offset and scale.
    knots: Array | None = None
    # For a user's table: the level of each column of a category, with None for all the rarer ones.
    levels: list[list[str | None]] = field(default_factory=list)
    # The categories whose levels ascend. Each of their columns says "at least this level".
    ordered: list[int] = field(default_factory=list)

    @classmethod
    def of(
        cls, names: Sequence[str], widths: Sequence[int] | None = None, has_blanks: bool = False
    ) -> Self:
        """Unscaled features, of one column each unless `widths` says otherwise."""
        starts = np.cumsum([0, *(widths or [1] * len(names))])
        return cls(list(names), starts, np.zeros(starts[-1]), np.ones(starts[-1]), has_blanks)

    def __len__(self) -> int:
        return len(self.names)

    def encoded(self, column: int, original: Any) -> Any:
        if self.knots is None:
            return (original - self.offset[column]) / self.scale[column]
        return np.interp(original, *self.knots[column])

    def original(self, column: int, encoded: Any) -> Any:
        if self.knots is None:
            return encoded * self.scale[column] + self.offset[column]
        return np.interp(encoded, *self.knots[column, ::-1])

    def codes(self, feature: int) -> Array:
        """Return the values of a category's columns, in a row for each of its levels."""
        return (np.tri if feature in self.ordered else np.eye)(
            len(self.levels[feature]), dtype="f4"
        )

    @cached_property
    def owner(self) -> Array:
        """The feature of each column."""
        return np.repeat(np.arange(len(self)), np.diff(self.starts))

    @cached_property
    def input_owner(self) -> Array:
        """The feature of each column of `State.inputs`."""
        flags = np.tile(np.arange(len(self)), 2 if self.has_blanks else 1)
        return np.concatenate([self.owner, flags])

    @property
    def n_inputs(self) -> int:
        return len(self.input_owner)


def as_counts(weights: Array) -> Array:
    """Scale weights along the first axis, so that they sum to Kish's effective number of rows.

    Beside a prior or a ridge that is measured in rows, a heavy row is then no more evidence.
    """
    return weights * weights.sum(axis=0) / np.maximum(np.square(weights).sum(axis=0), 1e-300)


def standard_error(values: Array, weights: Array | None) -> Any:
    """Return that of a weighted mean along the last axis."""
    count = values.shape[-1]
    if weights is None or count == 1:
        return values.std(axis=-1) / np.sqrt(count)
    shares = weights / weights.sum()
    # A heavy row pulls the mean to itself, so it is compared with the mean of the other rows.
    deviations = (values - (values @ shares)[..., None]) / np.maximum(1 - shares, 1e-12)
    return np.linalg.norm(shares * deviations, axis=-1) * (1 - 1 / count)


@storable("rows")
@dataclass(frozen=True, eq=False)
class Rows:
    x: Array  # (rows, columns) float32; NaN where a feature is empty
    y: Array  # (rows,) int64 classes, or a float32 standardised target
    groups: Array | None = None  # (rows,) those with one number are not independent of each other
    weights: Array | None = None  # (rows,) how much of the population each stands for

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, index: Array | slice) -> "Rows":
        groups, weights = (None if x is None else x[index] for x in (self.groups, self.weights))
        return Rows(self.x[index], self.y[index], groups, weights)

    @staticmethod
    def join(*parts: "Rows") -> "Rows":
        """The result has groups if every part has them, and weights if any has."""
        if any(part.weights is not None for part in parts):
            parts = tuple(replace(x, weights=x.counts) if x.weights is None else x for x in parts)
        columns = zip(*((x.x, x.y, x.groups, x.weights) for x in parts), strict=True)
        joined: list[Any] = [
            None if any(each is None for each in column) else np.concatenate(column)
            for column in columns
        ]
        return Rows(*joined)

    def mean(self, values: Array) -> Any:
        """Return the weighted mean along the last axis, which has an entry for each row."""
        return np.average(values, axis=-1, weights=self.weights)

    def class_shares(self, n_classes: int) -> Array:
        totals = np.bincount(self.y, self.weights, n_classes)
        return totals / totals.sum()

    @cached_property
    def evidence(self) -> float:
        """The number of independent rows of equal weight that would tell as much (Kish's)."""
        weights = np.ones(len(self)) if self.weights is None else self.weights
        if self.groups is not None:
            weights = np.bincount(np.unique(self.groups, return_inverse=True)[1], weights)
        return float(weights.sum() ** 2 / np.square(weights).sum()) if len(self) else 0.0

    @property
    def counts(self) -> Array:
        """The weights as numbers of rows, which sum to Kish's. Without weights, each is 1."""
        return np.ones(len(self)) if self.weights is None else as_counts(self.weights)

    def target_evidence(self, task: Task) -> float:
        """Return how many rows without weights would tell the target's mean as exactly.

        A case-control study is worth far more than its rows, since a survey has so few cases.
        """
        if self.weights is None:
            return len(self)
        y = self.y[None] if task.is_regression else self.y == np.arange(task.n_classes)[:, None]
        variance = self.mean(np.square(y - self.mean(y)[:, None])).sum()
        noise = np.square(standard_error(y, self.weights)).sum()
        return float(variance / noise) if np.ptp(self.y) else len(self)

    def draw(self, size: int, rng: np.random.Generator) -> Array:
        """Return the numbers of `size` rows, drawn with replacement and by their weights."""
        if self.weights is None:
            return rng.integers(len(self), size=size)
        return self._cumulative[:-1].searchsorted(rng.random(size) * self._cumulative[-1])

    @cached_property
    def _cumulative(self) -> Array:
        return np.cumsum(np.asarray(self.weights))

    def batch(self, size: int, rng: np.random.Generator) -> "Rows":
        """Return rows that were drawn by their weights, and so have none any more."""
        return self.unweighted[self.draw(size, rng)]

    @property
    def unweighted(self) -> "Rows":
        return Rows(self.x, self.y, self.groups)

    def pick(self, size: int, rng: np.random.Generator) -> Array:
        """Return the numbers of at most `size` rows that count alike. Only weights make repeats."""
        return rng.permutation(len(self))[:size] if self.weights is None else self.draw(size, rng)

    def some(self, size: int | None, rng: np.random.Generator) -> Array:
        """The numbers of at most `size` rows, ascending."""
        return np.sort(rng.permutation(len(self))[:size])

    def sample(self, size: int | None, rng: np.random.Generator) -> "Rows":
        """At most `size` rows, in their original order."""
        if size is None or size >= len(self):
            return self
        return self[np.sort(rng.choice(len(self), size, replace=False))]


@storable("problem")
@dataclass(frozen=True, eq=False)
class Problem:
    """All that a method may see. It holds no test rows."""

    features: Features
    task: Task
    prices: Prices
    train: Rows
    valid: Rows
    first_feature: int | None = None
    max_rounds: int | None = None  # without it, each purchase is seen before the next is chosen

    def __post_init__(self) -> None:
        count = len(self.features)
        if len(self.prices.price) != count:
            raise TafaError(f"there are {len(self.prices.price)} prices for {count} features")
        if self.first_feature is not None and not 0 <= self.first_feature < count:
            raise TafaError(f"first_feature is {self.first_feature}; it must be 0 to {count - 1}")
        if not (len(self.train) and len(self.valid)):
            raise TafaError("the split leaves no training rows or no validation rows")

    @property
    def needs(self) -> list[str]:
        """The abilities that it asks of a method, as `Method.supports` names them."""
        prices, is_regression = self.prices, self.task.is_regression
        asked = {
            "prices": not prices.is_unit,
            "caps": prices.cap < np.inf,
            "regression": is_regression,
            "rounds": self.max_rounds is not None,
            "other_losses": self.task != self.task.plain,
            "further_answers": self.task.n_answers > self.task.n_classes,
            "requires": prices.requires is not None,
        }
        return [ability for ability, is_asked in asked.items() if is_asked]

    def capped(self, cap: float | None) -> Self:
        """With a cap on each case's cost, unless it has a lower one already."""
        if cap is None or cap >= self.prices.cap:
            return self
        return replace(self, prices=replace(self.prices, cap=cap))


@dataclass(frozen=True, eq=False)
class Dataset:
    problem: Problem
    test: Rows
    test_index: Array  # each test row's number in the source table
    relevant: Array | None = None  # (test rows, features) those that a generated label depends on
