"""The same features for every case, ranked by their use to boosted trees, which then answer.

It is the strongest simple rival on tables with sharp thresholds.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tafa.core import Agent, Array, Look, Method, Problem, Setup, setting
from tafa.core.sampling import tempered_problem
from tafa.predictors import boosting
from tafa.runtime.trees import BoostedTrees, prior
from tafa.templates.fixed import FixedSet

ENTRY_FEE = 0.0002  # in loss, for a feature of the mean price
FEW, NEEDLESS = 5, 0.003  # of the first few features, those that save less loss are tried without


@dataclass(frozen=True)
class StaticBoosted(Method):
    # A model is fitted for each of these numbers of features, and λ picks among them.
    sizes: tuple[int, ...] = setting((1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64), minimum=1)
    rate: float = setting(0.1, exclusiveMinimum=0)
    rounds: int = setting(500, minimum=1)  # at most; validation rows stop it sooner

    look = Look("#44AA99", "2", place=12)
    quick_settings = {}
    fit_only_settings = ()
    buys_fixed_set = True

    def prepare(self, setup: Setup) -> list[dict[str, Any]]:
        problem, order = setup.problem, self._ranking(setup.problem)
        options: dict[tuple[int, ...], dict[str, Any]] = {}

        def loss_of(chosen: Array) -> float:
            subset = np.isin(np.arange(len(problem.features)), chosen)
            if (key := tuple(chosen)) not in options:
                trees = self._trees(problem, subset) if len(chosen) else prior(problem)
                options[key] = {
                    "agent": Agent(FixedSet(chosen), trees),
                    "loss": problem.valid.mean(trees.losses(problem.valid, subset)),
                    "cost": problem.prices.cost(subset),
                }
            return options[key]["loss"]

        for size in (0, *self.sizes):
            loss_of(order[:size])
        # Trees start with coarse summaries, which their later features often make needless.
        kept = order[:FEW]
        for feature in kept if min(self.sizes, default=0) < FEW else ():
            if loss_of(kept[kept != feature]) < loss_of(kept) + NEEDLESS:
                kept = kept[kept != feature]
        return [each for each in options.values() if each["cost"] <= problem.prices.limit]

    def fit(self, setup: Setup, shared: list[dict[str, Any]], lam: float) -> Agent:
        return min(shared, key=lambda option: option["loss"] + lam * option["cost"])["agent"]

    def _ranking(self, problem: Problem) -> Array:
        """The features that the cap allows, by what they gain the trees for their price."""
        features, prices = problem.features, problem.prices
        # A small fee for each feature that they use makes the trees take the cheaper of two twins.
        fees = ENTRY_FEE * len(problem.train) * prices.alone[features.owner] / prices.typical
        everything = np.ones(len(features), bool)
        booster = self._booster(problem, everything, cegb_penalty_feature_coupled=fees.tolist())
        gains = np.add.reduceat(booster.feature_importance("gain"), features.starts[:-1])
        order = np.argsort(-gains / (prices.alone + 1e-12), kind="stable")
        return order[prices.alone[order] <= prices.limit]

    def _booster(self, problem: Problem, subset: Array, **options: Any) -> Any:
        train, valid = (
            boosting.revealed(problem.features, rows, subset)
            for rows in (problem.train, problem.valid)
        )
        return boosting.grow(
            problem.task, train, valid, self.rounds, learning_rate=self.rate, **options
        )

    def _trees(self, problem: Problem, subset: Array) -> BoostedTrees:
        problem, baseline = tempered_problem(problem)
        trees = boosting.as_trees(self._booster(problem, subset), problem.features, problem.task)
        if problem.task.is_regression:
            variance = problem.valid.mean(trees.losses(problem.valid, subset))
            baseline[1] = np.log(variance + 1e-12)
        return replace(trees, baseline=baseline)


METHOD = StaticBoosted
