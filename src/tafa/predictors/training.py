"""Trains a predictor's network on masked rows, and keeps its best weights."""

import logging
import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tafa.core import Array, Rows, State, TafaError
from tafa.core.decisions import Rescored
from tafa.core.sampling import Sampler
from tafa.networks import torch_tools
from tafa.networks.torch_tools import tensor

log = logging.getLogger(__name__)

CHECKS = 20  # of the validation loss, in a run


class Schedule(NamedTuple):
    steps: int
    rate: float
    batch: int = 256
    weight_decay: float = 0.05
    patience: int = 8  # checks without a better loss, before it stops


def shifted(predictor: Any, shift: Array) -> Any:
    """Return the predictor with `shift` added to the logits of its network."""
    if not shift.any():
        return predictor
    if isinstance(predictor, Rescored):
        return replace(predictor, inner=shifted(predictor.inner, shift))
    *earlier, last = predictor.network.biases
    network = replace(predictor.network, biases=[*earlier, last + shift.astype(last.dtype)])
    return replace(predictor, network=network)


@torch_tools.isolated()
def train_network(
    start: Any,
    train: Sampler,
    held_out: tuple[Rows, Array],
    schedule: Schedule,
    rng: np.random.Generator,
    device_name: str,
) -> Any:
    """A copy of the predictor `start` with a better `network`, or `start` if none was better."""
    device = torch_tools.torch_device(device_name)
    network = torch_tools.from_network(start.network).to(device)
    optimiser = torch_tools.AdamW(network.parameters(), schedule.weight_decay)
    best, best_loss, stale = start, held_out[0].mean(start.losses(*held_out)), 0
    interval = max(100, schedule.steps // CHECKS)
    for step in range(1, schedule.steps + 1):
        rows, masks = train(rng, schedule.batch)
        raw = network(tensor(State.reveal(start.features, rows.x, masks).inputs(), device))
        rate = schedule.rate * torch_tools.one_cycle(step / (schedule.steps + 1))
        optimiser.descend(torch_tools.training_loss(start.task, raw, tensor(rows.y, device)), rate)
        if step % interval and step < schedule.steps:
            continue
        candidate = replace(start, network=torch_tools.to_network(network))
        loss = held_out[0].mean(candidate.losses(*held_out))
        log.info("predictor step %d: validation loss %.4f", step, loss)
        if not math.isfinite(loss):
            raise TafaError(f"the predictor diverged at step {step}; lower its learning rate")
        if loss < best_loss:
            best, best_loss, stale = candidate, loss, 0
        elif (stale := stale + 1) == schedule.patience:
            break
    return best
