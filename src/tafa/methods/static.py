"""The same features for every case, chosen by greedy forward selection."""

from dataclasses import asdict, dataclass
from typing import Any

from tafa.core import Agent, Method, Setup, setting
from tafa.templates.forward import best_prefix, nested_sets


@dataclass(frozen=True)
class Static(Method):
    max_size: int | None = setting(None, minimum=1)
    search_rows: int | None = setting(6000, minimum=1)  # training rows that rank the features
    tuning_steps: int = setting(3000, minimum=0)

    def shared_settings(self) -> dict[str, Any]:
        return asdict(self)

    def prepare(self, setup: Setup) -> dict[str, Any]:
        return nested_sets(setup, self.max_size, self.search_rows, self.tuning_steps)

    def fit(self, setup: Setup, shared: dict[str, Any], lam: float) -> Agent:
        return best_prefix(shared, setup.problem.prices, lam)


METHOD = Static
