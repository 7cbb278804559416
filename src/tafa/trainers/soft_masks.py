"""For the methods that learn what to buy by the gradient of a prediction in its mask."""

from __future__ import annotations

import numpy as np

from tafa.core import Array, Problem, Rows, Setup, State
from tafa.networks import torch_tools
from tafa.networks.torch_tools import tensor, torch
from tafa.predictors.fitting import PredictorSettings
from tafa.predictors.mlp import MaskedMLP

PRETRAINING = PredictorSettings(steps=3000)


class SoftPredictor:
    """A masked MLP in torch, pretrained on random masks. It is the common one, if that is such."""

    def __init__(self, setup: Setup) -> None:
        start, self.problem = setup.predictor, setup.problem
        if not isinstance(start, MaskedMLP):
            start = PRETRAINING.fit(setup.problem, setup.rng("pretraining"), setup.device)
        self.device = torch_tools.torch_device(setup.device)
        self.network = torch_tools.from_network(start.network).to(self.device)

    def loss(self, rows: Rows, masks: torch.Tensor) -> torch.Tensor:
        """The mean over (rows, states, features) masks, whose entries lie from 0 to 1."""
        raw = self.network(masked(self.problem, rows, masks)).flatten(0, 1)
        y = tensor(rows.y.repeat(masks.shape[1]), self.device)
        return torch_tools.training_loss(self.problem.task, raw, y)

    def export(self) -> MaskedMLP:
        network = torch_tools.to_network(self.network)
        return MaskedMLP(self.problem.features, self.problem.task, network)


def masked(problem: Problem, rows: Rows, masks: torch.Tensor) -> torch.Tensor:
    """(rows, states, inputs): `State.inputs` for (rows, states, features) masks."""
    features = problem.features
    whole = State.reveal(features, rows.x, np.ones(len(features), bool)).inputs()
    if len(features.owner) == len(features):  # repeating is much quicker than gathering
        spread = masks.repeat(1, 1, features.n_inputs // len(features))
    else:
        spread = masks.index_select(2, tensor(features.input_owner, masks.device))
    return tensor(whole, masks.device)[:, None] * spread


def gumbel_noise(shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    return -np.log(rng.standard_exponential(shape, np.float32) + np.float32(1e-20))


def log_prices(offers: Array, typical: float) -> Array:
    """What is taken from a selector's logits. It is 0 at unit prices, and inf for no offer."""
    return np.log(offers / typical + 1e-9, dtype=np.float32)
