"""Compiled pieces of a forward pass for one case, where call overhead outweighs arithmetic."""

import numpy as np
from numba import njit

from tafa.core import Array


@njit(cache=True, nogil=True, fastmath={"contract"})
def dense(x: Array, weight: Array, bias: Array, relu: bool) -> Array:
    """One layer. It skips zero inputs, which masks and ReLUs make the majority."""
    active = np.empty(len(x), np.uint32)
    count = 0
    for i in range(len(x)):
        active[count] = i
        count += x[i] != 0
    out = bias.copy()
    for i in active[:count]:
        value = x[i]
        for j in range(len(out)):
            out[j] += value * weight[i, j]
    if relu:
        for j in range(len(out)):
            out[j] = max(out[j], np.float32(0))
    return out


@njit(cache=True, nogil=True)
def forward(x: Array, weights: tuple[Array, ...], biases: tuple[Array, ...]) -> Array:
    """`Network.__call__` for one case."""
    for layer in range(len(weights)):
        x = dense(x, weights[layer], biases[layer], layer < len(weights) - 1)
    return x


@njit(cache=True, nogil=True)
def reveal(inputs: Array, row: Array, feature: int, starts: Array) -> None:
    """Write one bought feature of `row` into a vector laid out like `State.inputs`."""
    n_features, n_columns = len(starts) - 1, len(row)
    inputs[n_columns + feature] = 1
    if not np.isnan(row[starts[feature]]):
        for column in range(starts[feature], starts[feature + 1]):
            inputs[column] = row[column]
        if len(inputs) > n_columns + n_features:
            inputs[n_columns + n_features + feature] = 1


@njit(cache=True, nogil=True)
def from_raw(raw: Array, is_regression: bool) -> Array:
    """`Task.from_raw` for one case."""
    if is_regression:
        out = raw.copy()
        out[1] = np.exp(min(raw[1], 20))
        return out
    odds = np.exp(raw - raw.max())
    return odds / odds.sum()


@njit(cache=True, nogil=True)
def next_price(feature: int, paid: Array, price: Array, panel: Array, fee: Array) -> float:
    """`Prices.next_price` for one case and one feature."""
    group = panel[feature]
    if group < 0:
        return price[feature]
    for other in range(len(price)):
        if paid[other] and panel[other] == group:
            return price[feature]
    return price[feature] + fee[group]
