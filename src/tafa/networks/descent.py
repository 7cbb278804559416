"""Trains a small `Network` in NumPy. At these sizes most of a step in torch is overhead."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from tafa.core import Array, Task
from tafa.networks.network import Network

MOMENTUM, SECOND_MOMENTUM = 0.9, 0.99
VARIANCE_WEIGHT = 0.1


def new_network(sizes: list[int], rng: np.random.Generator) -> Network:
    weights = [rng.uniform(-1, 1, shape) / np.sqrt(shape[0]) for shape in pairwise(sizes)]
    biases = [np.zeros(size, np.float32) for size in sizes[1:]]
    return Network([weight.astype(np.float32) for weight in weights], biases)


class Descent:
    """AdamW on a copy of a network. `errors(raw, y)` is the slope of each row's loss."""

    def __init__(
        self, start: Network, errors: Callable[[Array, Array], Array], weight_decay: float
    ) -> None:
        self.errors, self.weight_decay, self.steps = errors, weight_decay, 0
        self._start = start
        self._values = np.concatenate([part.ravel() for part in (*start.weights, *start.biases)])
        self._slopes, self._means, self._squares = np.zeros((3, len(self._values)), np.float32)
        self.current = self._view(self._values)  # it changes with each step
        self._gradient = self._view(self._slopes)

    @property
    def network(self) -> Network:
        return self._view(self._values.copy())

    def gradient(self, inputs: Array, y: Array) -> Network:
        """Of the mean loss. The next call overwrites it."""
        weights, biases, layers = self.current.weights, self.current.biases, [inputs]
        for weight, bias in zip(weights[:-1], biases[:-1], strict=True):
            layer = layers[-1] @ weight
            layer += bias
            layers.append(np.maximum(layer, np.zeros_like(bias), out=layer))
        errors = self.errors(layers[-1] @ weights[-1] + biases[-1], y) / np.float32(len(y))
        ones = np.ones(len(y), np.float32)
        for index in reversed(range(len(weights))):
            np.matmul(layers[index].T, errors, out=self._gradient.weights[index])
            np.matmul(ones, errors, out=self._gradient.biases[index])
            if index:
                errors = errors @ weights[index].T
                errors *= layers[index] > 0
        return self._gradient

    def step(self, inputs: Array, y: Array, rate: float) -> None:
        self.gradient(inputs, y)
        self.steps += 1
        unbiased = rate * (1 - SECOND_MOMENTUM**self.steps) ** 0.5 / (1 - MOMENTUM**self.steps)
        # The moments are kept as sums, which saves passes. The constant keeps out denormal numbers.
        scratch, means, squares = self._slopes, self._means, self._squares
        scratch += np.float32(1e-15)
        means *= np.float32(MOMENTUM)
        means += scratch
        squares *= np.float32(SECOND_MOMENTUM)
        squares += np.square(scratch, out=scratch)
        np.sqrt(squares, out=scratch)
        scratch += np.float32(1e-7)
        np.divide(means, scratch, out=scratch)
        scratch *= np.float32(unbiased * (1 - MOMENTUM) / (1 - SECOND_MOMENTUM) ** 0.5)
        self._values *= np.float32(1 - rate * self.weight_decay)
        self._values -= scratch

    def _view(self, flat: Array) -> Network:
        """The layers as parts of one vector, which one loop can then update."""
        shapes = [*self._start.weights, *self._start.biases]
        pieces = np.split(flat, np.cumsum([part.size for part in shapes])[:-1])
        parts = [piece.reshape(part.shape) for piece, part in zip(pieces, shapes, strict=True)]
        return Network(parts[: len(parts) // 2], parts[len(parts) // 2 :])


def prediction_errors(task: Task, raw: Array, y: Array) -> Array:
    """For the loss that `torch_tools.training_loss` defines."""
    if task.is_regression:
        miss = raw[:, 0] - y
        raw[:, 1] = VARIANCE_WEIGHT * (1 - miss**2 * np.exp(-raw[:, 1].clip(-7, 7)))
        raw[:, 0] = 2 * miss
        return raw
    # With the classes as rows NumPy sums much faster. The floor keeps slow denormal numbers out.
    odds = raw.T.copy()
    odds = np.exp(np.maximum(odds - odds.max(axis=0), -30))
    odds /= odds.sum(axis=0)
    odds[y, np.arange(len(y))] -= 1
    return odds.T
