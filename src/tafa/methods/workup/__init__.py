"""The workup: tests ordered in rounds, each round chosen in the light of those before.

It is this project's own method. docs/methods.md explains it.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tafa.core import Agent, Look, Method, Setup, TableFacts, setting
from tafa.methods.workup.gains import GainNetwork
from tafa.methods.workup.learning import Schedule, learn
from tafa.methods.workup.search import best_policy


@dataclass(frozen=True)
class Workup(Method):
    horizon: int = setting(30, minimum=1)  # purchases with a price in a case, at most
    width: int = setting(96, minimum=1)
    steps: int = setting(3000, minimum=1)
    tuning_steps: int = setting(2000, minimum=0)  # of the predictor
    search_rows: int = setting(4000, minimum=1)  # on which a first round is played out
    passes: int = setting(12, minimum=0)  # changes to the first round, at most

    supports = Method.supports | {"rounds"}
    look = Look("#AA4499", "h", place=5)
    fit_only_settings = "search_rows", "passes"
    quick_settings = {"search_rows": 1000, "passes": 0}
    is_slow_per_lam = True

    def prepare(self, setup: Setup) -> GainNetwork:
        prices = setup.problem.prices
        horizon = min(self.horizon + int((prices.alone == 0).sum()), len(prices.price))
        return learn(setup, Schedule(horizon, self.width, self.steps, self.tuning_steps))

    def fit(self, setup: Setup, shared: GainNetwork, lam: float) -> Agent:
        return Agent(
            best_policy(setup, shared, lam, self.search_rows, self.passes), shared.predictor
        )

    def for_table(self, table: TableFacts) -> dict[str, Any]:
        steps = int(np.clip(30 * table.rows**0.5, 400, 4000))
        return {"steps": steps, "tuning_steps": int(6 * table.effort)}


METHOD = Workup
