"""For the methods that pick a set of features of each size: validation rows say which size."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from tafa.core import Agent, Array, Method, Predictor, Prices, Setup, setting
from tafa.core.sampling import CHECK_ROWS, over_subsets
from tafa.predictors.tuning import Tuner
from tafa.templates.fixed import FixedSet

Options = list[dict[str, Any]]  # each an agent, its loss on validation rows, and its cost


@dataclass(frozen=True)
class FixedSetsMethod(Method):
    sizes: tuple[int, ...] = setting((*range(1, 11), 15, 20), minimum=1, minItems=1)
    tuning_steps: int = setting(500, minimum=0)  # of the predictor, for each set

    fit_only_settings = ()
    buys_fixed_set = True

    @abstractmethod
    def select(self, setup: Setup, sizes: list[int]) -> list[Array]:
        """For each size, that many features, the most wanted first."""

    def prepare(self, setup: Setup) -> Options:
        problem, options = setup.problem, []
        sizes = sorted({min(size, len(problem.features)) for size in self.sizes})
        orders = (affordable(order, problem.prices) for order in self.select(setup, sizes))
        for members in {frozenset(order): order for order in [[], *orders]}.values():
            mask = np.isin(np.arange(len(problem.features)), members)
            predictor = self.tuned_to(setup, mask)
            agent = Agent(FixedSet(np.array(members, np.int64)), predictor)
            loss = float(problem.valid.mean(predictor.losses(problem.valid, mask)))
            options.append({"agent": agent, "loss": loss, "cost": float(problem.prices.cost(mask))})
        return options

    def under_cap(self, setup: Setup, shared: Options) -> Options:
        """At unequal prices, a new selection may find cheaper features to fill the cap with."""
        prices = setup.problem.prices
        if not prices.is_unit:
            return self.prepare(setup)
        return [option for option in shared if option["cost"] <= prices.limit]

    def fit(self, setup: Setup, shared: Options, lam: float) -> Agent:
        return min(shared, key=lambda option: option["loss"] + lam * option["cost"])["agent"]

    def tuned_to(self, setup: Setup, mask: Array) -> Predictor:
        """The common predictor, trained further on this one set."""
        tuner = Tuner(setup, setup.predictor)
        rng = setup.rng("tuning", np.flatnonzero(mask).tolist())
        train, held_out = over_subsets(tuner.train, mask[None]), (tuner.valid[:CHECK_ROWS], mask)
        return tuner.tuned(train, held_out, self.tuning_steps, rng, thorough=True)


def affordable(order: Array, prices: Prices) -> list[int]:
    """The features in turn, less each one that no longer fits under the cap."""
    kept: list[int] = []
    for feature in order.tolist():
        if prices.cost(np.isin(np.arange(len(prices.price)), [*kept, feature])) <= prices.limit:
            kept.append(feature)
    return kept
