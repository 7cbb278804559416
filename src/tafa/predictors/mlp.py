"""The masked MLP: one network that predicts from any subset."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit

from tafa.core import Array, Features, Predictor, Rows, State, Task, storable
from tafa.core.problem import MIN_PROBABILITY
from tafa.learning.kernels import dense, from_raw, reveal
from tafa.learning.network import Network

# Rows per matrix product: enough to amortise packing the weights, few enough to stay in cache.
BLOCK_ROWS = 1024


@storable("masked-mlp")
@dataclass(frozen=True, eq=False)
class MaskedMLP(Predictor):
    """A ReLU network over `State.inputs`, with at least one hidden layer."""

    features: Features
    task: Task
    network: Network

    def predict(self, state: State) -> Array:
        return self.task.from_raw(self.network(state.inputs()))

    def predict_one(self, row: Array, bought: Array) -> Array:
        return _predict_one(row, bought, *self._kernel_arguments)

    @cached_property
    def _kernel_arguments(self) -> tuple[Array, tuple[Array, ...], tuple[Array, ...], bool]:
        weights, biases = tuple(self.network.weights), tuple(self.network.biases)
        return self.features.starts, weights, biases, self.task.is_regression

    def subset_losses(self, rows: Rows, subsets: Array) -> Array:
        """Multiplies only the inputs that a subset reveals, and folds its mask into the bias."""
        features, (first, *later), (first_bias, *biases) = (
            self.features,
            self.network.weights,
            self.network.biases,
        )
        is_flag = np.zeros(features.n_inputs + 1, bool)
        is_flag[len(features.owner) :][: len(features)] = True
        # A last input that is always 1 carries the bias through the first product.
        inputs = State.reveal(features, rows.x, np.ones(len(features), bool)).inputs()
        inputs = np.vstack([inputs.T, np.ones(len(rows), np.float32)])
        first = np.vstack([first, first_bias])
        hidden = [np.empty((BLOCK_ROWS, len(weight)), np.float32) for weight in later]
        raw = np.empty((len(rows), self.task.n_outputs), np.float32)
        losses = np.empty((len(subsets), len(rows)), np.float32)
        for subset, out in zip(subsets, losses, strict=True):
            revealed = np.append(subset[features.input_owner], True)
            varying = revealed & ~is_flag
            x, weight = inputs[varying].T, first[varying]
            weight[-1] += first[revealed & is_flag].sum(axis=0)
            for start in range(0, len(rows), BLOCK_ROWS):
                block = x[start : start + BLOCK_ROWS]
                layer = np.matmul(block, weight, out=hidden[0][: len(block)])
                _relu(layer.reshape(-1))
                for index, buffer in enumerate(hidden[1:]):
                    layer = np.matmul(layer, later[index], out=buffer[: len(block)])
                    _add_and_relu(layer, biases[index])
                np.matmul(layer, later[-1], out=raw[start : start + BLOCK_ROWS])
            by_output = np.add(raw.T, biases[-1][:, None], order="C")
            if self.task.is_regression:
                out[:] = (by_output[0] - rows.y) ** 2
            else:
                out[:] = cross_entropy(by_output, rows.y)
        return losses


def cross_entropy(logits: Array, y: Array) -> Array:
    """`Task.loss` from (..., classes, rows) logits, which it overwrites."""
    logits -= logits.max(axis=-2, keepdims=True)
    true = logits[..., y, np.arange(len(y))]
    # The floor keeps exp away from denormal numbers, which are slow.
    np.exp(np.maximum(logits, -60, out=logits), out=logits)
    return np.minimum(np.log(logits.sum(axis=-2)) - true, -np.log(np.float32(MIN_PROBABILITY)))


@njit(cache=True, nogil=True, fastmath=True)
def _relu(values: Array) -> None:
    for i in range(len(values)):
        values[i] = max(values[i], np.float32(0))


@njit(cache=True, nogil=True, fastmath=True)
def _add_and_relu(layer: Array, bias: Array) -> None:
    for i in range(layer.shape[0]):
        for j in range(layer.shape[1]):
            layer[i, j] = max(layer[i, j] + bias[j], np.float32(0))


@njit(cache=True, nogil=True)
def _predict_one(
    row: Array,
    bought: Array,
    starts: Array,
    weights: tuple[Array, ...],
    biases: tuple[Array, ...],
    is_regression: bool,
) -> Array:
    x = np.zeros(len(weights[0]), np.float32)
    for feature in bought:
        reveal(x, row, feature, starts)
    for layer in range(len(weights)):
        x = dense(x, weights[layer], biases[layer], layer < len(weights) - 1)
    return from_raw(x, is_regression)
