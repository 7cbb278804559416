"""Training the masked MLP on random subsets, and tuning it to the subsets that a policy visits."""

import logging
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tafa.core import Array, Predictor, Problem, Rows, State, TafaError, setting
from tafa.learning import torch_tools
from tafa.learning.torch_tools import tensor
from tafa.predictors.mlp import MaskedMLP

log = logging.getLogger(__name__)

# Draws a batch: some rows, and the mask of each.
Sampler = Callable[[np.random.Generator, int], tuple[Rows, Array]]

CHECKS = 20  # validation checks in a run
PATIENCE = 8  # checks without a better loss, before it stops
CHECK_ROWS = 8000
TUNING_RATE = 1e-3


@dataclass(frozen=True)
class PredictorSettings:
    kind: str = setting("mlp", enum=["mlp", "gaussian", "cube-bayes"])
    width: int = setting(128, minimum=1)
    steps: int = setting(6000, minimum=1)
    batch: int = setting(256, minimum=1)
    rate: float = setting(3e-3, exclusiveMinimum=0)
    weight_decay: float = setting(0.05, minimum=0)
    # Most masks have at most this many features, since policies seldom buy more.
    typical_size: int | None = setting(None, minimum=1)


def random_subsets(sizes: Array, n_features: int, rng: np.random.Generator) -> Array:
    """One uniformly drawn subset of each size."""
    keys = rng.random((len(sizes), n_features), np.float32)
    bounds = np.sort(keys, axis=1)[np.arange(len(sizes)), np.minimum(sizes, n_features - 1)]
    return (keys < bounds[:, None]) | (sizes >= n_features)[:, None]


def fit_mlp(
    problem: Problem, settings: PredictorSettings, rng: np.random.Generator, device: str = "cpu"
) -> MaskedMLP:
    n_features = len(problem.features)
    typical = min(settings.typical_size or n_features, n_features)

    def randomly_masked(rows: Rows) -> Sampler:
        def draw(rng: np.random.Generator, count: int) -> tuple[Rows, Array]:
            largest = np.where(rng.random(count) < 0.85, typical, n_features)
            masks = random_subsets(rng.integers(largest + 1), n_features, rng)
            return rows[rng.integers(len(rows), size=count)], masks

        return draw

    torch_tools.seed_torch(rng)
    sizes = [problem.features.n_inputs, settings.width, settings.width, problem.task.n_outputs]
    start = MaskedMLP(
        problem.features, problem.task, torch_tools.to_network(torch_tools.mlp(sizes))
    )
    held_out = randomly_masked(problem.valid)(rng, CHECK_ROWS)
    return _train(start, randomly_masked(problem.train), held_out, settings, rng, device)


def tune(
    predictor: Predictor,
    train: Sampler,
    held_out: tuple[Rows, Array],
    steps: int,
    rng: np.random.Generator,
    device: str,
    thorough: bool = False,
) -> Predictor:
    """A copy that is tuned to the masks of `train`, or `predictor` itself if none is better.

    A `thorough` run has twice the rate. It never stops early, as it gains when the rate falls.
    """
    if not (steps and is_tunable(predictor)):
        return predictor
    assert isinstance(predictor, MaskedMLP)
    rate, patience = (2 * TUNING_RATE, CHECKS) if thorough else (TUNING_RATE, PATIENCE)
    settings = PredictorSettings(steps=steps, rate=rate)
    return _train(predictor, train, held_out, settings, rng, device, patience)


def is_tunable(predictor: Predictor) -> bool:
    return isinstance(predictor, MaskedMLP)


def over_subsets(rows: Rows, subsets: Array) -> Sampler:
    """Pairs any of the rows with any of the subsets."""
    return lambda rng, count: (
        rows[rng.integers(len(rows), size=count)],
        subsets[rng.integers(len(subsets), size=count)],
    )


def half_and_half(rows: Rows, templates: Array, visitors: Rows, visited: Array) -> Sampler:
    """Half a batch pairs any row with any template, and half is what the policy ended with."""

    def draw(rng: np.random.Generator, count: int) -> tuple[Rows, Array]:
        some, masks = over_subsets(rows, templates)(rng, count // 2)
        cases = rng.integers(len(visitors), size=count - count // 2)
        return Rows.join(some, visitors[cases]), np.vstack([masks, visited[cases]])

    return draw


def _train(
    start: MaskedMLP,
    train: Sampler,
    held_out: tuple[Rows, Array],
    settings: PredictorSettings,
    rng: np.random.Generator,
    device_name: str,
    patience: int = PATIENCE,
) -> MaskedMLP:
    device = torch_tools.torch_device(device_name)
    network = torch_tools.from_network(start.network).to(device)
    optimiser = torch_tools.AdamW(network.parameters(), settings.weight_decay)
    best, best_loss, stale = start, start.losses(*held_out).mean(), 0
    interval = max(100, settings.steps // CHECKS)
    for step in range(1, settings.steps + 1):
        rows, masks = train(rng, settings.batch)
        raw = network(tensor(State.reveal(start.features, rows.x, masks).inputs(), device))
        rate = settings.rate * torch_tools.one_cycle(step / (settings.steps + 1))
        optimiser.descend(torch_tools.training_loss(start.task, raw, tensor(rows.y, device)), rate)
        if step % interval and step < settings.steps:
            continue
        candidate = MaskedMLP(start.features, start.task, torch_tools.to_network(network))
        loss = candidate.losses(*held_out).mean()
        log.info("predictor step %d: validation loss %.4f", step, loss)
        if not math.isfinite(loss):
            raise TafaError(f"the predictor diverged at step {step}; lower its learning rate")
        best, best_loss, stale = (
            (candidate, loss, 0) if loss < best_loss else (best, best_loss, stale + 1)
        )
        if stale == patience:
            break
    return best
