"""A yardstick for the benchmark's generated data: it buys and answers by the model that made them.

It opens with the context or the switch, if there is one. It is not proven to be the best policy.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from tafa.core import (
    Array,
    Features,
    Look,
    Predictor,
    Setup,
    State,
    TafaError,
    Task,
    setting,
    storable,
)
from tafa.data.datasets import SOURCES, cube, cube_nm, cube_noisy, syn
from tafa.trainers.stopping import AdvisedMethod, Adviser, best_per_price

SYN = "syn1", "syn2", "syn3"
SYN_DRAWS = 256  # of the hidden values, behind a prediction
LEVELS = np.array([0, cube_noisy.BACKGROUND, 1])  # the means that a feature of a cube can have
GRID = np.linspace(-5 * cube.SIGMA, 1 + 5 * cube.SIGMA, 41)  # over which its density is summed


@dataclass(frozen=True)
class TrueModel(AdvisedMethod):
    data: str = setting("cube-noisy", enum=["cube-noisy", "cube-nm", *SYN])

    look = Look("#555555", "1", place=22)
    is_yardstick = True
    supports = {"caps"}

    def learn(self, setup: Setup) -> tuple[Adviser, Predictor]:
        features, task = setup.problem.features, setup.problem.task
        generated = SOURCES.find(self.data)(rows=10).table(Path(), setup.rng("layout"))
        if (features.names, task.n_classes) != (generated.names, generated.n_classes):
            raise TafaError(f"true-model was told that the data is {self.data}, but it is not")
        if self.data in SYN:
            half = setup.rng("draws").standard_normal((SYN_DRAWS // 2, len(features)), np.float32)
            branching = TrueSyn(features, task, self.data, np.vstack([half, -half]))
            return branching, branching
        return (model := TrueCube(features, task)), model


@storable("true-cube")
@dataclass(frozen=True, eq=False)
class TrueCube(Adviser, Predictor):
    """After any context, it buys the feature that holds the most information."""

    features: Features
    task: Task

    def predict(self, state: State) -> Array:
        return self._posterior(state).reshape(len(state), -1, cube.N_CLASSES).sum(axis=1)

    def advise(self, state: State, offers: Array) -> tuple[Array, Array]:
        densities = np.exp(-0.5 * ((GRID - LEVELS[:, None]) / cube.SIGMA) ** 2)
        densities /= densities.sum(axis=1, keepdims=True)
        means = self._model[0][:, self.features.starts[:-1], None]
        mixtures = np.tensordot(self._posterior(state), means == LEVELS, 1) @ densities
        information = _entropy(mixtures) - _entropy(densities[1])
        if self._has_context:
            information[:, 0] = np.log(cube.N_CLASSES)  # more than any other feature can hold
        # Some features tie exactly. The lowest is bought, whichever way the processor rounds.
        return best_per_price(information.round(6), offers)

    def _posterior(self, state: State) -> Array:
        """Over each pair of a block and a class."""
        means, spreads = self._model
        seen = state.present[:, self.features.owner] / spreads**2
        values = state.values * self.features.scale + self.features.offset
        return self.task.from_raw((seen * values) @ means.T - seen @ (means**2).T / 2)

    @property
    def _has_context(self) -> bool:
        return len(self.features) > cube.N_FEATURES

    @cached_property
    def _model(self) -> tuple[Array, Array]:
        """The columns' means for each block and class, and their standard deviations."""
        spreads = np.full(len(self.features.owner), cube.SIGMA)
        if not self._has_context:
            return cube_noisy.MEANS, spreads
        spreads[: cube_nm.BLOCKS] = cube_nm.CONTEXT_SIGMA
        blocks, pattern = np.eye(cube_nm.BLOCKS), cube_noisy.MEANS[:, : cube_nm.BLOCK_SIZE]
        means = cube_noisy.BACKGROUND + np.kron(blocks, pattern - cube_noisy.BACKGROUND)
        return np.hstack([blocks.repeat(cube.N_CLASSES, axis=0), means]), spreads


@storable("true-syn")
@dataclass(frozen=True, eq=False)
class TrueSyn(Adviser, Predictor):
    """It buys the switch, and then the features of that branch."""

    features: Features
    task: Task
    data: str
    draws: Array  # (draws, features) that stand in for the hidden values

    def predict(self, state: State) -> Array:
        return self._chances(state).mean(axis=1)

    def advise(self, state: State, offers: Array) -> tuple[Array, Array]:
        """The urge is the information in the rest of the branch, for each feature of it."""
        places = np.full((2, syn.N_FEATURES), syn.N_FEATURES)
        for side, branch in enumerate(self._branches):
            places[side, [syn.SWITCH, *branch.features]] = range(1 + len(branch.features))
        places = np.where(offers < np.inf, places[(state.values[:, syn.SWITCH] >= 0) * 1], np.inf)
        chances = self._chances(state)
        information = _entropy(chances.mean(axis=1)) - _entropy(chances).mean(axis=1)
        return places.argmin(axis=1), information / (places < syn.N_FEATURES).sum(axis=1).clip(1)

    def _chances(self, state: State) -> Array:
        """(cases, draws, classes)."""
        x = np.where(state.present[:, None], state.values[:, None], self.draws)
        chance = np.where(x[..., syn.SWITCH] < 0, *(each.chance(x) for each in self._branches))
        return np.stack([1 - chance, chance], axis=2, dtype=float)

    @property
    def _branches(self) -> tuple[syn.Branch, syn.Branch]:
        return vars(SOURCES.find(self.data))["branches"]


def _entropy(chances: Array) -> Array:
    return -(chances * np.log(chances + 1e-300)).sum(axis=-1)


METHOD = TrueModel
