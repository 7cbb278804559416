"""Boosted trees as plain arrays, so that predicting does not need LightGBM."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from tafa.core import Array, Features, Predictor, Problem, State, Task, storable
from tafa.core.objective import MIN_PROBABILITY
from tafa.runtime.acceleration import kernels

LEAF = -1
NODE = np.dtype(
    [("column", "i4"), ("left", "i4"), ("right", "i4"), ("empty_left", "?"), ("value", "f8")],
    align=True,
)
BLOCK = 50_000  # cases × trees that are walked at once, so that they stay in the cache


@storable("boosted-trees")
@dataclass(frozen=True, eq=False)
class BoostedTrees(Predictor):
    """A feature that was not bought counts as empty."""

    features: Features
    task: Task
    baseline: Array  # the raw outputs before any tree
    roots: Array  # (trees, 2) each tree's first node, and the output that it adds to
    nodes: Array  # of NODE; `value` is a split's threshold or a leaf's output

    @classmethod
    def mean_of(cls, members: list[Self]) -> Self:
        """Return one model whose raw outputs are the mean of the members'."""
        nodes, roots, start = [], [], 0
        for member in members:
            own = member.nodes.copy()
            own["left"] += start
            own["right"] += start
            own["value"][own["column"] == LEAF] /= len(members)
            nodes.append(own)
            roots.append(member.roots + np.array([start, 0]))
            start += len(own)
        baseline = np.mean([member.baseline for member in members], axis=0)
        arrays = baseline, np.concatenate(roots), np.concatenate(nodes, dtype=NODE)
        return cls(members[0].features, members[0].task, *arrays)

    def predict(self, state: State) -> Array:
        x = state.with_blanks()
        if compiled := kernels(len(x) * len(self.roots)):
            raw = compiled.sum_of_trees(x, self.baseline, self.roots, self.nodes)
        else:
            size = BLOCK // (len(self.roots) + 1) + 1
            raw = np.vstack([self._sums(x[n : n + size]) for n in range(0, len(x) or 1, size)])
        return self.task.from_raw(raw)

    def predict_one(self, row: Array, bought: Array) -> Array:
        return self._kernel(row, bought, *self._kernel_arguments)

    def _sums(self, x: Array) -> Array:
        """All the cases step down all the trees together, and a leaf leads to itself."""
        columns, thresholds, children, outputs, depth = self._tables
        is_empty = np.isnan(x)
        both = np.hstack([np.where(is_empty, np.inf, x), np.where(is_empty, -np.inf, x)])
        starts, at = np.arange(len(x))[:, None] * both.shape[1], self.roots[None, :, 0]
        for _ in range(depth):
            goes_right = both.take(starts + columns.take(at)) > thresholds.take(at)
            at = children.take(2 * at + goes_right)
        return self.baseline + np.zeros((len(x), 1)) + thresholds.take(at) @ outputs

    @cached_property
    def _tables(self) -> tuple[Array, Array, Array, Array, int]:
        """A node reads the second copy of the columns if it sends a blank to the left."""
        nodes, is_leaf = self.nodes, self.nodes["column"] == LEAF
        columns = nodes["column"].clip(0) + nodes["empty_left"] * len(self.features.owner)
        sides = np.column_stack([nodes["left"], nodes["right"]])
        children = np.where(is_leaf[:, None], np.arange(len(nodes))[:, None], sides)
        depth, level = 0, self.roots[:, 0]
        while len(level := np.unique(children[level[~is_leaf[level]]])):
            depth += 1
        outputs = np.eye(len(self.baseline))[self.roots[:, 1]]
        # An infinite threshold parts the blanks from all values, so a blank must lie beyond it.
        return columns, nodes["value"].clip(max=1e300), children.ravel(), outputs, depth

    @cached_property
    def _kernel(self) -> Any:
        from tafa.runtime.compiled import trees_for_one

        return trees_for_one

    @cached_property
    def _kernel_arguments(self) -> tuple[Any, ...]:
        return self.features.starts, self.task.is_regression, self.baseline, self.roots, self.nodes


def prior(problem: Problem) -> BoostedTrees:
    """Return no trees: only the share of each class, or the target's mean and variance."""
    task, rows = problem.task, problem.train
    if task.is_regression:
        mean = rows.mean(rows.y)
        baseline = np.array([mean, np.log(rows.mean(np.square(rows.y - mean)) + 1e-12)], float)
    else:
        baseline = np.log(np.maximum(rows.class_shares(task.n_classes), MIN_PROBABILITY))
    no_trees = np.empty((0, 2), np.int64), np.empty(0, NODE)
    return BoostedTrees(problem.features, task, baseline, *no_trees)
