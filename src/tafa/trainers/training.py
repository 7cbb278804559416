"""Training in rounds: early stopping, the best weights, resuming and the learning curve."""

from __future__ import annotations

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from tafa.core import Array, Rows, Setup, TafaError, storage
from tafa.core.sampling import evened
from tafa.networks.torch_tools import AdamW, one_cycle, seed_torch, to_numpy, torch

log = logging.getLogger(__name__)


class Training:
    """Runs one phase of training.

        training = Training(setup, "joint", networks, [optimiser], rounds=20, patience=5)
        for index, rng in training:
            ...
            training.report(reward=on_validation_rows, loss=on_training_rows)
        # `networks` now holds the weights of the best round

    Each round has a random stream of its own and ends with a checkpoint. If all else that lasts
    between rounds is kept in `memory`, a killed run resumes to the result of an unbroken one.
    """

    def __init__(
        self,
        setup: Setup,
        phase: str,
        networks: torch.nn.Module,
        optimisers: Sequence[AdamW],
        rounds: int,
        patience: int | None = None,
    ) -> None:
        self.setup, self.phase, self.networks, self.optimisers = setup, phase, networks, optimisers
        self.rounds, self.patience = rounds, patience
        self.memory: dict[str, Any] = {}
        self.curve: list[dict[str, float]] = []
        self._best_weights = self._weights()
        self._path = setup.checkpoints and setup.checkpoints / f"{phase}.npz"
        if self._path and self._path.exists():
            self._resume(storage.load(self._path))

    def __iter__(self) -> Iterator[tuple[int, np.random.Generator]]:
        for index in range(len(self.curve), self.rounds):
            if self.patience is not None and self.stale_rounds >= self.patience:
                break
            rng = self.setup.rng(self.phase, index)
            seed_torch(rng, self.setup.device)
            yield index, rng
            if self._path:
                storage.save(self._snapshot(), self._path)
        self._load_weights(self._best_weights)
        for index, point in enumerate(self.curve):
            for metric, value in point.items():
                self.setup.record(
                    "learning_curve", phase=self.phase, round=index, metric=metric, value=value
                )

    @property
    def stale_rounds(self) -> int:
        """Rounds since the best one."""
        rewards = [point["reward"] for point in self.curve]
        return len(rewards) - 1 - int(np.argmax(rewards)) if rewards else 0

    def check(self, **values: float) -> None:
        """Fail if a value or a weight is not finite. Call it before using weights to validate."""
        broken = [name for name, value in values.items() if not math.isfinite(value)]
        if not all(bool(weight.isfinite().all()) for weight in self.networks.parameters()):
            broken.append("a weight")
        if broken:
            raise TafaError(
                f"training diverged in round {len(self.curve)} of '{self.phase}': "
                f"{broken[0]} is not finite; lower the learning rate"
            )

    def report(self, reward: float, **metrics: float) -> None:
        """End a round with its validation reward, and anything else worth plotting."""
        point = {name: float(value) for name, value in {"reward": reward, **metrics}.items()}
        self.check(**point)
        log.info(
            "%s %d: %s", self.phase, len(self.curve), {k: round(v, 4) for k, v in point.items()}
        )
        self.curve.append(point)
        if self.stale_rounds == 0:
            self._best_weights = self._weights()

    def _weights(self) -> dict[str, Array]:
        return {name: to_numpy(value) for name, value in self.networks.state_dict().items()}

    def _load_weights(self, weights: dict[str, Array]) -> None:
        self.networks.load_state_dict({name: torch.tensor(w) for name, w in weights.items()})

    def _moments(self) -> list[torch.Tensor]:
        return [moment for each in self.optimisers for three in each.moments for moment in three]

    def _snapshot(self) -> dict[str, Any]:
        return {
            "weights": self._weights(),
            "best_weights": self._best_weights,
            "moments": [to_numpy(moment) for moment in self._moments()],
            "curve": self.curve,
            "memory": self.memory,
        }

    def _resume(self, snapshot: dict[str, Any]) -> None:
        self._load_weights(snapshot["weights"])
        self._best_weights = snapshot["best_weights"]
        self.curve, self.memory = snapshot["curve"], snapshot["memory"]
        for moment, saved in zip(self._moments(), snapshot["moments"], strict=True):
            moment.copy_(torch.tensor(saved))
        log.info("%s: resuming after round %d", self.phase, len(self.curve) - 1)


def round_progress(index: int, rounds: int, steps: int) -> Array:
    """How far through its phase, between 0 and 1, each update of one round is."""
    return (np.arange(index * steps // rounds, (index + 1) * steps // rounds) + 0.5) / steps


def pretrain(
    setup: Setup,
    settings: Any,
    networks: torch.nn.Module,
    subset_loss: Callable[[Rows, np.random.Generator], torch.Tensor],
) -> None:
    """Teach a predictor on random subsets, before its policy. `settings` are dime's or jafa's."""
    problem, steps = setup.problem, settings.pretrain_steps
    optimiser = AdamW(networks.parameters(), settings.weight_decay)
    rounds = min(settings.rounds, steps, 5)
    training = Training(setup, "pretrain", networks, [optimiser], rounds, settings.patience)
    valid = evened(problem.valid, settings.check_rows, setup.rng("checks"))
    for index, rng in training:
        networks.train()
        for progress in round_progress(index, rounds, steps):
            rows = problem.train.batch(settings.batch, rng)
            optimiser.descend(subset_loss(rows, rng), settings.rate * one_cycle(progress))
        networks.eval()
        with torch.no_grad():
            loss = subset_loss(valid, setup.rng("subsets"))
        training.report(reward=-loss.item())


def train(
    setup: Setup,
    settings: Any,
    networks: torch.nn.Module,
    batch_loss: Callable[[Rows, np.random.Generator, float], torch.Tensor],
    reward: Callable[[], float],
    phase: str = "training",
    before_round: Callable[[int], None] = lambda index: None,
) -> None:
    """Descend on batches of training rows, and keep the round with the best validation `reward`.

    `settings` has `steps`, `rounds`, `batch`, `rate` and `weight_decay`. `batch_loss` is also told
    how far the training has come, from 0 to 1.
    """
    optimiser = AdamW(networks.parameters(), settings.weight_decay)
    rounds = min(settings.rounds, settings.steps)
    training = Training(setup, phase, networks, [optimiser], rounds)
    for index, rng in training:
        before_round(index)
        networks.train()
        for progress in round_progress(index, rounds, settings.steps):
            loss = batch_loss(setup.problem.train.batch(settings.batch, rng), rng, progress)
            optimiser.descend(loss, settings.rate * one_cycle(progress))
        networks.eval()
        training.check()
        with torch.no_grad():
            training.report(reward=reward())
