"""SEFA: buy the feature whose latent code the prediction is most sensitive to.

Norcliffe, Lee, Imrie, van der Schaar and Liò, "Stochastic Encodings for Active Feature
Acquisition", ICML 2025. Each feature has an encoder of its own, and a hidden feature's code is
uncertain. The gradients are taken at sampled codes, so they count a feature's worth with others.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import NormalDist

import numpy as np

from tafa.core import (
    Array,
    Features,
    Look,
    Method,
    Predictor,
    Problem,
    Rows,
    Setup,
    State,
    Task,
    setting,
    storable,
)
from tafa.core.sampling import random_subsets
from tafa.networks import torch_tools
from tafa.networks.network import Network
from tafa.networks.torch_tools import tensor, to_numpy, torch
from tafa.trainers.stopping import AdvisedMethod, Adviser, best_per_price, while_unsure
from tafa.trainers.training import train

BINS = 200  # of each column's distribution function
LEAST_SPREAD = 1e-3
BLOCK = 2048  # sampled codes that are worked on at once


@dataclass(frozen=True)
class Sefa(AdvisedMethod):
    latent: int = setting(4, minimum=1)  # dimensions of each feature's code
    encoder_width: int = setting(20, minimum=1)
    width: int = setting(100, minimum=1)  # of the predictor's two hidden layers
    beta: float = setting(0.0005, minimum=0)  # the weight of the codes' divergence from the prior
    training_samples: int = setting(32, minimum=1)  # codes drawn for each row of a batch
    samples: int = setting(32, minimum=2)  # and for each decision or prediction
    steps: int = setting(3000, minimum=1)
    batch: int = setting(64, minimum=2)
    rate: float = setting(0.005, exclusiveMinimum=0)
    weight_decay: float = setting(0.05, minimum=0)
    rounds: int = setting(5, minimum=1)  # validation checks, each on a quarter of `check_rows`

    look = Look("#AA4499", "v", place=15)
    supports = Method.supports - {"regression"}  # its score is a sum over classes

    @torch_tools.isolated()
    def learn(self, setup: Setup) -> tuple[Adviser, Predictor]:
        torch_tools.seed_torch(setup.rng("sefa"))
        learner = Learner(self, setup)

        def reward() -> float:
            model, rows = learner.export(), max(self.check_rows // 4, 1)
            return -self.mean_loss(setup.problem, model, model, rows)

        train(setup, self, learner.networks, learner.loss, reward)
        return (model := learner.export()), model


@storable("sefa-model")
@dataclass(frozen=True, eq=False)
class SefaModel(Adviser, Predictor):
    features: Features
    task: Task
    knots: Array  # see `normal_scores`
    encoders: Network  # its weights are (features, inputs, outputs)
    network: Network  # from all the codes to the classes
    noise: Array  # (samples, features × latent) the same for every case

    def predict(self, state: State) -> Array:
        return np.concatenate([self._forward(part)[0].mean(axis=1) for part in self._blocks(state)])

    def advise(self, state: State, offers: Array) -> tuple[Array, Array]:
        chances, scores = map(
            np.concatenate, zip(*map(self.scores, self._blocks(state)), strict=True)
        )
        chosen = best_per_price(scores, offers)[0]
        return while_unsure(chosen, self.task.uncertainty(chances), offers)

    def scores(self, state: State) -> tuple[Array, Array]:
        """The prediction, and each feature's mean share of a class's gradient, weighted by it."""
        sampled, first, second = self._forward(state)
        chances, flat = sampled.mean(axis=1), sampled.reshape(len(first), -1)
        weights, scores = self.network.weights, np.zeros((len(state), len(self.features)))
        # Two classes have opposite gradients, and so the same shares.
        for label, weight in enumerate([1] if self.task.n_classes == 2 else chances.T[..., None]):
            slope = flat[:, [label]] * (weights[2][:, label] - flat @ weights[2].T)
            slope = (((slope * second) @ weights[1].T) * first) @ weights[0].T
            norms = np.sqrt(np.square(slope, out=slope) @ self._membership)
            shares = norms / (norms.sum(axis=1, keepdims=True) + 1e-8)
            scores += weight * shares.reshape(len(state), len(self.noise), -1).mean(axis=1)
        return chances, scores

    def codes(self, state: State) -> tuple[Array, Array]:
        """(cases, features × latent): their means, and their standard deviations."""
        raw = self.encoders(encoder_inputs(state, self.knots)).transpose(1, 0, 2)
        mean, spread = (part.reshape(len(state), -1) for part in np.split(raw, 2, axis=2))
        return mean, np.logaddexp(0, spread) + LEAST_SPREAD

    def _forward(self, state: State) -> tuple[Array, Array, Array]:
        """(cases, samples, classes) probabilities, and which units of each hidden layer are on."""
        mean, spread = self.codes(state)
        codes = (mean[:, None] + spread[:, None] * self.noise).reshape(-1, mean.shape[1])
        weights, biases = self.network.weights, self.network.biases
        first = np.maximum(codes @ weights[0] + biases[0], 0)
        second = np.maximum(first @ weights[1] + biases[1], 0)
        chances = self.task.from_raw(second @ weights[2] + biases[2])
        return chances.reshape(len(state), len(self.noise), -1), first > 0, second > 0

    def _blocks(self, state: State) -> list[State]:
        size = max(BLOCK // len(self.noise), 1)
        return [state[start : start + size] for start in range(0, len(state), size)]

    @cached_property
    def _membership(self) -> Array:
        count = len(self.features)
        return np.eye(count, dtype=np.float32).repeat(self.noise.shape[1] // count, axis=0)


def normal_scores(problem: Problem) -> Array:
    """(columns, 2, knots): training quantiles, and the standard normal's at the same ranks."""
    shares, knots = np.linspace(0, 1, BINS + 1), []
    for column in problem.train.x.T:
        known = np.sort(column[~np.isnan(column)])
        known = known if len(known) else np.zeros(1)
        values = np.quantile(known, shares, method="nearest")
        ranks = np.searchsorted(known, values) + np.searchsorted(known, values, "right")
        knots.append([values, [NormalDist().inv_cdf(rank / (2 * len(known))) for rank in ranks]])
    return np.array(knots)


