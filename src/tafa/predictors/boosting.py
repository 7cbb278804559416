"""Grows trees with LightGBM, and turns them into the arrays of `BoostedTrees`."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tafa.core import Array, Features, Rows, TafaError, Task
from tafa.runtime.trees import LEAF, NODE, BoostedTrees

PATIENCE = 12  # rounds without a better loss on held-out rows, before boosting stops


class Split(NamedTuple):
    """A test of one encoded column: is it at most the threshold?"""

    column: int
    threshold: float
    empty_left: bool


def import_lightgbm() -> Any:
    """Its wheel for macOS does not bring the OpenMP library that it links to."""
    try:
        import lightgbm
    except OSError as error:
        raise TafaError(
            f"LightGBM cannot be loaded ({error}). It needs the OpenMP library: on macOS run "
            "`brew install libomp`, and on Debian or Ubuntu `apt install libgomp1`",
            code="missing_package",
            package="libomp",
        ) from error
    return lightgbm


def grow(task: Task, train: Rows, held_out: Rows | None, rounds: int, **options: Any) -> Any:
    """A LightGBM booster. With `held_out` it keeps the number of rounds that is best on them."""
    lightgbm = import_lightgbm()
    objective: dict[str, Any] = {"objective": "binary" if task.n_classes else "l2"}
    if task.n_classes > 2:
        objective = {"objective": "multiclass", "num_class": task.n_classes}
    size = round(train.counts.sum())
    usual = {
        "lambda_l2": 1,
        "min_data_in_leaf": int(np.clip(size // 40, 2, 20)),
        "min_data_in_bin": 1 if len(train) < 1000 else 3,
        # Grouping the levels of a category takes 100 rows a side, so few rows would never split it.
        "max_cat_to_onehot": 64 if len(train) < 1000 else 4,
        "early_stopping": PATIENCE if held_out else 0,
        "num_threads": 1,
        "force_col_wise": True,  # or it would time two ways and take the faster
        "verbose": -1,
    }
    categories = options.pop("categories", [])
    data, options = [], objective | usual | options
    for rows in filter(None, (train, held_out)):
        weight = None if rows.weights is None else rows.weights / rows.weights.mean()
        data.append(lightgbm.Dataset(rows.x, rows.y, weight=weight, categorical_feature=categories))
    if train.weights is not None:
        options["lambda_l2"] *= len(train) / size
        # LightGBM tells a leaf's rows by its share of the weight, so a heavy row passes for many.
        options["min_data_in_leaf"] = round(options["min_data_in_leaf"] * len(train) / size)
    return lightgbm.train(options, data[0], rounds, data[1:])


def numeric_split(node: dict[str, Any]) -> list[Split]:
    # In a column that had no blanks in training, LightGBM takes a blank for 0.
    threshold, saw_blanks = node["threshold"], node["missing_type"] == "NaN"
    empty_left = node["default_left"] if saw_blanks else threshold >= 0
    return [Split(node["split_feature"], threshold, empty_left)]


def as_trees(
    booster: Any,
    features: Features,
    task: Task,
    splits_of: Callable[[dict[str, Any]], list[Split]] = numeric_split,
) -> BoostedTrees:
    """From the booster's public dump. A regression gets a variance of 1.

    A row goes left at a node of the dump if it passes all of `splits_of(node)`. A split on a set of
    levels becomes several, and their sides change places.
    """
    dump, nodes = booster.dump_model(), list[tuple[Any, ...]]()

    def add(node: dict[str, Any]) -> int:
        if "leaf_value" in node:
            nodes.append((LEAF, 0, 0, False, node["leaf_value"]))
            return len(nodes) - 1
        left, right = add(node["left_child"]), add(node["right_child"])
        if node["decision_type"] == "==":
            left, right = right, left
        for split in splits_of(node):
            nodes.append((split.column, left, right, split.empty_left, split.threshold))
            left = len(nodes) - 1
        return left

    # Two classes share one logit, that of the second.
    first, outputs = int(task.n_classes == 2), dump["num_tree_per_iteration"]
    roots = [
        (add(tree["tree_structure"]), first + tree["tree_index"] % outputs)
        for tree in dump["tree_info"]
    ]
    arrays = np.array(roots, np.int64).reshape(-1, 2), np.array(nodes, NODE)
    return BoostedTrees(features, task, np.zeros(task.n_outputs), *arrays)


def thresholds_by_gain(booster: Any) -> list[tuple[int, float]]:
    """Each column and threshold that the trees split on, the most useful first."""
    gains: dict[tuple[int, float], float] = {}
    waiting = [tree["tree_structure"] for tree in booster.dump_model()["tree_info"]]
    while waiting:
        if "threshold" in (node := waiting.pop()):
            key = node["split_feature"], node["threshold"]
            gains[key] = gains.get(key, 0) + node["split_gain"]
            waiting += node["left_child"], node["right_child"]
    return sorted(gains, key=gains.__getitem__, reverse=True)


def trees_per_round(task: Task) -> int:
    return task.n_classes if task.n_classes > 2 else 1


def revealed(features: Features, rows: Rows, bought: Array) -> Rows:
    """The rows as trees see them: what was not bought is empty."""
    return replace(rows, x=np.where(bought[..., features.owner], rows.x, np.float32(np.nan)))
