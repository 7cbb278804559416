"""Opportunistic Learning: buy the feature that is expected to change the belief most for its price.

Kachuee, Goldstein, Kärkkäinen, Darabi and Sarrafzadeh, "Opportunistic Learning: Budgeted
Cost-Sensitive Learning from Data Streams", ICLR 2019. A belief is the mean over dropout passes of a
network P. A network Q, which also reads P's layers, learns the change from replayed purchases. As
in the authors' code the discount is 0, so the policy is greedy.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from tafa.core import (
    Array,
    Features,
    Look,
    Method,
    Predictor,
    Rows,
    Setup,
    State,
    Task,
    setting,
    storable,
)
from tafa.evaluation.episodes import Episodes
from tafa.networks import torch_tools
from tafa.networks.network import Network
from tafa.networks.torch_tools import tensor, torch
from tafa.trainers.stopping import AdvisedMethod, Adviser, best_per_price
from tafa.trainers.training import train

WARM_UP = 0.1  # the share of the training in which purchases are random and only P learns
FINAL_EPSILON = 0.1
# The memory holds at most so many episodes, and is filled anew at least so many times.
EPISODES, FEWEST_PLAYS = 1024, 25
# The purchases of an episode that are learnt from, on average. They all have one label, so with
# more of them P would learn a few cases by heart.
REPLAYED = 8
# With more features, each output of Q is seldom updated, and so needs a lower rate.
FULL_RATE_FEATURES = 32
TRAINING_PASSES = 2


@dataclass(frozen=True)
class Ol(AdvisedMethod):
    widths: tuple[int, ...] = setting((128, 64, 32), minimum=1, minItems=1)  # of P's and Q's layers
    dropout: float = setting(0.1, minimum=0, exclusiveMaximum=1)
    passes: int = setting(10, minimum=1)  # behind a prediction
    steps: int = setting(6000, minimum=1)
    batch: int = setting(128, minimum=1)
    rate: float = setting(0.005, exclusiveMinimum=0)
    weight_decay: float = setting(0.1, minimum=0)
    rounds: int = setting(10, minimum=1)  # validation checks

    look = Look("#88CCEE", ">", place=17)
    supports = Method.supports - {"regression"}  # its reward is a distance between probabilities

    @torch_tools.isolated()
    def learn(self, setup: Setup) -> tuple[Adviser, Predictor]:
        torch_tools.seed_torch(setup.rng("ol"))
        learner = Learner(self, setup)

        def reward() -> float:
            learner.replays_left = 0  # so that a checkpoint need not hold the replay memory
            model = learner.export()
            return -self.mean_loss(setup.problem, model, model, self.check_rows)

        train(setup, self, learner.networks, learner.loss, reward)
        return (model := learner.export()), model


@storable("ol-model")
@dataclass(frozen=True, eq=False)
class OlModel(Adviser, Predictor):
    features: Features
    task: Task
    p: Network
    q: Network  # each layer after the first reads the layer before it, and then P's
    kept: list[Array]  # for each hidden layer of P, (passes, 1, units) dropout masks

    def predict(self, state: State) -> Array:
        x = state.inputs()
        for weight, bias, kept in zip(self.p.weights, self.p.biases, self.kept, strict=False):
            x = np.maximum(x @ weight + bias, 0) * kept
        raw = x @ self.p.weights[-1] + self.p.biases[-1]
        return self.task.from_raw(raw.reshape(-1, raw.shape[2])).reshape(raw.shape).mean(axis=0)

    def advise(self, state: State, offers: Array) -> tuple[Array, Array]:
        return best_per_price(self.changes(state).clip(min=0), offers)

    def changes(self, state: State) -> Array:
        """(cases, features): the change in the belief that each purchase is expected to make."""
        in_p = in_q = state.inputs()
        for depth in range(len(self.kept)):
            own = np.maximum(in_q @ self.q.weights[depth] + self.q.biases[depth], 0)
            in_p = np.maximum(in_p @ self.p.weights[depth] + self.p.biases[depth], 0)
            in_q = np.hstack([own, in_p])
        return in_q @ self.q.weights[-1] + self.q.biases[-1]


class Learner:
    """The networks in torch, and the replay memory."""

    def __init__(self, settings: Ol, setup: Setup) -> None:
        self.settings, self.problem = settings, setup.problem
        self.device, features = torch_tools.torch_device(setup.device), setup.problem.features
        sizes = [features.n_inputs, *settings.widths, setup.problem.task.n_classes]
        self.p = torch.nn.ModuleList(torch.nn.Linear(*pair) for pair in pairwise(sizes))
        inputs = [features.n_inputs, *(2 * width for width in settings.widths)]
        self.q = torch.nn.ModuleList(
            map(torch.nn.Linear, inputs, [*settings.widths, len(features)])
        )
        self.networks = torch.nn.ModuleList([self.p, self.q]).to(self.device)
        self.kept = self._dropout_masks(settings.passes, 1, setup.rng("dropout"))
        self.scale = min(1, FULL_RATE_FEATURES / len(features))  # Under Adam it scales the rate.
        self.replays_left = 0

    def loss(self, _: Rows, rng: np.random.Generator, progress: float) -> torch.Tensor:
        """On a batch from the replay memory."""
        if self.replays_left <= 0:
            self._play(FINAL_EPSILON ** max((progress - WARM_UP) / (1 - WARM_UP), 0), rng)
        features, size = self.problem.features, self.settings.batch
        self.replays_left -= size
        moves = rng.integers(len(self.moves), size=size)
        cases, held, bought = self.rows[self.cases[moves]], self.held[moves], self.moves[moves]
        before, after = (
            tensor(State.reveal(features, cases.x, mask).inputs(), self.device)
            for mask in (held, held | (np.arange(len(features)) == bought[:, None]))
        )
        # Both beliefs have the same dropout, or its noise would reward a useless purchase.
        kept = [
            tensor(each, self.device) for each in self._dropout_masks(TRAINING_PASSES, size, rng)
        ]
        logits = self._logits(torch.stack([before, after])[:, None], kept)
        y = tensor(np.tile(cases.y, 2 * TRAINING_PASSES), self.device)
        loss = torch_tools.training_loss(self.problem.task, logits.flatten(0, 2), y)
        if progress < WARM_UP:
            return loss
        change = logits.detach().softmax(dim=3).mean(dim=1).diff(dim=0)[0].abs().sum(dim=1)
        expected = self.changes(before).gather(1, tensor(bought[:, None], self.device))[:, 0]
        return loss + (expected - change).square().mean()

    def changes(self, inputs: torch.Tensor) -> torch.Tensor:
        in_p = in_q = inputs
        for of_p, of_q in zip(self.p[:-1], self.q, strict=False):
            with torch.no_grad():
                in_p = of_p(in_p).relu_()
            in_q = torch.hstack([of_q(in_q).relu_(), in_p])
        return self.q[-1](in_q) * self.scale

    def export(self) -> OlModel:
        p, q = map(torch_tools.to_network, (self.p, self.q))
        q.weights[-1] *= self.scale
        q.biases[-1] *= self.scale
        return OlModel(self.problem.features, self.problem.task, p, q, self.kept)

    def _play(self, epsilon: float, rng: np.random.Generator) -> None:
        """Fill the memory with ε-greedy episodes. They ignore a cap, which only shortens them."""
        problem, model, horizon = self.problem, self.export(), self.settings.longest(self.problem)
        needed = self.settings.steps * self.settings.batch // REPLAYED
        count = min(EPISODES, needed // FEWEST_PLAYS + 1)
        self.rows, cases, held = problem.train.batch(count, rng), np.arange(count), []
        episodes = Episodes(problem.features, replace(problem.prices, cap=np.inf), self.rows.x)
        for _ in range(horizon):
            held.append(episodes.bought.copy())
            strays = np.where(episodes.bought, -1, rng.random(episodes.bought.shape)).argmax(axis=1)
            best = model.advise(episodes.state(), episodes.bill().offers)[0]
            episodes.buy(cases, np.where(rng.random(count) < epsilon, strays, best))
        self.cases, self.held = np.tile(cases, horizon), np.vstack(held)
        self.moves = episodes.order[:, :horizon].T.ravel()
        self.replays_left = REPLAYED * count

    def _logits(self, x: torch.Tensor, kept: list[torch.Tensor]) -> torch.Tensor:
        for layer, mask in zip(self.p, kept, strict=False):
            x = layer(x).relu() * mask
        return self.p[-1](x)

    def _dropout_masks(self, passes: int, cases: int, rng: np.random.Generator) -> list[Array]:
        share, widths = np.float32(1 - self.settings.dropout), self.settings.widths
        return [(rng.random((passes, cases, n), np.float32) < share) / share for n in widths]


METHOD = Ol