def encoder_inputs(state: State, knots: Array) -> Array:
    """(features, cases, inputs): each feature's normal scores, and if it is bought and present."""
    features = state.features
    places = np.arange(len(features.owner)) - features.starts[features.owner]
    inputs = np.zeros((len(features), len(state), places.max() + 3), np.float32)
    for column in np.flatnonzero(state.present[:, features.owner].any(axis=0)):
        feature = features.owner[column]
        scores = np.interp(state.values[:, column], *knots[column])
        inputs[feature, :, places[column]] = scores * state.present[:, feature]
    inputs[..., -2], inputs[..., -1] = state.bought.T, state.present.T
    return inputs


class Learner:
    """The networks in torch. All the encoders run as one batched product."""

    def __init__(self, settings: Sefa, setup: Setup) -> None:
        self.settings, self.problem = settings, setup.problem
        self.device, self.knots = (
            torch_tools.torch_device(setup.device),
            normal_scores(setup.problem),
        )
        count, inputs = len(self.problem.features), int(np.diff(self.problem.features.starts).max())
        sizes = [inputs + 2, settings.encoder_width, settings.encoder_width, 2 * settings.latent]
        self.weights, self.biases = torch.nn.ParameterList(), torch.nn.ParameterList()
        for n_in, n_out in pairwise(sizes):
            self.weights.append((2 * torch.rand(count, n_in, n_out) - 1) / n_in**0.5)
            self.biases.append((2 * torch.rand(count, 1, n_out) - 1) / n_in**0.5)
        self.norms = torch.nn.ModuleList(torch.nn.BatchNorm1d(count * size) for size in sizes[1:])
        widths = [
            count * settings.latent,
            settings.width,
            settings.width,
            self.problem.task.n_classes,
        ]
        self.layers = torch.nn.ModuleList(torch.nn.Linear(*pair) for pair in pairwise(widths))
        self.layer_norms = torch.nn.ModuleList(torch.nn.BatchNorm1d(size) for size in widths[1:3])
        parts = self.weights, self.biases, self.norms, self.layers, self.layer_norms
        self.networks = torch.nn.ModuleList(parts).to(self.device)
        half = setup.rng("noise").standard_normal((settings.samples // 2, widths[0]), np.float32)
        self.noise = np.vstack([half, -half])

    def loss(self, rows: Rows, rng: np.random.Generator, progress: float) -> torch.Tensor:
        count, samples = len(self.problem.features), self.settings.training_samples
        masks = random_subsets(rng.integers(count + 1, size=len(rows)), count, rng)
        mean, spread = self.codes(State.reveal(self.problem.features, rows.x, masks))
        codes = mean + spread * torch.randn(samples, *mean.shape, device=self.device)
        y = tensor(np.tile(rows.y, samples), self.device)
        losses = torch_tools.task_loss(self.problem.task, self.logits(codes.flatten(0, 1)), y)
        likelihood = (-losses).view(samples, -1).logsumexp(dim=0)  # of the mean probability
        divergence = (spread.square() + mean.square() - 2 * spread.log() - 1).sum(dim=1) / 2
        return (self.settings.beta * divergence - likelihood).mean()

    def codes(self, state: State) -> tuple[torch.Tensor, torch.Tensor]:
        x = tensor(encoder_inputs(state, self.knots), self.device).transpose(0, 1)
        for depth, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            x = torch.baddbmm(bias, x.transpose(0, 1), weight).transpose(0, 1)
            x = self.norms[depth]((x.relu() if depth < 2 else x).flatten(1)).view(x.shape)
        mean, spread = (part.flatten(1) for part in x.chunk(2, dim=2))
        return mean, torch.nn.functional.softplus(spread) + LEAST_SPREAD

    def logits(self, x: torch.Tensor) -> torch.Tensor:
        for layer, norm in zip(self.layers, self.layer_norms, strict=False):
            x = norm(layer(x).relu_())
        return self.layers[-1](x)

    def export(self) -> SefaModel:
        encoders = Network([*map(to_numpy, self.weights)], [*map(to_numpy, self.biases)])
        network = torch_tools.to_network(self.layers)
        fitted = _with_norms(encoders, self.norms), _with_norms(network, self.layer_norms)
        return SefaModel(self.problem.features, self.problem.task, self.knots, *fitted, self.noise)


def _with_norms(network: Network, norms: torch.nn.ModuleList) -> Network:
    """The normalisation that follows each layer, folded into the next, or into the last itself."""
    weights, biases = list(network.weights), list(network.biases)
    for depth, norm in enumerate(norms):
        assert isinstance(norm, torch.nn.BatchNorm1d)
        assert norm.running_mean is not None and norm.running_var is not None
        factor = norm.weight / (norm.running_var + norm.eps).sqrt()
        parts = factor, norm.bias - factor * norm.running_mean
        scale, shift = (to_numpy(part).reshape(biases[depth].shape) for part in parts)
        if depth + 1 < len(weights):
            biases[depth + 1] = biases[depth + 1] + shift @ weights[depth + 1]
            weights[depth + 1] = weights[depth + 1] * scale.reshape(
                *weights[depth + 1].shape[:-1], 1
            )
        else:
            weights[depth], biases[depth] = weights[depth] * scale, biases[depth] * scale + shift
    return Network(weights, biases)


METHOD = Sefa
