"""The same features for every case, chosen by greedy forward selection."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from tafa.core import Agent, Array, Method, Setup, setting
from tafa.predictors.fitting import CHECK_ROWS, over_subsets, tune
from tafa.templates.fixed import FixedSet, prefixes


@dataclass(frozen=True)
class Static(Method):
    max_size: int | None = setting(None, minimum=1)
    search_rows: int | None = setting(6000, minimum=1)  # training rows that rank the features
    tuning_steps: int = setting(3000, minimum=0)

    def shared_settings(self) -> dict[str, Any]:
        return asdict(self)

    def prepare(self, setup: Setup) -> dict[str, Any]:
        problem, rng = setup.problem, setup.rng("static")
        order = self._forward_selection(setup)
        subsets = prefixes(order, len(problem.features))
        held_out = over_subsets(problem.valid, subsets)(rng, CHECK_ROWS)
        train = over_subsets(problem.train, subsets)
        tuned = tune(setup.predictor, train, held_out, self.tuning_steps, rng, setup.device)
        losses = tuned.subset_losses(problem.valid, subsets).mean(axis=1)
        return {"order": order, "predictor": tuned, "losses": losses}

    def fit(self, setup: Setup, shared: dict[str, Any], lam: float) -> Agent:
        cost = setup.problem.prices.cost(prefixes(shared["order"], len(setup.problem.features)))
        size = np.argmin(shared["losses"] + lam * cost)
        return Agent(FixedSet(shared["order"][:size]), shared["predictor"])

    def _forward_selection(self, setup: Setup) -> Array:
        """Add the feature with the largest drop in loss per unit of price, again and again."""
        prices, count = setup.problem.prices, len(setup.problem.features)
        rows = setup.problem.train.sample(self.search_rows, setup.rng("search"))
        chosen, order = np.zeros(count, bool), list[int]()
        loss = setup.predictor.losses(rows, chosen).mean()
        while len(order) < (self.max_size or count):
            offers = prices.next_price(chosen)
            options = np.flatnonzero(~chosen & (prices.cost(chosen) + offers <= prices.limit))
            if not len(options):
                break
            subsets = chosen | np.eye(count, dtype=bool)[options]
            losses = setup.predictor.subset_losses(rows, subsets).mean(axis=1)
            drops = loss - losses
            best = np.argmax(np.where(drops > 0, drops / np.maximum(offers[options], 1e-12), drops))
            chosen, loss = subsets[best], losses[best]
            order.append(options[best])
        return np.array(order, np.int64)


METHOD = Static
