"""Cost-efficient gradient boosting (Peter, Diego, Hamprecht and Nadler, 2017), by LightGBM.

A split pays for the rows of its node that have not met its feature before, times a trade-off.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tafa.core import Agent, Array, Look, Method, Problem, Setup, setting
from tafa.core.sampling import tempered_problem
from tafa.methods.cegb.columns import Columns
from tafa.methods.cegb.policy import LazyTrees
from tafa.predictors import boosting
from tafa.runtime.trees import LEAF, BoostedTrees, prior
from tafa.trainers.fixed_sets import affordable


@dataclass(frozen=True)
class Cegb(Method):
    # For a mean price of 1. Each is one fit, and λ picks among them and their numbers of rounds.
    trade_offs: tuple[float, ...] = setting(
        (1e-4, 3e-4, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0), minimum=0, minItems=1
    )
    leaves: int = setting(31, minimum=2)
    rate: float = setting(0.1, exclusiveMinimum=0)
    rounds: int = setting(500, minimum=1)  # at most; validation rows stop it sooner

    look = Look("#882255", "P", place=11)
    quick_settings = {}
    fit_only_settings = ()

    def prepare(self, setup: Setup) -> list[dict[str, Any]]:
        columns = Columns(setup.problem.features, setup.problem.train)
        fitted = [self._fitted(setup.problem, columns, each) for each in self.trade_offs]
        return fitted + self._within_cap(setup.problem, fitted)

    def under_cap(self, setup: Setup, shared: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """The trees know nothing of a cap, so only their scores change."""
        rescored = [each | _scored(each["trees"], setup.problem) for each in shared]
        return rescored + self._within_cap(setup.problem, shared)

    def fit(self, setup: Setup, shared: list[dict[str, Any]], lam: float) -> Agent:
        best = min(shared, key=lambda each: (each["losses"] + lam * each["costs"]).min())
        lazy = best["trees"].first(np.argmin(best["losses"] + lam * best["costs"]))
        return Agent(lazy, lazy)

    def _within_cap(self, problem: Problem, fitted: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """A low cap may not pay for one round, so grow a forest on the best features that fit."""
        if (prices := problem.prices).cap == np.inf:
            return []
        gains = fitted[np.argmin(self.trade_offs)]["gains"] / np.maximum(prices.alone, 1e-12)
        allowed = affordable(np.argsort(-gains, kind="stable"), prices)
        columns = Columns(problem.features, problem.train)
        return [self._fitted(problem, columns, 0, np.isin(columns.owner, allowed))]

    def _fitted(
        self, problem: Problem, columns: Columns, trade_off: float, allowed: Array | bool = True
    ) -> dict[str, Any]:
        lesson, shift = tempered_problem(problem)
        features, task, prices = problem.features, problem.task, problem.prices
        booster = boosting.grow(
            task,
            columns.of(lesson.train),
            columns.of(lesson.valid),
            self.rounds,
            categories=columns.categories,
            num_leaves=self.leaves,
            learning_rate=self.rate,
            feature_contri=(np.ones(len(columns.owner)) * allowed).tolist(),
            cegb_tradeoff=trade_off / prices.typical,
            # LightGBM knows no panels, so it is told the price of each feature bought alone.
            cegb_penalty_feature_lazy=prices.alone[columns.owner].tolist(),
        )
        trees = boosting.as_trees(booster, features, task, columns.splits_of)
        trees = _from_prior(trees, lesson)
        trees = replace(trees, baseline=trees.baseline + shift)
        lazy = LazyTrees(features, task, trees, boosting.trees_per_round(task))
        gains = np.bincount(columns.owner, booster.feature_importance("gain"))
        return _scored(lazy, problem) | {"gains": gains}


def _scored(trees: LazyTrees, problem: Problem) -> dict[str, Any]:
    """With the validation rows' mean loss and cost after 0, 1, 2, ... rounds."""
    losses, costs = trees.by_round(problem.valid, problem.prices)
    return {"trees": trees, "losses": losses, "costs": costs}


def _from_prior(trees: BoostedTrees, problem: Problem) -> BoostedTrees:
    """LightGBM keeps the prior in its first round's leaves, but a case may not get that far."""
    baseline, nodes, start = prior(problem).baseline, trees.nodes.copy(), 0
    if problem.task.n_classes == 2:
        baseline -= baseline[0]
    for root, output in trees.roots[: boosting.trees_per_round(problem.task)]:
        tree, start = nodes[start : root + 1], root + 1
        tree["value"][tree["column"] == LEAF] -= baseline[output]
    return replace(trees, baseline=baseline, nodes=nodes)


METHOD = Cegb
