"""Numba's versions of the runtime's slowest loops, for large batches and for the study's timings.

Each gives what the plain NumPy version beside its caller gives. Nothing else here imports Numba.
"""

import numpy as np
from numba import njit

from tafa.core import Array


@njit(cache=True, nogil=True)
def sum_of_trees(x: Array, baseline: Array, roots: Array, nodes: Array) -> Array:
    raw = np.empty((len(x), len(baseline)))
    for case in range(len(x)):
        for output in range(len(baseline)):
            raw[case, output] = baseline[output]
    for tree in range(len(roots)):
        for case in range(len(x)):
            node = nodes[roots[tree, 0]]
            while node["column"] >= 0:
                value = x[case, node["column"]]
                left = node["empty_left"] if np.isnan(value) else value <= node["value"]
                node = nodes[node["left"] if left else node["right"]]
            raw[case, roots[tree, 1]] += node["value"]
    return raw


@njit(cache=True, nogil=True)
def trees_for_one(
    row: Array,
    bought: Array,
    starts: Array,
    is_regression: bool,
    baseline: Array,
    roots: Array,
    nodes: Array,
) -> Array:
    x = np.full((1, len(row)), np.nan, np.float32)
    for feature in bought:
        x[0, starts[feature] : starts[feature + 1]] = row[starts[feature] : starts[feature + 1]]
    raw = sum_of_trees(x, baseline, roots, nodes)[0]
    if is_regression:
        raw[1] = np.exp(min(raw[1], 20))
        return raw
    odds = np.exp(raw - raw.max())
    return odds / odds.sum()


@njit(cache=True, nogil=True)
def project(x: Array, present: Array, effects: Array, covariance: Array) -> tuple[Array, Array]:
    """Return e·Σ⁻¹x and e·Σ⁻¹e for each case and effect e, on the columns that are present.

    The Cholesky factor of Σ is built row by row, and kept while the next case has the same columns.
    """
    count = x.shape[1]
    fits, norms = np.zeros((len(x), len(effects))), np.zeros((len(x), len(effects)))
    lower, white, own = np.empty((count, count)), np.empty((len(effects), count)), np.empty(count)
    columns, built = np.empty(count, np.int64), 0
    for case in range(len(x)):
        i = 0
        for column in range(count):
            if not present[case, column]:
                continue
            if i == built or columns[i] != column:
                columns[i], built = column, i + 1
                for j in range(i + 1):
                    left = covariance[column, columns[j]] - _dot(lower, i, lower[j], j)
                    lower[i, j] = left / lower[j, j] if j < i else np.sqrt(left)
                for e in range(len(effects)):
                    white[e, i] = (effects[e, column] - _dot(lower, i, white[e], i)) / lower[i, i]
            own[i] = (x[case, column] - _dot(lower, i, own, i)) / lower[i, i]
            for e in range(len(effects)):
                fits[case, e] += white[e, i] * own[i]
                norms[case, e] += white[e, i] ** 2
            i += 1
    return fits, norms


@njit(inline="always")
def _dot(matrix: Array, row: int, vector: Array, length: int) -> float:
    total = 0.0
    for k in range(length):
        total += matrix[row, k] * vector[k]
    return total
