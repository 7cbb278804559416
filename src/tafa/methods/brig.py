"""BRiG: for each number of purchases that are left, a network gives the final loss to expect.

"Bellman Risk-to-Go Learning for Non-Myopic Active Feature Acquisition", arXiv 2608.02305. The first
network learns the predictor's loss after one more purchase, and each later one learns the least
value of the one before. As published it knows neither prices nor stopping. Here a candidate is
charged λ times its price, and validation rows choose how many purchases every case makes.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tafa.core import (
    STOP,
    Agent,
    Array,
    Bill,
    Features,
    Look,
    Method,
    Policy,
    Rows,
    Setup,
    State,
    setting,
    storable,
)
from tafa.evaluation.rollout import validation_reward
from tafa.networks import torch_tools
from tafa.networks.network import Network
from tafa.networks.torch_tools import tensor, torch
from tafa.trainers.training import train

FIRST_STEPS = 4  # A factor for the first network. Each later one starts from the one before.
WALKS = 8000  # behind the states that one network learns from, at most
OPENING_WEIGHT = 0.1  # of the empty state's second term
FEWEST_OPENING_ROWS = 32  # With fewer rows for each first purchase, that term would be noise.
# Of the error that a state's candidates share. Only their differences decide a purchase.
SHARED_WEIGHT = 0.1


@dataclass(frozen=True)
class Brig(Method):
    width: int = setting(128, minimum=1)  # of the two hidden layers
    horizon: int = setting(20, minimum=1)  # purchases in a case, at most
    steps: int = setting(500, minimum=1)  # for each network
    batch: int = setting(64, minimum=1)  # states in an update
    tries: int = setting(16, minimum=2)  # candidates whose value is learnt in each state
    rate: float = setting(0.002, exclusiveMinimum=0)
    weight_decay: float = setting(0.1, minimum=0)
    rounds: int = setting(2, minimum=1)  # validation checks for each network
    check_rows: int = setting(1500, minimum=1)  # validation rows that choose the purchases' number

    look = Look("#6699CC", "p", place=13)
    fit_only_settings = ()

    @torch_tools.isolated()
    def prepare(self, setup: Setup) -> list[Network]:
        features, chain = setup.problem.features, list[Network]()
        torch_tools.seed_torch(setup.rng("brig"))
        network = torch_tools.mlp([features.n_inputs, self.width, self.width, len(features)])
        network.to(torch_tools.torch_device(setup.device))
        for _ in range(min(self.horizon, len(features))):
            self._learn_next(setup, network, chain)
            chain.append(torch_tools.to_network(network))
        return chain

    def under_cap(self, setup: Setup, shared: list[Network]) -> list[Network]:
        """The networks know of no cap. A case passes over what does not fit."""
        return shared

    def fit(self, setup: Setup, shared: list[Network], lam: float) -> Agent:
        problem = setup.problem
        counts = range(min(len(shared), problem.prices.most_features) + 1)
        agents = (Agent(Countdown(shared[:count], lam), setup.predictor) for count in counts)
        return max(
            agents, key=lambda agent: validation_reward(agent, problem, lam, self.check_rows)
        )

    def _learn_next(self, setup: Setup, network: torch.nn.Module, chain: list[Network]) -> None:
        """Train the network for one more purchase left than the chain's last."""
        problem, features = setup.problem, setup.problem.features
        device, rng = torch_tools.torch_device(setup.device), setup.rng("states", len(chain))
        cases, states = self._states(setup, chain, rng)
        openings = self._opening_losses(setup, chain, rng)

        def batch_loss(_: Rows, rng: np.random.Generator, progress: float) -> torch.Tensor:
            drawn = rng.integers(len(cases), size=self.batch)
            rows, held = cases[drawn], states[drawn]
            tries = (rng.random(held.shape) + held).argsort(axis=1)[:, : self.tries]
            is_new = tensor(~np.take_along_axis(held, tries, 1), device)
            targets = tensor(_values_after(setup, chain, rows, held, tries), device)
            inputs = State.reveal(features, rows.x, held).inputs()
            values = network(tensor(np.vstack([inputs, 0 * inputs[:1]]), device))
            errors = (values[:-1].gather(1, tensor(tries, device)) - targets) * is_new
            shared = errors.sum(dim=1, keepdim=True) / is_new.sum(dim=1, keepdim=True)
            loss = ((errors - shared).square() + SHARED_WEIGHT * shared.square())[is_new].mean()
            if openings is None:
                return loss
            return loss + OPENING_WEIGHT * (values[-1] - tensor(openings, device)).var(correction=0)

        def reward() -> float:
            valid = problem.valid[: max(self.check_rows // 4, 1)]
            nothing = np.zeros((len(valid), len(features)), bool)
            held = _played(features, [*chain, torch_tools.to_network(network)], valid, nothing)
            return -float(valid.mean(setup.predictor.losses(valid, held)))

        settings = self.with_settings({} if chain else {"steps": FIRST_STEPS * self.steps})
        train(setup, settings, network, batch_loss, reward, f"left-{len(chain) + 1}")

    def _states(
        self, setup: Setup, chain: list[Network], rng: np.random.Generator
    ) -> tuple[Rows, Array]:
        """Return rows with sets of every size that leaves room, from random ones to the chain's."""
        features, count = setup.problem.features, min(WALKS, self.steps * self.batch // 4 + 1)
        rows, held = setup.problem.train.batch(count, rng), np.zeros((count, len(features)), bool)
        sizes = rng.integers(min(self.horizon, len(features)) - len(chain), size=count)
        strays = rng.random(count) ** 2
        for step in range(sizes.max()):
            cases = np.flatnonzero(sizes > step)
            values = rng.random((len(cases), len(features)), np.float32)
            if chain:
                follows = rng.random(len(cases)) > strays[cases]
                own = State.reveal(features, rows.x[cases[follows]], held[cases[follows]])
                values[follows] = chain[-1](own.inputs())
            held[cases, np.where(held[cases], np.inf, values).argmin(axis=1)] = True
        return rows, held

    def _opening_losses(
        self, setup: Setup, chain: list[Network], rng: np.random.Generator
    ) -> Array | None:
        """Return each first purchase's real mean loss, once the chain has made the rest."""
        features, firsts = setup.problem.features, np.eye(len(setup.problem.features), dtype=bool)
        if (count := self.steps * self.batch // len(features)) < FEWEST_OPENING_ROWS:
            return None
        rows = setup.problem.train.batch(count, rng)
        ends = (_played(features, chain, rows, np.tile(first, (count, 1))) for first in firsts)
        return np.array([setup.predictor.losses(rows, held).mean() for held in ends])


def _values_after(
    setup: Setup, chain: list[Network], rows: Rows, held: Array, tries: Array
) -> Array:
    """Return the final loss to expect after each try, as (rows, tries)."""
    copies, after = (
        rows[np.arange(len(rows)).repeat(tries.shape[1])],
        held.repeat(tries.shape[1], 0),
    )
    after[np.arange(len(after)), tries.ravel()] = True
    if not chain:
        return setup.predictor.losses(copies, after).reshape(tries.shape)
    values = chain[-1](State.reveal(setup.problem.features, copies.x, after).inputs())
    return np.where(after, np.inf, values).min(axis=1).reshape(tries.shape)


def _played(features: Features, chain: list[Network], rows: Rows, held: Array) -> Array:
    """Return what the rows hold after one more purchase for each network."""
    for network in chain[::-1]:
        values = np.where(held, np.inf, network(State.reveal(features, rows.x, held).inputs()))
        held = held | (np.arange(len(features)) == values.argmin(axis=1, keepdims=True))
    return held


@storable("brig-countdown")
@dataclass(frozen=True, eq=False)
class Countdown(Policy):
    """Makes one purchase for each network, and asks the last network first."""

    chain: list[Network]
    lam: float

    def choose(self, state: State, bill: Bill) -> Array:
        choices, left = np.full(len(state), STOP), len(self.chain) - bill.paid.sum(axis=1)
        for count in np.unique(left[left > 0]):
            cases = np.flatnonzero(left == count)
            values = self.chain[count - 1](state[cases].inputs())
            offers = bill.offers[cases]
            charges = self.lam * np.nan_to_num(offers, posinf=0)
            choices[cases] = np.where(offers < np.inf, values + charges, np.inf).argmin(axis=1)
        return choices


METHOD = Brig
