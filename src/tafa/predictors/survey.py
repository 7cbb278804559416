"""A first look at a table through a few boosted trees, before anything is sized or trained."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tafa.core import Array, Problem, Rows, Task
from tafa.core.sampling import tempered
from tafa.predictors import boosting
from tafa.runtime.trees import prior

TREES, LEAST_ROUNDS, ROWS = 60, 8, 10_000  # A rough model is enough, and must not hold up the fit.
CLEAREST = 4
# On a wide table, one feature is kept for so many rows, within these bounds.
ROWS_PER_FEATURE, FEWEST_KEPT, MOST_KEPT = 30, 64, 256


class Survey(NamedTuple):
    # The loss with no features over that with all, from 1 to CLEAREST. The clearer a table is, the
    # longer a network can train before it learns noise.
    clarity: float
    merits: Array  # each feature's use to the trees, for its price
    thresholds: list[tuple[int, float]]  # the columns and values that they split at, the best first
    kept: Array  # the features that are worth learning from, ascending


def survey(problem: Problem) -> Survey:
    task, features = problem.task.plain, problem.features
    train, valid = (tempered(rows[:ROWS], task)[0] for rows in (problem.train, problem.valid))
    rounds = max(LEAST_ROUNDS, TREES // boosting.trees_per_round(task))
    options = {"learning_rate": 0.3, "num_leaves": 12, "max_bin": 63}
    booster = boosting.grow(task, train, valid, rounds, **options)
    (with_trees,) = booster.best_score["valid_0"].values()
    blind = prior(replace(problem, task=task, train=train))
    without = valid.mean(blind.losses(valid, np.zeros(len(features), bool)))
    gains = np.add.reduceat(booster.feature_importance("gain"), features.starts[:-1])
    return Survey(
        float(np.clip(without / (with_trees + 1e-9), 1, CLEAREST)),
        gains / (problem.prices.alone + 1e-9),
        boosting.thresholds_by_gain(booster),
        _screened(problem, train, gains),
    )


def _screened(problem: Problem, rows: Rows, gains: Array) -> Array:
    """Rank the features by trees and by correlation, with and without regard to price.

    Trees see thresholds and interactions, and correlation sees many weak effects. Each feature
    keeps its best rank.
    """
    count = int(np.clip(problem.train.evidence // ROWS_PER_FEATURE, FEWEST_KEPT, MOST_KEPT))
    if len(gains) <= count:
        return np.arange(len(gains))
    shares = _explained_shares(problem.task, rows)
    scores = [gains, np.maximum.reduceat(shares, problem.features.starts[:-1])]
    scores += [each / (problem.prices.alone + 1e-9) for each in scores]
    ranks = [np.where(each > 0, (-each).argsort().argsort(), len(each)) for each in scores]
    return np.sort(np.min(ranks, axis=0).argsort(kind="stable")[:count])


def _explained_shares(task: Task, rows: Rows) -> Array:
    """Return each column's squared correlation with the target, or with its best class."""
    y = rows.y[None] if task.is_regression else np.eye(task.n_classes)[rows.y].T
    x, y = (each - rows.mean(each)[:, None] for each in (np.nan_to_num(rows.x).T, y))
    x, y = (each / (np.sqrt(rows.mean(each**2))[:, None] + 1e-9) for each in (x, y))
    return np.square(y * (1 if rows.weights is None else rows.weights) @ x.T / len(rows)).max(
        axis=0
    )
