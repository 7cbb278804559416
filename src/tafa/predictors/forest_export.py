"""Turns the tree models of scikit-learn and LightGBM into a `Forest`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tafa.core import Array
from tafa.predictors.forests import Forest
from tafa.runtime.trees import LEAF, NODE

CHECK_ROWS, TOLERANCE = 500, 1e-5


class Tree(NamedTuple):
    """Each field has an entry for each node, and the root is the first."""

    is_leaf: Array
    column: Array
    threshold: Array
    left: Array
    right: Array
    values: Array  # (nodes, outputs)


def exported(model: Any, x: Array) -> Forest | None:
    """None if it is not such a model, or has an option under which the copy would differ on `x`."""
    x, classes = x[:CHECK_ROWS], getattr(model, "classes_", np.zeros(1, np.int64))
    if not (trees := list(_trees(model, len(classes)))):
        return None
    is_classifier = hasattr(model, "classes_")
    expected = model.predict_proba(x) if is_classifier else model.predict(x)[:, None]
    forest, kind = _joined(trees, np.asarray(classes)), type(model).__name__
    if kind == "AdaBoostRegressor":
        forest = replace(forest, link="median", weights=model.estimator_weights_[: len(trees)])
    elif "Boost" in kind or "LGBM" in kind:
        # The start of boosting is what the trees leave unexplained, for a case that is not certain.
        case = expected.min(axis=1).argmax()
        raw = np.log(expected[case] + 1e-300) if is_classifier else expected[case]
        baseline, link = (
            raw - forest.predict(x[case, None])[0],
            "softmax" if is_classifier else "sum",
        )
        forest = replace(forest, baseline=baseline, link=link)
    return forest if np.allclose(forest.predict(x), expected, atol=TOLERANCE) else None


def _trees(model: Any, outputs: int) -> Iterator[Tree]:
    from sklearn import ensemble

    if hasattr(model, "booster_"):
        dump = model.booster_.dump_model()
        scale = (
            1 / len(dump["tree_info"]) * dump["num_tree_per_iteration"]
            if dump["average_output"]
            else 1
        )
        for each in dump["tree_info"]:
            output = each["tree_index"] % dump["num_tree_per_iteration"]
            yield _to_output(_of_lightgbm(each["tree_structure"]), output, outputs, scale)
    elif isinstance(
        model, ensemble.HistGradientBoostingClassifier | ensemble.HistGradientBoostingRegressor
    ):
        # scikit-learn has no public view of these trees. tests/test_workarounds.py guards this.
        for trees in getattr(model, "_predictors", ()):
            for output, tree in enumerate(trees):
                keys = "is_leaf", "feature_idx", "num_threshold", "left", "right"
                found = Tree(
                    *(tree.nodes[key] for key in keys), values=tree.nodes["value"][:, None]
                )  # type: ignore[misc]
                yield _to_output(found, output, outputs, 1)
    elif isinstance(
        model, ensemble.GradientBoostingClassifier | ensemble.GradientBoostingRegressor
    ):
        scale = model.learning_rate * (2 if model.loss == "exponential" else 1)
        for (_, output), tree in np.ndenumerate(model.estimators_):
            yield _to_output(_of_scikit(tree), output, outputs, scale)
    else:
        yield from _members(model, outputs)


def _members(model: Any, outputs: int) -> Iterator[Tree]:
    """Of a model whose trees each give a whole answer."""
    members = list(getattr(model, "estimators_", [model]))
    if not all(hasattr(each, "tree_") and each.tree_.value.shape[2] == outputs for each in members):
        return
    columns = getattr(model, "estimators_features_", None)  # where each tree saw only some
    for number, tree in enumerate(map(_of_scikit, members)):
        if columns:
            tree = tree._replace(column=columns[number][tree.column.clip(0)])
        if not hasattr(model, "estimator_weights_"):
            tree = tree._replace(values=tree.values / len(members))
        elif outputs > 1:  # AdaBoost's trees vote
            weight = model.estimator_weights_[number] / model.estimator_weights_.sum()
            votes = np.eye(outputs)[tree.values.argmax(axis=1)]
            tree = tree._replace(values=votes * weight * outputs / (outputs - 1) ** 2)
        yield tree


def _of_scikit(member: Any) -> Tree:
    tree = member.tree_
    sides = tree.children_left, tree.children_right
    return Tree(sides[0] < 0, tree.feature, tree.threshold, sides[0], sides[1], tree.value[:, 0])


def _of_lightgbm(root: dict[str, Any]) -> Tree:
    nodes, rows = [root], []
    for node in nodes:
        is_leaf = "leaf_value" in node
        # A split on a set of levels gets NaN, and then fails the check.
        threshold = node["threshold"] if node.get("decision_type") == "<=" else np.nan
        place = node.get("split_feature", 0), threshold, len(nodes), len(nodes) + 1
        rows.append((is_leaf, *place, [node.get("leaf_value", 0.0)]))
        nodes += [] if is_leaf else [node["left_child"], node["right_child"]]
    return Tree(*map(np.array, zip(*rows, strict=True)))


def _to_output(tree: Tree, output: int, outputs: int, scale: float) -> Tree:
    """Two classes share one logit, that of the second."""
    return tree._replace(values=scale * tree.values * np.eye(outputs)[output + (outputs == 2)])


def _joined(trees: list[Tree], classes: Array) -> Forest:
    sizes = [len(tree.is_leaf) for tree in trees]
    whole, roots = Tree(*map(np.concatenate, zip(*trees, strict=True))), np.cumsum([0, *sizes[:-1]])
    nodes, is_leaf, offsets = (
        np.zeros(sum(sizes), NODE),
        whole.is_leaf.astype(bool),
        roots.repeat(sizes),
    )
    nodes["column"], nodes["value"] = np.where(is_leaf, LEAF, whole.column), whole.threshold
    nodes["left"] = np.where(is_leaf, is_leaf.cumsum() - 1, whole.left + offsets)
    nodes["right"] = whole.right + offsets
    return Forest(roots, nodes, whole.values[is_leaf], np.zeros(len(classes)), "sum", classes)
