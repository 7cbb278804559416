"""The predictor `binned`: a small network with thresholds that trees propose, quick to fit."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tafa.core import Array, PredictorFitter, Problem, Rows, TableFacts, setting
from tafa.core.sampling import Sampler, tempered_problem
from tafa.networks.descent import new_network
from tafa.predictors import boosting
from tafa.predictors.binned import CHECK_ROWS, HALF_WIDTH, BinnedMLP
from tafa.predictors.training import shifted

NAME = "binned"
PROPOSING_TREES, PROPOSING_ROWS = 40, 10_000


@dataclass(frozen=True)
class BinnedFitter(PredictorFitter):
    thresholds: int = setting(32, minimum=0)  # in all; with 0 it is a plain masked MLP
    width: int = setting(64, minimum=1)
    steps: int = setting(1500, minimum=1)
    batch: int = setting(256, minimum=1)
    rate: float = setting(0.01, exclusiveMinimum=0)
    weight_decay: float = setting(0.2, minimum=0)

    def fit(self, problem: Problem, rng: np.random.Generator, device: str = "cpu") -> BinnedMLP:
        problem, shift = tempered_problem(problem)
        features, task = problem.features, problem.task
        ramps = _thresholds(problem, self.thresholds) if self.thresholds else []
        inputs = [(column, np.nan) for column in range(len(features.owner))] + ramps
        source, centre = map(np.array, zip(*sorted(inputs, key=lambda x: x[0]), strict=True))
        sizes = [features.n_inputs + len(ramps), self.width, self.width, task.n_outputs]
        training = self.batch, self.rate, self.weight_decay
        start = BinnedMLP(features, task, new_network(sizes, rng), source, centre, *training)

        def randomly_masked(rows: Rows) -> Sampler:
            def draw(rng: np.random.Generator, size: int) -> tuple[Rows, Array]:
                shares = rng.random((size, 1), np.float32)
                return rows.batch(size, rng), rng.random((size, len(features)), np.float32) < shares

            return draw

        held_out = randomly_masked(problem.valid)(rng, min(CHECK_ROWS, 3 * len(problem.valid)))
        train = randomly_masked(problem.train)
        return shifted(start.trained(train, held_out, self.steps, self.rate, rng), shift)

    def for_table(self, table: TableFacts) -> dict[str, Any]:
        rows = table.rows
        if table.is_small:
            sizes = {"thresholds": max(4, rows // 50), "width": 48, "batch": 64}
            return sizes | {
                "steps": int(max(300, rows / 2) * table.clarity**0.5),
                "weight_decay": 1.0,
            }
        return {
            "thresholds": min(rows // 120, 64),
            "width": 64 if rows < 10_000 else 128,
            "steps": int(8 * table.effort),
            "weight_decay": float(np.clip(2000 / rows / table.clarity, 0.03, 1)),
        }


def _thresholds(problem: Problem, count: int) -> list[tuple[int, float]]:
    """The most useful splits of a few trees, each a column and a value, and none near another."""
    task, rows = problem.task, problem.train[:PROPOSING_ROWS]
    rounds = max(3, min(PROPOSING_TREES, 2 * count) // boosting.trees_per_round(task))
    booster = boosting.grow(task, rows, None, rounds, num_leaves=12, learning_rate=0.2)
    chosen: list[tuple[int, float]] = []
    for column, threshold in boosting.thresholds_by_gain(booster):
        values = rows.x[:, column]
        # A column of two values needs no ramp, and one past its end only tells blanks apart.
        is_inside = threshold < float(np.nanmax(values)) and len(np.unique(values)) > 3
        is_new = all(c != column or abs(t - threshold) > HALF_WIDTH for c, t in chosen)
        if is_inside and is_new:
            chosen.append((column, threshold))
        if len(chosen) == count:
            break
    return chosen


PREDICTOR = BinnedFitter
