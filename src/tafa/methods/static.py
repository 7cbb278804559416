"""The same features for every case, chosen by greedy forward selection."""

from dataclasses import dataclass
from typing import Any

from tafa.core import Agent, Look, Method, Setup, TableFacts, setting
from tafa.templates.forward import best_prefix, nested_sets, nested_within


@dataclass(frozen=True)
class Static(Method):
    max_size: int | None = setting(None, minimum=1)
    search_rows: int | None = setting(6000, minimum=1)  # training rows that rank the features
    tuning_steps: int = setting(3000, minimum=0)

    look = Look("#000000", "x", place=9)
    quick_settings = {}
    fit_only_settings = ()
    buys_fixed_set = True

    def prepare(self, setup: Setup) -> dict[str, Any]:
        return nested_sets(setup, self.max_size, self.search_rows, self.tuning_steps)

    def under_cap(self, setup: Setup, shared: dict[str, Any]) -> dict[str, Any]:
        return nested_within(shared, setup.problem.prices) or self.prepare(setup)

    def fit(self, setup: Setup, shared: dict[str, Any], lam: float) -> Agent:
        return best_prefix(shared, setup.problem.prices, lam)

    def for_table(self, table: TableFacts) -> dict[str, Any]:
        return {"max_size": 64, "search_rows": 2500, "tuning_steps": 0 if table.is_small else 1500}


METHOD = Static
