"""The predictor `boosted`: trees grown on copies of the rows with random features hidden."""

from dataclasses import dataclass, replace

import numpy as np

from tafa.core import PredictorFitter, Problem, Rows, setting
from tafa.core.sampling import random_subsets, tempered_problem
from tafa.predictors import boosting
from tafa.runtime.trees import BoostedTrees

NAME = "boosted"
VARIANCE_ROUNDS = 40


@dataclass(frozen=True)
class BoostedFitter(PredictorFitter):
    copies: int = setting(20, minimum=1)  # of each row, at most
    enough_rows: int = setting(30_000, minimum=1)  # fewer copies are made of a larger table
    leaves: int = setting(31, minimum=2)
    rate: float = setting(0.15, exclusiveMinimum=0)
    rounds: int = setting(200, minimum=1)  # at most; validation rows stop it sooner

    def fit(self, problem: Problem, rng: np.random.Generator, device: str = "cpu") -> BoostedTrees:
        problem, shift = tempered_problem(problem)
        features, task, count = problem.features, problem.task, len(problem.features)

        def masked(rows: Rows) -> Rows:
            size = max(len(rows), min(self.copies * len(rows), self.enough_rows))
            masks = random_subsets(rng.integers(count + 1, size=size), count, rng)
            return boosting.revealed(features, rows[np.resize(np.arange(len(rows)), size)], masks)

        train, valid = masked(problem.train), masked(problem.valid)
        options = {"num_leaves": self.leaves, "learning_rate": self.rate}
        booster = boosting.grow(task, train, valid, self.rounds, **options)
        trees = replace(boosting.as_trees(booster, features, task), baseline=shift)
        return _with_variance(trees, valid) if task.is_regression else trees


def _with_variance(means: BoostedTrees, held_out: Rows) -> BoostedTrees:
    """Further trees, whose sum is the log of the squared error to expect."""
    features, task = means.features, means.task
    errors = means.losses(held_out, np.ones(len(features), bool)) + 1e-6
    options = {"objective": "gamma", "num_leaves": 8, "learning_rate": 0.15}
    booster = boosting.grow(task, replace(held_out, y=errors), None, VARIANCE_ROUNDS, **options)
    extra = boosting.as_trees(booster, features, task)
    for side in ("left", "right"):
        extra.nodes[side] += len(means.nodes)
    roots = np.vstack([means.roots, extra.roots + np.array([len(means.nodes), 1])])
    return replace(
        means,
        roots=roots,
        nodes=np.concatenate([means.nodes, extra.nodes], dtype=means.nodes.dtype),
    )


PREDICTOR = BoostedFitter
