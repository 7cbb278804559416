"""A user's own forest or boosted model, as plain arrays that can be saved and run without it."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from tafa.core import Array, storable
from tafa.runtime.trees import LEAF


@storable("forest")
@dataclass(frozen=True, eq=False)
class Forest:
    roots: Array
    nodes: Array  # of `boosted.NODE`; a leaf's `left` is its row of `values`
    values: Array  # (leaves, outputs)
    baseline: Array  # (outputs,)
    link: str  # how the leaves combine: "sum", "softmax" of the sum, or "median"
    classes_: Array  # the class of each output, as in scikit-learn
    weights: Array | None = None  # of the trees, in a median

    def predict(self, x: Array) -> Array:
        """(cases, outputs)"""
        x = np.ascontiguousarray(x, np.float32)
        if self.weights is not None:
            trees = (self.roots[n : n + 1] for n in range(len(self.roots)))
            found = np.hstack([_sums(x, tree, self.nodes, self.values) for tree in trees])
            order = found.argsort(axis=1)
            middle = (self.weights[order].cumsum(axis=1) >= self.weights.sum() / 2).argmax(axis=1)
            return np.take_along_axis(found, order, axis=1)[np.arange(len(x)), middle, None]
        sums = self.baseline + _sums(x, self.roots, self.nodes, self.values)
        if self.link == "sum":
            return sums
        odds = np.exp(sums - sums.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    predict_proba = predict


@njit(cache=True, nogil=True)
def _sums(x: Array, roots: Array, nodes: Array, values: Array) -> Array:
    sums = np.zeros((len(x), values.shape[1]))
    for root in roots:
        for case in range(len(x)):
            node = nodes[root]
            while node["column"] != LEAF:
                node = nodes[
                    node["left"] if x[case, node["column"]] <= node["value"] else node["right"]
                ]
            for output in range(values.shape[1]):
                sums[case, output] += values[node["left"], output]
    return sums
