"""Features, rows and the task: what a method learns from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tafa.core.errors import TafaError
from tafa.core.prices import Prices
from tafa.core.storage import storable

Array: TypeAlias = NDArray[Any]

# Bounds the loss of one case at 16.1 nats.
MIN_PROBABILITY = 1e-7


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


@storable("task")
@dataclass(frozen=True)
class Task:
    """Cross-entropy over `n_classes`, or with none, squared error on a standardised target.

    A prediction is a row of class probabilities, or a mean and a variance.
    """

    n_classes: int = 0

    @property
    def is_regression(self) -> bool:
        return self.n_classes == 0

    @property
    def n_outputs(self) -> int:
        return self.n_classes or 2

    def loss(self, predictions: Array, y: Array) -> Array:
        if self.is_regression:
            return (predictions[:, 0] - y) ** 2
        return -np.log(np.maximum(predictions[np.arange(len(y)), y], MIN_PROBABILITY))

    def uncertainty(self, predictions: Array) -> Array:
        """The loss that each prediction expects of itself: its entropy, or its variance."""
        if self.is_regression:
            return predictions[:, 1]
        return -(predictions * np.log(np.maximum(predictions, MIN_PROBABILITY))).sum(axis=1)

    def divergence(self, after: Array, before: Array) -> Array:
        """The loss that `after` expects to have saved over `before`."""
        if self.is_regression:
            return (after[:, 0] - before[:, 0]) ** 2
        ratio = np.maximum(after, MIN_PROBABILITY) / np.maximum(before, MIN_PROBABILITY)
        return (after * np.log(ratio)).sum(axis=1)

    def answer(self, predictions: Array) -> Array:
        return predictions[:, 0] if self.is_regression else predictions.argmax(axis=1)

    def from_raw(self, raw: Array) -> Array:
        """Predictions from a network's logits, or from its mean and log variance."""
        if self.is_regression:
            return np.stack([raw[:, 0], np.exp(np.minimum(raw[:, 1], 20))], axis=1)
        odds = np.exp(raw - raw.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)


@storable("rows")
@dataclass(frozen=True, eq=False)
class Rows:
    x: Array  # (rows, columns) float32; NaN where a feature is empty
    y: Array  # (rows,) int64 classes, or a float32 standardised target

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, index: Array | slice) -> "Rows":
        return Rows(self.x[index], self.y[index])

    @staticmethod
    def join(*parts: "Rows") -> "Rows":
        return Rows(np.vstack([part.x for part in parts]), np.concatenate([p.y for p in parts]))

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

    def __post_init__(self) -> None:
        count = len(self.features)
        if len(self.prices.price) != count:
            raise TafaError(f"there are {len(self.prices.price)} prices for {count} features")
        if self.first_feature is not None and not 0 <= self.first_feature < count:
            raise TafaError(f"first_feature is {self.first_feature}; it must be 0 to {count - 1}")
        if not (len(self.train) and len(self.valid)):
            raise TafaError("the split leaves no training rows or no validation rows")


@dataclass(frozen=True, eq=False)
class Dataset:
    problem: Problem
    test: Rows
    test_index: Array  # each test row's number in the source table
