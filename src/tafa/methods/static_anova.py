"""The TAFA authors' static baseline: the top features by ANOVA F, then boosted trees."""

import warnings
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from tafa.core import Agent, Array, Method, Problem, Setup, setting
from tafa.predictors.boosted import fit_boosted
from tafa.templates.fixed import FixedSet, prefixes


@dataclass(frozen=True)
class StaticAnova(Method):
    # A model is fitted for each of these numbers of features, and λ picks among them.
    sizes: tuple[int, ...] = (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 17, 20, 25, 32, 40)
    iterations: int = setting(200, minimum=1)
    train_rows: int | None = setting(None, minimum=1)

    def shared_settings(self) -> dict[str, Any]:
        return asdict(self)

    def prepare(self, setup: Setup) -> list[dict[str, Any]]:
        rng = setup.rng("anova")
        problem = replace(setup.problem, train=setup.problem.train.sample(self.train_rows, rng))
        order = np.argsort(-_f_scores(problem), kind="stable")
        subsets = prefixes(order, len(order))
        options = []
        for size in sorted({0, *np.minimum(self.sizes, len(order))}):
            cost = problem.prices.cost(subsets[size])
            if cost <= problem.prices.limit:
                model = fit_boosted(
                    problem, subsets[size], self.iterations, int(rng.integers(2**31))
                )
                loss = model.losses(problem.valid, subsets[size]).mean()
                agent = Agent(FixedSet(order[:size]), model)
                options.append({"agent": agent, "loss": loss, "cost": cost})
        return options

    def fit(self, setup: Setup, shared: list[dict[str, Any]], lam: float) -> Agent:
        return min(shared, key=lambda option: option["loss"] + lam * option["cost"])["agent"]


def _f_scores(problem: Problem) -> Array:
    """A feature scores as its best column. Empty values count as 0, a standardised mean."""
    from sklearn.feature_selection import f_classif, f_regression

    test = f_regression if problem.task.is_regression else f_classif
    with warnings.catch_warnings(action="ignore"):  # about constant columns, which score 0
        scores, _ = test(np.nan_to_num(problem.train.x).astype(float), problem.train.y)
    return np.maximum.reduceat(np.nan_to_num(scores), problem.features.starts[:-1])


METHOD = StaticAnova
