"""GDFS: a selector learns to name the one purchase that most lowers the predictor's loss.

Covert, Qiu, Lu, Kim, White and Lee, "Learning to Maximize Mutual Information for Dynamic Feature
Selection", ICML 2023. The choice is relaxed to a soft mask, so both networks learn from one loss.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tafa.core import Array, Look, Predictor, Problem, Rows, Setup, State, setting, storable
from tafa.networks import torch_tools
from tafa.networks.network import Network
from tafa.networks.torch_tools import tensor, torch
from tafa.trainers.soft_masks import SoftPredictor, gumbel_noise, log_prices, masked
from tafa.trainers.stopping import AdvisedMethod, Adviser, while_unsure
from tafa.trainers.training import train

TEMPERATURES = np.geomspace(1, 0.1, 5)


@dataclass(frozen=True)
class Gdfs(AdvisedMethod):
    width: int = setting(128, minimum=1)  # of the selector's two hidden layers
    steps: int = setting(3000, minimum=1)
    batch: int = setting(64, minimum=1)  # episodes in an update
    rate: float = setting(0.003, exclusiveMinimum=0)
    weight_decay: float = setting(0.1, minimum=0)
    logit_scale: float = setting(1.0, exclusiveMinimum=0)  # logits are divided by it
    rounds: int = setting(10, minimum=1)  # validation checks

    look = Look("#999933", "^", place=14)

    @torch_tools.isolated()
    def learn(self, setup: Setup) -> tuple[Adviser, Predictor]:
        problem, predictor = setup.problem, SoftPredictor(setup)
        torch_tools.seed_torch(setup.rng("gdfs"))
        sizes = [problem.features.n_inputs, self.width, self.width, len(problem.features)]
        selector = torch_tools.mlp(sizes).to(predictor.device)

        def batch_loss(rows: Rows, rng: np.random.Generator, progress: float) -> torch.Tensor:
            """No gradient passes from one purchase to the next, which keeps the policy greedy."""
            held, offsets = self._walk(problem, torch_tools.to_network(selector), rows, rng)
            before = tensor(held.astype(np.float32), predictor.device)
            logits = selector(masked(problem, rows, before)) - tensor(offsets, predictor.device)
            # A selector that could name a held feature would settle on that, and try no other.
            noise = np.where(held, -np.inf, gumbel_noise(held.shape, rng))
            noisy = logits / self.logit_scale + tensor(noise, logits.device)
            choice = (noisy / TEMPERATURES[int(progress * len(TEMPERATURES))]).softmax(dim=2)
            # With the empty first state, since a case may stop there too.
            return predictor.loss(
                rows, torch.hstack([before[:, :1], torch.maximum(before, choice)])
            )

        def export() -> tuple[Selector, Predictor]:
            answers = predictor.export()
            return Selector(
                torch_tools.to_network(selector), answers, problem.prices.typical
            ), answers

        def reward() -> float:
            return -self.mean_loss(problem, *export(), self.check_rows)

        train(setup, self, torch.nn.ModuleList([selector, predictor.network]), batch_loss, reward)
        return export()

    def _walk(
        self, problem: Problem, selector: Network, rows: Rows, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        """(rows, steps, features): what is held before each sampled purchase, and log prices."""
        features, prices, cases = problem.features, problem.prices, np.arange(len(rows))
        whole = State.reveal(features, rows.x, np.ones(len(features), bool)).inputs()
        held = np.zeros((len(rows), self.longest(problem), len(features)), bool)
        offsets, noise = np.zeros(held.shape, np.float32), gumbel_noise(held.shape, rng)
        bought, is_priced = held[:, 0].copy(), not prices.is_unit
        for step in range(held.shape[1]):
            held[:, step] = bought
            if is_priced:
                offsets[:, step] = log_prices(prices.next_price(bought), prices.typical)
            logits = selector(whole * bought[:, features.input_owner]) - offsets[:, step]
            noisy = np.where(bought, -np.inf, logits / self.logit_scale + noise[:, step])
            bought[cases, noisy.argmax(axis=1)] = True
        return held, offsets


@storable("gdfs-selector")
@dataclass(frozen=True, eq=False)
class Selector(Adviser):
    network: Network
    predictor: Predictor
    typical_price: float

    def advise(self, state: State, offers: Array) -> tuple[Array, Array]:
        logits = self.network(state.inputs()) - log_prices(offers, self.typical_price)
        uncertainty = self.predictor.task.uncertainty(self.predictor.predict(state))
        return while_unsure(logits.argmax(axis=1), uncertainty, offers)


METHOD = Gdfs
