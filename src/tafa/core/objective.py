"""What every policy minimises: the loss of its answer, plus λ times what it paid."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tafa.core.storage import storable

Array: TypeAlias = NDArray[Any]

# Bounds the loss of one case at 16.1 nats.
MIN_PROBABILITY = 1e-7
MAX_LOSS = -np.log(np.float32(MIN_PROBABILITY))


def reward(loss: Any, cost: Any, lam: Any) -> Any:
    return -(loss + lam * cost)


@storable("task")
@dataclass(frozen=True)
class Task:
    """The loss: cross-entropy over `n_classes`, or squared error if there are no classes.

    A prediction is a row of class probabilities, or the mean and variance of a standardised target.
    To score by something else, override `loss`, `uncertainty` and `divergence`. The evaluator and
    the searches follow it, but networks are still trained on the built-in loss.
    """

    n_classes: int = 0

    @property
    def is_regression(self) -> bool:
        return self.n_classes == 0

    @property
    def n_outputs(self) -> int:
        return self.n_classes or 2

    @property
    def n_answers(self) -> int:
        """There may be more than the classes, such as referring a case."""
        return self.n_classes

    @property
    def plain(self) -> "Task":
        """With the built-in loss, by which predictors learn."""
        return Task(self.n_classes)

    def loss(self, predictions: Array, y: Array) -> Array:
        if self.is_regression:
            return (predictions[:, 0] - y) ** 2
        return -np.log(np.maximum(predictions[np.arange(len(y)), y], MIN_PROBABILITY))

    def raw_loss(self, raw: Array, y: Array) -> Array:
        """`loss` from a network's (outputs, rows, ...) raw outputs, which it may overwrite."""
        if type(self).loss is not Task.loss:  # the short cuts below hold for our own loss only
            labels = np.broadcast_to(y, raw[0].T.shape)
            predictions = self.from_raw(raw.T.reshape(-1, len(raw)))
            return self.loss(predictions, labels.ravel()).reshape(labels.shape).T
        if self.is_regression:
            return ((raw[0].T - y) ** 2).T
        raw -= raw.max(axis=0)
        true = raw[y, np.arange(len(y))]
        # The floor keeps exp away from denormal numbers, which are slow.
        np.exp(np.maximum(raw, -60, out=raw), out=raw)
        return np.minimum(np.log(raw.sum(axis=0)) - true, MAX_LOSS)

    def squared_error(self, predictions: Array, y: Array) -> Array:
        """For classes it is the Brier score, which follows accuracy with far less noise."""
        if self.is_regression:
            return (predictions[:, 0] - y) ** 2
        return np.square(predictions - np.eye(self.n_classes)[y]).sum(axis=1)

    def quality(self, predictions: Array, y: Array) -> float:
        """Accuracy, or R² for a regression."""
        if self.is_regression:
            return float(1 - self.squared_error(predictions, y).mean() / (y.var() or 1))
        return float((self.answer(predictions) == y).mean())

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
