"""The concrete autoencoder in its supervised form: k soft selectors harden into one fixed set.

Balin, Abid and Zou, "Concrete Autoencoders: Differentiable Feature Selection and Reconstruction",
ICML 2019. Each size of set is a fit of its own.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tafa.core import Array, Look, Rows, Setup, setting
from tafa.core.sampling import CHECK_ROWS, evened
from tafa.networks import torch_tools
from tafa.networks.torch_tools import tensor, to_numpy, torch
from tafa.trainers.fixed_sets import FixedSetsMethod
from tafa.trainers.soft_masks import gumbel_noise, log_prices
from tafa.trainers.training import train

TEMPERATURES = np.geomspace(10, 0.01, 10)  # one for each round
LOGIT_SCALE = 0.2  # logits are divided by it


@dataclass(frozen=True)
class Cae(FixedSetsMethod):
    width: int = setting(64, minimum=1)  # of the two hidden layers that read the selection
    steps: int = setting(1200, minimum=1)  # for each size
    batch: int = setting(64, minimum=1)
    rate: float = setting(0.01, exclusiveMinimum=0)
    weight_decay: float = setting(0.01, minimum=0)
    initial_spread: float = setting(0.02, minimum=0)  # of the logits

    look = Look("#CC3311", "+", place=19)
    assumes_log_loss = True
    rounds = len(TEMPERATURES)

    @torch_tools.isolated()
    def select(self, setup: Setup, sizes: list[int]) -> list[Array]:
        return [self._select(setup, size) for size in sizes]

    def _select(self, setup: Setup, size: int) -> Array:
        problem, device = setup.problem, torch_tools.torch_device(setup.device)
        features, prices = problem.features, problem.prices
        torch_tools.seed_torch(setup.rng("cae", size))
        start = self.initial_spread * torch.randn(size, len(features))
        selectors = torch.nn.ParameterList([start])
        reader = torch_tools.mlp(
            [len(features.owner), self.width, self.width, problem.task.n_outputs]
        )
        networks = torch.nn.ModuleList([selectors, reader]).to(device)
        offsets = tensor(log_prices(prices.alone, prices.typical), device)
        # Zero stands for a hidden value, so the values are centred.
        x = np.ma.masked_invalid(problem.train.x)
        centres = np.ma.filled(np.ma.average(x, 0, problem.train.weights), 0)
        valid = evened(problem.valid, CHECK_ROWS, setup.rng("checks"))

        def loss(rows: Rows, masks: torch.Tensor) -> torch.Tensor:
            x = tensor(np.nan_to_num(rows.x - centres), device)
            raw = reader(x * masks.index_select(1, tensor(features.owner, device)))
            return torch_tools.training_loss(problem.task, raw, tensor(rows.y, device))

        def batch_loss(rows: Rows, rng: np.random.Generator, progress: float) -> torch.Tensor:
            noise = tensor(gumbel_noise((len(rows), *start.shape), rng), device)
            noisy = selectors[0] / LOGIT_SCALE - offsets + noise
            choices = (noisy / TEMPERATURES[int(progress * self.rounds)]).softmax(dim=2)
            return loss(rows, choices.amax(dim=1))

        def logits() -> Array:
            return to_numpy(selectors[0] / LOGIT_SCALE - offsets)

        def restart_repeats(index: int) -> None:
            """After a round, selectors that agree with an earlier one start afresh."""
            if index:
                firsts = np.unique(logits().argmax(axis=1), return_index=True)[1]
                selectors[0].data[tensor(np.setdiff1d(np.arange(size), firsts), device)] = 0

        def reward() -> float:
            """By the loss of the hard selection."""
            mask = np.isin(np.arange(len(features)), _distinct(logits()))[None]
            return -loss(valid, tensor(mask, device)).item()

        train(setup, self, networks, batch_loss, reward, f"size-{size}", restart_repeats)
        return _distinct(logits())


def _distinct(logits: Array) -> Array:
    """Each selector's best feature that is not taken. The surest selectors choose first."""
    picks: list[int] = []
    for row in logits[np.argsort(-logits.max(axis=1))]:
        row[picks] = -np.inf
        picks.append(int(row.argmax()))
    return np.array(picks)


METHOD = Cae
