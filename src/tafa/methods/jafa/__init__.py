"""JAFA: a set encoder, a classifier and a Q-network, trained together.

Shim, Hwang and Yang, "Joint Active Feature Acquisition and Classification with Variable-Size Set
Encoding", NeurIPS 2018. A purchase pays −λ × its price and stopping pays minus the classifier's
loss. Dueling double Q-learning runs on n-step returns from parallel episodes, with no replay
buffer. Each λ needs a fit of its own.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from tafa.core import (
    STOP,
    Agent,
    Array,
    Bill,
    Features,
    Look,
    Method,
    Policy,
    Predictor,
    Prices,
    Problem,
    Rows,
    Setup,
    State,
    Task,
    setting,
    storable,
)
from tafa.evaluation.episodes import Episodes
from tafa.evaluation.offers import kernel_prices, strike_off
from tafa.evaluation.rollout import rollout
from tafa.evaluation.validation import BestOnValidation
from tafa.methods.jafa.set_encoder import SetEncoder, TorchSetEncoder, embed, encode, read_set
from tafa.networks import torch_tools
from tafa.networks.kernels import forward, from_raw
from tafa.networks.network import Network
from tafa.networks.tokens import Tokens
from tafa.networks.torch_tools import tensor, to_numpy, torch
from tafa.trainers.training import Training, pretrain, round_progress

Weights = dict[str, Array]


@dataclass(frozen=True)
class Jafa(Method):
    width: int = setting(64, minimum=2)  # of the hidden layers
    memory: int = setting(32, minimum=1)  # of a feature's embedding, and of the LSTM
    reads: int = setting(2, minimum=1)  # times that the LSTM reads the set
    horizon: int = setting(50, minimum=1)  # purchases in a case, at most
    pretrain_steps: int = setting(2000, minimum=0)  # updates of the classifier on random subsets
    pretrain_size: int = setting(64, minimum=1)  # features in such a subset, at most
    # Joint updates at `anchor_lam`, made once, from which every λ then starts.
    anchor_steps: int = setting(0, minimum=0)
    anchor_lam: float = setting(0.02, minimum=0)
    steps: int = setting(4000, minimum=1)  # joint updates for each λ
    batch: int = setting(64, minimum=2)  # parallel episodes
    n_step: int = setting(4, minimum=1)  # moves of each episode in an update
    rate: float = setting(5e-3, exclusiveMinimum=0)  # the peak learning rate
    warm_rate: float = setting(2e-3, exclusiveMinimum=0)  # the peak, starting from the anchor
    # On the rate of the purchases' outputs. Each is seldom updated, so at the full rate its steps
    # are larger than the differences between features, and the policy follows the noise.
    # With None it is 4 over the number of features, and at most 1.
    purchase_rate_factor: float | None = setting(None, exclusiveMinimum=0)
    weight_decay: float = setting(0.01, minimum=0)
    value_weight: float = setting(1.0, exclusiveMinimum=0)  # of the Q loss, beside the task's
    huber: float = setting(1.0, exclusiveMinimum=0)  # the error at which the Q loss turns linear
    teach_stop: bool = True  # fit the value of stopping in every state, not only where it was tried
    target_interval: int = setting(50, minimum=1)  # updates between copies to the target network
    epsilon: float = setting(0.5, minimum=0, maximum=1)  # random moves, at first
    warm_epsilon: float = setting(0.3, minimum=0, maximum=1)  # at first, starting from the anchor
    final_epsilon: float = setting(0.1, minimum=0, maximum=1)  # from half way on
    # The chance that an episode buys on where the policy would stop, spread from 0 up to this.
    # Without it a weak classifier teaches stopping, and then never sees the sets it could use.
    overrun: float = setting(1.0, minimum=0, maximum=1)
    rounds: int = setting(15, minimum=1)  # validation checks in a joint phase
    patience: int | None = setting(10, minimum=1)  # checks without a better reward, before it stops
    check_rows: int = setting(2000, minimum=1)  # validation rows in a check

    look = Look("#117733", "P", place=8)
    assumes_log_loss = True
    is_slow_per_lam = True
    fit_only_settings = "steps", "warm_rate", "warm_epsilon"

    @torch_tools.isolated()
    def prepare(self, setup: Setup) -> Weights:
        learner = Learner(self, setup)
        pretrain(setup, self, learner.networks, learner.subset_loss)
        if self.anchor_steps:
            self._train(setup, learner, "anchor", self.anchor_lam, self.anchor_steps)
        return {name: to_numpy(value) for name, value in learner.networks.state_dict().items()}

    def under_cap(self, setup: Setup, shared: Weights) -> Weights:
        """Its `fit` goes on training, and meets the cap there."""
        return shared

    @torch_tools.isolated()
    def fit(self, setup: Setup, shared: Weights, lam: float) -> Agent:
        learner = Learner(self, setup)
        learner.networks.load_state_dict({name: torch.tensor(w) for name, w in shared.items()})
        if not self.anchor_steps:
            self._train(setup, learner, "joint", lam, self.steps)
            return learner.agent()
        best = BestOnValidation(setup.problem, self.check_rows, lam, learner.agent())
        warm = replace(self, rate=self.warm_rate, epsilon=self.warm_epsilon)
        warm._train(setup, learner, "joint", lam, self.steps)
        best.offer(learner.agent())  # a short run can end below the anchor that it started from
        return best.agent

    def _train(self, setup: Setup, learner: Learner, phase: str, lam: float, steps: int) -> None:
        problem, networks = setup.problem, learner.networks
        optimiser = torch_tools.AdamW(networks.parameters(), self.weight_decay)
        rounds = min(self.rounds, steps)
        training = Training(setup, phase, networks, [optimiser], rounds, self.patience)
        spread = np.linspace(0.1, 1, self.batch)
        for index, rng in training:
            # Episodes and the target network start afresh, so a checkpoint need hold neither.
            environment, losses = Environment(problem, self.batch, self.overrun, rng), []
            for step, progress in enumerate(round_progress(index, rounds, steps)):
                if step % self.target_interval == 0:
                    target = learner.target()
                rates = spread * np.interp(progress, [0, 0.5], [self.epsilon, self.final_epsilon])
                moves = environment.advance(learner.policy(), target, rates, self.n_step)
                task_loss, value_loss = learner.losses(moves, lam)
                rate = self.rate * torch_tools.one_cycle(progress)
                optimiser.descend(task_loss + self.value_weight * value_loss, rate)
                losses.append([task_loss.item(), value_loss.item()])
            metrics = dict(zip(["loss", "value_loss"], np.mean(losses, axis=0), strict=True))
            training.check(**metrics)
            log = rollout(learner.agent(), problem, problem.valid[: self.check_rows])
            training.report(reward=log.reward(lam), cost=log.mean(log.cost), **metrics)


class Moves(NamedTuple):
    """The last n moves of every episode. A move is a feature or STOP, which indexes Q's end."""

    tokens: Tokens  # the states in which they were made
    y: Array  # (cases, n)
    move: Array  # (cases, n)
    halts: Array  # (cases, n) whether the move was STOP, or would have been but for an overrun
    price: Array  # (cases, n)
    future: Array  # (cases,) the target network's value of the state after the last


