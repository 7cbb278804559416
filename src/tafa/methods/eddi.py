"""EDDI: imagine each hidden value, and buy the feature that would move the prediction most.

Ma and others, "EDDI: Efficient Dynamic Discovery of High-Value Information with Partial VAE", ICML
2019, in the form that Covert and others (2023) and AFABench use: a partial variational autoencoder
draws the values, and the common predictor judges them.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from tafa.core import Array, Look, Predictor, Problem, Rows, Setup, State, setting, storable
from tafa.core.sampling import CHECK_ROWS, evened, random_subsets
from tafa.networks import torch_tools
from tafa.networks.network import Network
from tafa.networks.torch_tools import tensor, torch
from tafa.trainers.stopping import AdvisedMethod, Adviser, best_per_price
from tafa.trainers.training import train

BLOCK = 4096  # predictions that are made at once


@dataclass(frozen=True)
class Eddi(AdvisedMethod):
    width: int = setting(128, minimum=1)  # of the encoder's and the decoder's hidden layers
    latent: int = setting(16, minimum=1)
    samples: int = setting(16, minimum=2)  # values imagined for each feature
    # Without it the values are the decoder's means, and a feature that the code does not explain
    # never seems worth buying.
    observation_noise: bool = True
    steps: int = setting(3000, minimum=1)
    batch: int = setting(128, minimum=1)
    rate: float = setting(0.003, exclusiveMinimum=0)
    weight_decay: float = setting(0.05, minimum=0)
    rounds: int = setting(10, minimum=1)  # validation checks

    look = Look("#44AA99", "<", place=16)

    @torch_tools.isolated()
    def learn(self, setup: Setup) -> tuple[Adviser, Predictor]:
        problem, rng = setup.problem, setup.rng("noise")
        code_noise = rng.standard_normal((self.samples, self.latent), np.float32)
        imputer = Autoencoder(*self._trained(setup), code_noise)
        if self.observation_noise:
            imputer = imputer.with_noise(problem, rng)
        arrives = ~np.isnan(problem.train.x[:, problem.features.starts[:-1]])
        return Imaginer(imputer, setup.predictor, problem.train.mean(arrives.T)), setup.predictor

    def _trained(self, setup: Setup) -> tuple[Network, Network]:
        problem, device = setup.problem, torch_tools.torch_device(setup.device)
        features, hidden = problem.features, [self.width, self.width]
        torch_tools.seed_torch(setup.rng("eddi"))
        encoder = torch_tools.mlp([features.n_inputs, *hidden, 2 * self.latent]).to(device)
        decoder = torch_tools.mlp([self.latent, *hidden, len(features.owner)]).to(device)

        def bound(rows: Rows, rng: np.random.Generator, progress: float = 1) -> torch.Tensor:
            """Minus the evidence bound of the values that a random mask shows."""
            state = _randomly_masked(problem, rows, rng)
            mean, log_spread = encoder(tensor(state.inputs(), device)).chunk(2, dim=1)
            spread = log_spread.exp()
            code = mean + spread * tensor(rng.standard_normal(mean.shape), device)
            errors = decoder(code) - tensor(state.values, device)
            misfit = (errors.square() * tensor(state.present[:, features.owner], device)).sum(dim=1)
            return (misfit + (spread**2 + mean**2 - 2 * log_spread - 1).sum(dim=1)).mean() / 2

        def reward() -> float:
            rng = setup.rng("checks")
            return -bound(evened(problem.valid, CHECK_ROWS, rng), rng).item()

        train(setup, self, torch.nn.ModuleList([encoder, decoder]), bound, reward)
        return torch_tools.to_network(encoder), torch_tools.to_network(decoder)


class Imputer(ABC):
    @abstractmethod
    def draw(self, state: State) -> Array:
        """(cases, samples, columns): values that the features might have."""


@storable("partial-autoencoder")
@dataclass(frozen=True, eq=False)
class Autoencoder(Imputer):
    """Every case is given the same noise, so that its choice does not depend on its batch."""

    encoder: Network
    decoder: Network
    code_noise: Array  # (samples, latent)
    value_noise: Array | None = None  # (samples, columns)
    limits: Array | None = None  # (2, columns) of the training values

    def draw(self, state: State) -> Array:
        mean, log_spread = np.split(self.encoder(state.inputs())[:, None], 2, axis=2)
        codes = mean + np.exp(log_spread) * self.code_noise
        values = self.decoder(codes.reshape(-1, codes.shape[2])).reshape(*codes.shape[:2], -1)
        if self.value_noise is None or self.limits is None:
            return values
        return np.clip(values + self.value_noise, *self.limits)

    def with_noise(self, problem: Problem, rng: np.random.Generator) -> Autoencoder:
        """With as much noise in each column as its draws lack of the real values' spread."""
        rows, samples = problem.train.batch(BLOCK, rng), len(self.code_noise)
        state = _randomly_masked(problem, rows, rng)
        values, known = self.draw(state), np.ma.masked_invalid(rows.x)
        lacking = (known - values.mean(axis=1)) ** 2 - values.var(axis=1)
        lacking[state.bought[:, problem.features.owner]] = np.ma.masked
        spread = np.sqrt(lacking.mean(axis=0).filled(0).clip(min=0))
        quantiles = np.array([NormalDist().inv_cdf((n + 0.5) / samples) for n in range(samples)])
        noise = rng.permuted(np.outer(quantiles / np.std(quantiles), spread), axis=0)
        limits = np.array([known.min(axis=0).filled(0), known.max(axis=0).filled(0)])
        return replace(self, value_noise=noise.astype(np.float32), limits=limits)


@storable("eddi-imaginer")
@dataclass(frozen=True, eq=False)
class Imaginer(Adviser):
    imputer: Imputer
    predictor: Predictor
    arrives: Array  # (features,) the share of training rows in which each is not empty

    def advise(self, state: State, offers: Array) -> tuple[Array, Array]:
        size = max(BLOCK // (8 * len(state.features)), 1)
        blocks = (state[start : start + size] for start in range(0, len(state), size))
        return best_per_price(np.concatenate([*map(self.information, blocks)]), offers)

    def information(self, state: State) -> Array:
        """(cases, features): how far the predictions from the imagined values lie apart."""
        count, drawn = len(state.features), self.imputer.draw(state)
        is_known = state.bought[:, None, state.features.owner]
        x = np.where(is_known, state.with_blanks()[:, None], drawn).reshape(-1, drawn.shape[2])
        bought, tries = (
            state.bought.repeat(drawn.shape[1], axis=0),
            np.tile(range(count), (len(x), 1)),
        )
        after = self.predictor.predict_ahead(x, bought, tries)[1:].reshape(
            count, *drawn.shape[:2], -1
        )
        mean = np.broadcast_to(after.mean(axis=2, keepdims=True), after.shape)
        moves = self.predictor.task.divergence(*(p.reshape(-1, p.shape[3]) for p in (after, mean)))
        return moves.reshape(after.shape[:3]).mean(axis=2).T * self.arrives


def _randomly_masked(problem: Problem, rows: Rows, rng: np.random.Generator) -> State:
    count = len(problem.features)
    masks = random_subsets(rng.integers(count + 1, size=len(rows)), count, rng)
    return State.reveal(problem.features, rows.x, masks)


METHOD = Eddi
