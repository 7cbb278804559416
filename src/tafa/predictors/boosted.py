"""Boosted trees on one fixed set of features, fitted by scikit-learn and kept as plain arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit

from tafa.core import Array, Features, Predictor, Problem, State, Task, storable
from tafa.core.problem import MIN_PROBABILITY
from tafa.learning.kernels import from_raw

LEAF = -1
NODE = np.dtype(
    [("column", "i4"), ("left", "i4"), ("right", "i4"), ("empty_left", "?"), ("value", "f8")],
    align=True,
)


@storable("boosted-trees")
@dataclass(frozen=True, eq=False)
class BoostedTrees(Predictor):
    """A feature that was not bought counts as empty."""

    features: Features
    task: Task
    baseline: Array  # the raw outputs before any tree
    roots: Array  # (trees, 2) each tree's first node, and the output that it adds to
    nodes: Array  # of NODE; `value` is a split's threshold or a leaf's output

    def predict(self, state: State) -> Array:
        x = state.with_blanks()
        return self.task.from_raw(_raw_outputs(x, self.baseline, self.roots, self.nodes))

    def predict_one(self, row: Array, bought: Array) -> Array:
        trees = self.baseline, self.roots, self.nodes
        return _predict_one(row, bought, self.features.starts, self.task.is_regression, *trees)


def fit_boosted(problem: Problem, subset: Array, iterations: int, seed: int) -> BoostedTrees:
    """Stops early on validation rows. With an empty subset it gives the prior."""
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    task, train, valid = problem.task, problem.train, problem.valid
    columns = np.flatnonzero(subset[problem.features.owner] & ~np.isnan(train.x).all(axis=0))
    if task.is_regression:
        baseline = np.array([train.y.mean(), np.log(train.y.var() + 1e-12)], float)
    else:
        shares = np.bincount(train.y, minlength=task.n_classes) / len(train)
        baseline = np.log(np.maximum(shares, MIN_PROBABILITY))
    if not len(columns):
        no_trees = np.empty((0, 2), np.int64), np.empty(0, NODE)
        return BoostedTrees(problem.features, task, baseline, *no_trees)

    kind = HistGradientBoostingRegressor if task.is_regression else HistGradientBoostingClassifier
    model = kind(max_iter=iterations, early_stopping=True, l2_regularization=1, random_state=seed)
    valid = valid if task.is_regression else valid[np.isin(valid.y, train.y)]
    model.fit(train.x[:, columns], train.y, X_val=valid.x[:, columns], y_val=valid.y)
    if task.is_regression:
        outputs = np.array([0])
        baseline[1] = np.log(np.mean((model.predict(valid.x[:, columns]) - valid.y) ** 2) + 1e-12)
    else:
        # Two classes share one logit, that of the second.
        baseline[model.classes_] = 0
        outputs = model.classes_[-model.n_trees_per_iteration_ :]
    baseline[outputs] = model._baseline_prediction.ravel()
    return BoostedTrees(problem.features, task, baseline, *_export(model, columns, outputs))


def _export(model: Any, columns: Array, outputs: Array) -> tuple[Array, Array]:
    """scikit-learn has no public view of these trees, so a test compares the predictions."""
    roots, parts, count = [], [], 0
    for trees in model._predictors:
        for output, tree in zip(outputs, trees, strict=True):
            source, part = tree.nodes, np.zeros(len(tree.nodes), NODE)
            part["column"] = np.where(source["is_leaf"], LEAF, columns[source["feature_idx"]])
            part["left"], part["right"] = source["left"] + count, source["right"] + count
            part["empty_left"] = source["missing_go_to_left"]
            part["value"] = np.where(source["is_leaf"], source["value"], source["num_threshold"])
            roots.append((count, output))
            parts.append(part)
            count += len(part)
    return np.array(roots, np.int64), np.concatenate(parts, dtype=NODE)


@njit(cache=True, nogil=True)
def _raw_outputs(x: Array, baseline: Array, roots: Array, nodes: Array) -> Array:
    raw = np.zeros((len(x), len(baseline))) + baseline
    for tree in range(len(roots)):
        for case in range(len(x)):
            node = nodes[roots[tree, 0]]
            while node["column"] != LEAF:
                value = x[case, node["column"]]
                left = node["empty_left"] if np.isnan(value) else value <= node["value"]
                node = nodes[node["left"] if left else node["right"]]
            raw[case, roots[tree, 1]] += node["value"]
    return raw


@njit(cache=True, nogil=True)
def _predict_one(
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
    return from_raw(_raw_outputs(x, baseline, roots, nodes)[0], is_regression)