class Environment:
    """Parallel episodes on training rows. One that stops starts again on a new row."""

    def __init__(
        self, problem: Problem, size: int, overrun: float, rng: np.random.Generator
    ) -> None:
        self.problem, self.rng = problem, rng
        self.overrun = rng.permutation(np.linspace(0, overrun, size))
        self.rows = problem.train.draw(size, rng)
        self.episodes = Episodes(problem.features, problem.prices, problem.train.x[self.rows])

    def advance(self, policy: JafaPolicy, target: Target, epsilon: Array, n: int) -> Moves:
        episodes, train, size = self.episodes, self.problem.train, len(self.rows)
        # The tokens are the purchases held at the start, and then one for each move.
        earlier = episodes.order[:, : episodes.bought.sum(axis=1).max()].copy()
        start = earlier.shape[1]
        held = np.zeros((size, n + 1, start + n), bool)
        held[:, 0, :start] = earlier >= 0
        rows, move = np.empty((2, size, n), np.int64)
        halts, price = np.empty((size, n), bool), np.zeros((size, n))
        for step in range(n):
            rows[:, step] = self.rows
            move[:, step], halts[:, step] = self._explore(policy, epsilon)
            buys = np.flatnonzero(move[:, step] != STOP)
            price[buys, step] = episodes.buy(buys, move[buys, step])
            held[buys, step + 1] = held[buys, step]
            held[buys, step + 1, start + step] = True
            stops = np.flatnonzero(move[:, step] == STOP)
            self.rows[stops] = train.draw(len(stops), self.rng)
            episodes.restart(stops, train.x[self.rows[stops]])
        state = episodes.state()
        future = target.values(state)[np.arange(size), policy.choose(state, episodes.bill())]
        token_rows = np.hstack([rows[:, :1].repeat(start, axis=1), rows])
        tokens = Tokens.gather(
            episodes.features, train.x, token_rows, np.hstack([earlier, move]), held[:, :-1]
        )
        return Moves(tokens, train.y[rows], move, halts, price, future)

    def _explore(self, policy: JafaPolicy, epsilon: Array) -> tuple[Array, Array]:
        state, bill = self.episodes.state(), self.episodes.bill()
        scores = policy.advantage(policy.encoder(state))
        strays = self.rng.random(len(scores)) < epsilon
        scores[strays] = self.rng.random((strays.sum(), scores.shape[1]))
        halts = policy.best_legal(scores, state, bill) == STOP
        scores[self.rng.random(len(scores)) < self.overrun, STOP] = -np.inf
        return policy.best_legal(scores, state, bill), halts


