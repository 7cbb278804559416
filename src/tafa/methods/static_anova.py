"""The TAFA authors' static baseline: the top features by ANOVA F, then boosted trees."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tafa.core import Agent, Array, Look, Method, Problem, Setup, setting
from tafa.core.sampling import tempered_problem
from tafa.runtime.trees import LEAF, NODE, BoostedTrees, prior
from tafa.templates.fixed import FixedSet, prefixes


@dataclass(frozen=True)
class StaticAnova(Method):
    # A model is fitted for each of these numbers of features, and λ picks among them.
    sizes: tuple[int, ...] = setting((*range(1, 11), 12, 14, 17, 20, 25, 32, 40), minimum=0)
    iterations: int = setting(200, minimum=1)
    train_rows: int | None = setting(None, minimum=1)

    look = Look("#999999", "+", place=10)
    quick_settings = {}
    fit_only_settings = ()
    buys_fixed_set = True

    def prepare(self, setup: Setup) -> list[dict[str, Any]]:
        rng = setup.rng("anova")
        problem = replace(setup.problem, train=setup.problem.train.sample(self.train_rows, rng))
        order = np.argsort(-_f_scores(problem), kind="stable")
        subsets = prefixes(order, len(order))
        options = []
        for size in sorted({0, *np.minimum(self.sizes, len(order))}):
            cost = problem.prices.cost(subsets[size])
            if cost <= problem.prices.limit:
                model = fit_trees(problem, subsets[size], self.iterations, int(rng.integers(2**31)))
                loss = problem.valid.mean(model.losses(problem.valid, subsets[size]))
                agent = Agent(FixedSet(order[:size]), model)
                options.append({"agent": agent, "loss": loss, "cost": cost})
        return options

    def under_cap(self, setup: Setup, shared: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return [option for option in shared if option["cost"] <= setup.problem.prices.limit]

    def fit(self, setup: Setup, shared: list[dict[str, Any]], lam: float) -> Agent:
        return min(shared, key=lambda option: option["loss"] + lam * option["cost"])["agent"]


def _f_scores(problem: Problem) -> Array:
    """A feature scores as its best column. Empty values count as 0, a standardised mean."""
    from sklearn.feature_selection import f_classif, f_regression

    rows, test = problem.train, f_regression if problem.task.is_regression else f_classif
    x = np.nan_to_num(rows.x).astype(float)
    with warnings.catch_warnings(action="ignore"):  # about constant columns, which score 0
        scores = test(x, rows.y)[0] if rows.weights is None else _explained(x, problem)
    return np.maximum.reduceat(np.nan_to_num(scores), problem.features.starts[:-1])


def _explained(x: Array, problem: Problem) -> Array:
    """Return the share of each column's weighted variance that the target explains.

    It ranks columns as F does, for which scikit-learn takes no weights.
    """
    rows, task = problem.train, problem.task
    y = rows.y if task.is_regression else np.eye(task.n_classes)[rows.y]
    roots = np.sqrt(rows.counts)[:, None]
    x, y = roots * (x - rows.mean(x.T)), roots * np.column_stack([np.ones(len(y)), y])
    fitted = y @ np.linalg.lstsq(y, x, rcond=None)[0]
    return np.square(fitted).sum(axis=0) / (np.square(x).sum(axis=0) + 1e-12)


def fit_trees(problem: Problem, subset: Array, iterations: int, seed: int) -> BoostedTrees:
    """scikit-learn's boosted trees on one set of features, stopped early on validation rows."""
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    is_recorded = ~np.isnan(problem.train.x).all(axis=0)
    if not len(columns := np.flatnonzero(subset[problem.features.owner] & is_recorded)):
        return prior(problem)
    problem, shift = tempered_problem(problem)
    task, train, valid = problem.task, problem.train, problem.valid
    baseline = prior(problem).baseline
    kind = HistGradientBoostingRegressor if task.is_regression else HistGradientBoostingClassifier
    model = kind(max_iter=iterations, early_stopping=True, l2_regularization=1, random_state=seed)
    valid = valid if task.is_regression else valid[np.isin(valid.y, train.y)]
    counts, held = (None if x.weights is None else x.counts for x in (train, valid))
    x = valid.x[:, columns]
    model.fit(train.x[:, columns], train.y, counts, X_val=x, y_val=valid.y, sample_weight_val=held)
    if task.is_regression:
        outputs = np.array([0])
        baseline[1] = np.log(valid.mean((model.predict(x) - valid.y) ** 2) + 1e-12)
    else:
        # Two classes share one logit, that of the second.
        baseline[model.classes_] = 0
        outputs = model.classes_[-model.n_trees_per_iteration_ :]
    baseline[outputs] = model._baseline_prediction.ravel()
    return BoostedTrees(problem.features, task, baseline + shift, *_export(model, columns, outputs))


def _export(model: Any, columns: Array, outputs: Array) -> tuple[Array, Array]:
    """scikit-learn has no public view of these trees. tests/test_workarounds.py guards this."""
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


METHOD = StaticAnova
