"""The predictor `mlp`: the masked MLP, fitted on random subsets of the features."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tafa.core import Array, PredictorFitter, Problem, Rows, TableFacts, setting
from tafa.core.sampling import CHECK_ROWS, Sampler, random_subsets, tempered_problem
from tafa.networks import torch_tools
from tafa.predictors.mlp import MaskedMLP
from tafa.predictors.training import Schedule, shifted, train_network

NAME = "mlp"


@dataclass(frozen=True)
class PredictorSettings(PredictorFitter):
    width: int = setting(128, minimum=1)
    steps: int = setting(6000, minimum=1)
    batch: int = setting(256, minimum=1)
    rate: float = setting(3e-3, exclusiveMinimum=0)
    weight_decay: float = setting(0.05, minimum=0)
    # Most masks have at most this many features, since policies seldom buy more.
    typical_size: int | None = setting(None, minimum=1)

    def fit(self, problem: Problem, rng: np.random.Generator, device: str = "cpu") -> MaskedMLP:
        return fit_mlp(problem, self, rng, device)

    def suits(self, problem: Problem) -> bool:
        return len(problem.train) >= 100

    def for_table(self, table: TableFacts) -> dict[str, Any]:
        rows = len(table.problem.train)
        steps = int(np.clip(1.5 * rows, 500, 6000))
        if rows < 1000:
            return {"steps": steps, "width": 64, "batch": 128, "rate": 1e-2, "weight_decay": 0.3}
        return {"steps": steps, "rate": 6e-3, "weight_decay": 0.1, "typical_size": 40}


@torch_tools.isolated()
def fit_mlp(
    problem: Problem, settings: PredictorSettings, rng: np.random.Generator, device: str = "cpu"
) -> MaskedMLP:
    (problem, shift), n_features = tempered_problem(problem), len(problem.features)
    typical = min(settings.typical_size or n_features, n_features)

    def randomly_masked(rows: Rows) -> Sampler:
        def draw(rng: np.random.Generator, count: int) -> tuple[Rows, Array]:
            largest = np.where(rng.random(count) < 0.85, typical, n_features)
            masks = random_subsets(rng.integers(largest + 1), n_features, rng)
            return rows.batch(count, rng), masks

        return draw

    torch_tools.seed_torch(rng)
    sizes = [problem.features.n_inputs, settings.width, settings.width, problem.task.n_outputs]
    network = torch_tools.to_network(torch_tools.mlp(sizes))
    start = MaskedMLP(problem.features, problem.task, network)
    held_out = randomly_masked(problem.valid)(rng, CHECK_ROWS)
    schedule = Schedule(settings.steps, settings.rate, settings.batch, settings.weight_decay)
    train = randomly_masked(problem.train)
    return shifted(train_network(start, train, held_out, schedule, rng, device), shift)


PREDICTOR = PredictorSettings