class Target(NamedTuple):
    """A frozen copy of the Q-network."""

    policy: JafaPolicy
    value: Network

    def values(self, state: State) -> Array:
        code = self.policy.encoder(state)
        advantage = self.policy.advantage(code)
        return self.value(code) + advantage - advantage.mean(axis=1, keepdims=True)


class Learner:
    """The torch networks, and the losses that train them."""

    def __init__(self, settings: Jafa, setup: Setup) -> None:
        self.settings, self.problem = settings, setup.problem
        self.device = torch_tools.torch_device(setup.device)
        features, width, code = setup.problem.features, settings.width, 2 * settings.memory
        self.horizon = min(settings.horizon, len(features))
        torch_tools.seed_torch(setup.rng("jafa"))
        self.encoder = TorchSetEncoder(features, width, settings.memory, settings.reads)
        self.classifier = torch_tools.mlp([code, width, width, setup.problem.task.n_outputs])
        self.trunk = torch_tools.mlp([code, width, width])
        self.value = torch_tools.mlp([width, width, 1])
        self.advantage = torch_tools.mlp([width, width, len(features) + 1])
        self.networks = torch.nn.ModuleList(
            [self.encoder.networks, self.classifier, self.trunk, self.value, self.advantage]
        ).to(self.device)
        # Under Adam, scaling an output scales its rate.
        factor = settings.purchase_rate_factor or min(1, 4 / len(features))
        self.scales = np.array([factor] * len(features) + [1], np.float32)

    def subset_loss(self, rows: Rows, rng: np.random.Generator) -> torch.Tensor:
        features = self.problem.features
        tokens = Tokens.random(features, rows, min(self.settings.pretrain_size, len(features)), rng)
        raw = self.classifier(self.encoder(tokens))
        y = tensor(rows.y.repeat(raw.shape[1]), self.device)
        return torch_tools.training_loss(self.problem.task, raw.flatten(0, 1), y)

    def q_values(self, code: torch.Tensor) -> torch.Tensor:
        hidden = self.trunk(code).relu()
        advantage = self.advantage(hidden) * tensor(self.scales, self.device)
        return advantage + (self.value(hidden) - advantage.mean(dim=1, keepdim=True))

    def losses(self, moves: Moves, lam: float) -> tuple[torch.Tensor, torch.Tensor]:
        """The classifier's loss and the Q-network's, from one pass through the encoder."""
        task, y = self.problem.task, tensor(moves.y.ravel(), self.device)
        code = self.encoder(moves.tokens).flatten(0, 1)
        raw, q = self.classifier(code), self.q_values(code)
        on_stopping = -torch_tools.task_loss(task, raw.detach(), y)
        returns = n_step_returns(moves, to_numpy(on_stopping).reshape(moves.y.shape), lam)

        def huber(values: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
            return torch.nn.functional.huber_loss(values, targets, delta=self.settings.huber)

        made = tensor(moves.move.reshape(-1, 1) % q.shape[1], self.device)
        value_loss = huber(q.gather(1, made)[:, 0], tensor(returns.ravel(), self.device))
        if self.settings.teach_stop:
            value_loss = value_loss + huber(q[:, STOP], on_stopping)
        return torch_tools.training_loss(task, raw, y), value_loss

    def policy(self) -> JafaPolicy:
        advantage = torch_tools.to_network(self.trunk, self.advantage)
        advantage.weights[-1] *= self.scales
        advantage.biases[-1] *= self.scales
        return JafaPolicy(self.encoder.export(), advantage, self.problem.prices, self.horizon)

    def target(self) -> Target:
        return Target(self.policy(), torch_tools.to_network(self.trunk, self.value))

    def agent(self) -> Agent:
        policy, classifier = self.policy(), torch_tools.to_network(self.classifier)
        features, task = self.problem.features, self.problem.task
        return Agent(policy, JafaPredictor(features, task, policy.encoder, classifier))


def n_step_returns(moves: Moves, on_stopping: Array, lam: float) -> Array:
    """(cases, n): the rewards from each move to the next halt, or else to `moves.future`."""
    returns, later = np.empty(moves.move.shape), moves.future
    for step in reversed(range(moves.move.shape[1])):
        on_buying = later - lam * moves.price[:, step]
        returns[:, step] = np.where(moves.move[:, step] == STOP, on_stopping[:, step], on_buying)
        later = np.where(moves.halts[:, step], on_stopping[:, step], on_buying)
    return returns


@storable("jafa-policy")
@dataclass(frozen=True, eq=False)
class JafaPolicy(Policy):
    encoder: SetEncoder
    # A score per feature, then one for stopping. Q adds the same to each, so it is not needed.
    advantage: Network
    prices: Prices
    horizon: int

    def choose(self, state: State, bill: Bill) -> Array:
        return self.best_legal(self.advantage(self.encoder(state)), state, bill)

    def best_legal(self, scores: Array, state: State, bill: Bill) -> Array:
        """A case that holds nothing may stop only if it can afford nothing."""
        buying = np.where(bill.offers < np.inf, scores[:, :STOP], -np.inf)
        stopping = np.where(state.bought.any(axis=1), scores[:, STOP], -np.inf)
        goes_on = (buying.max(axis=1) > stopping) & (bill.paid.sum(axis=1) < self.horizon)
        return np.where(goes_on, buying.argmax(axis=1), STOP)

    def decide(self, row: Array) -> Array:
        return _decide(row, *self._kernel_arguments)

    @cached_property
    def _kernel_arguments(self) -> tuple[Any, ...]:
        head = tuple(self.advantage.weights), tuple(self.advantage.biases)
        return self.encoder.kernel_arguments, *head, kernel_prices(self.prices), self.horizon


@storable("jafa-predictor")
@dataclass(frozen=True, eq=False)
class JafaPredictor(Predictor):
    features: Features
    task: Task
    encoder: SetEncoder
    classifier: Network

    def predict(self, state: State) -> Array:
        return self.task.from_raw(self.classifier(self.encoder(state)))

    def predict_one(self, row: Array, bought: Array) -> Array:
        return _predict_one(row, bought, *self._kernel_arguments)

    @cached_property
    def _kernel_arguments(self) -> tuple[Any, ...]:
        weights, biases = tuple(self.classifier.weights), tuple(self.classifier.biases)
        return self.encoder.kernel_arguments, weights, biases, self.task.is_regression


@njit(cache=True, nogil=True)
def _decide(
    row: Array,
    encoder: tuple[Any, ...],
    weights: tuple[Array, ...],
    biases: tuple[Array, ...],
    tariff: tuple[Array, Array, Array, float],
    horizon: int,
) -> Array:
    """The purchases of one case. Each is embedded once."""
    opening, price, panel, allowance = tariff
    offers, order = opening.copy(), np.empty(horizon, np.int64)
    embedded = np.empty((horizon, len(weights[0]) // 2), np.float32)
    for step in range(horizon):
        scores = forward(read_set(embedded[:step], encoder), weights, biases)
        best, best_score = STOP, scores[STOP] if step else -np.inf
        for feature in range(len(offers)):
            if scores[feature] > best_score and offers[feature] < np.inf:
                best, best_score = feature, scores[feature]
        if best == STOP:
            return order[:step]
        order[step] = best
        allowance -= offers[best]
        embed(embedded[step], row, best, encoder)
        strike_off(offers, best, price, panel, allowance)
    return order


@njit(cache=True, nogil=True)
def _predict_one(
    row: Array,
    bought: Array,
    encoder: tuple[Any, ...],
    weights: tuple[Array, ...],
    biases: tuple[Array, ...],
    is_regression: bool,
) -> Array:
    return from_raw(forward(encode(row, bought, encoder), weights, biases), is_regression)


METHOD = Jafa
