"""DIME: buy the feature with the most estimated information per unit of price.

Gadgil, Covert and Lee, "Estimating Conditional Mutual Information for Dynamic Feature Selection",
ICLR 2024. A predictor and a value head share two layers. The value of a feature is a share of the
predictor's present uncertainty, regressed on the drop in loss that buying it brings. Buying goes on
while the best value per price exceeds λ, so one fit serves every λ.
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
    Look,
    Method,
    Policy,
    Prices,
    Problem,
    Rows,
    Setup,
    State,
    setting,
    storable,
)
from tafa.core.objective import reward
from tafa.evaluation.offers import kernel_prices, strike_off
from tafa.networks import torch_tools
from tafa.networks.kernels import add_token, dense, entropy, from_raw
from tafa.networks.network import Network
from tafa.networks.tokens import Tokens, token_layer
from tafa.networks.torch_tools import tensor, torch
from tafa.predictors.mlp import MaskedMLP
from tafa.trainers.training import Training, pretrain, round_progress

# Added to every price, so that free features come first and are still ranked by their value.
TINY_PRICE = 1e-9
# Checkpoints are compared by their mean reward over these λ, in units of the mean price.
CHECK_LAMS = np.geomspace(0.005, 0.16, 6)


@dataclass(frozen=True)
class Dime(Method):
    width: int = setting(96, minimum=1)  # of the two shared layers
    dropout: float = setting(0.0, minimum=0, exclusiveMaximum=1)
    horizon: int = setting(50, minimum=1)  # purchases in a training episode, and at most in a case
    pretrain_steps: int = setting(500, minimum=0)  # updates of the predictor on random subsets
    steps: int = setting(6000, minimum=1)  # joint updates
    batch: int = setting(64, minimum=1)  # episodes in an update
    rate: float = setting(0.015, exclusiveMinimum=0)  # the peak learning rate
    weight_decay: float = setting(0.02, minimum=0)
    value_weight: float = setting(1.0, exclusiveMinimum=0)  # of the value loss, beside the task's
    epsilon: float = setting(0.1, exclusiveMinimum=0, maximum=1)  # random purchases, at first
    final_epsilon: float = setting(0.01, exclusiveMinimum=0, maximum=1)  # and at the end
    rounds: int = setting(20, minimum=1)  # validation checks in the joint phase
    patience: int | None = setting(10, minimum=1)  # checks without a better reward, before it stops
    check_rows: int = setting(4000, minimum=1)  # validation rows in a check

    look = Look("#DDCC77", "D", place=7)
    assumes_log_loss = True
    fit_only_settings = ()

    @torch_tools.isolated()
    def prepare(self, setup: Setup) -> DimePolicy:
        torch_tools.seed_torch(setup.rng("dime"))
        learner = Learner(self, setup.problem, torch_tools.torch_device(setup.device))
        pretrain(setup, self, learner.networks, learner.subset_loss)
        self._train(setup, learner)
        return learner.policy()

    def under_cap(self, setup: Setup, shared: DimePolicy) -> DimePolicy:
        return replace(shared, prices=setup.problem.prices)

    def fit(self, setup: Setup, shared: DimePolicy, lam: float) -> Agent:
        return Agent(replace(shared, lam=float(lam)), shared.predictor)

    def _train(self, setup: Setup, learner: Learner) -> None:
        problem, networks = setup.problem, learner.networks.train()
        optimiser = torch_tools.AdamW(networks.parameters(), self.weight_decay)
        rounds = min(self.rounds, self.steps)
        training = Training(setup, "joint", networks, [optimiser], rounds, self.patience)
        for index, rng in training:
            losses = []
            for progress in round_progress(index, rounds, self.steps):
                rows = problem.train.batch(self.batch, rng)
                epsilon = self.epsilon * (self.final_epsilon / self.epsilon) ** progress
                draws = rng.random((self.batch, learner.horizon)) / epsilon
                task_loss, value_loss = learner.losses(rows, learner.policy().walk(rows, draws))
                rate = self.rate * torch_tools.one_cycle(progress)
                optimiser.descend(task_loss + self.value_weight * value_loss, rate)
                losses.append([task_loss.item(), value_loss.item()])
            metrics = dict(zip(["loss", "value_loss"], np.mean(losses, axis=0), strict=True))
            training.check(**metrics)
            valid = problem.valid[: self.check_rows]
            training.report(reward=mean_reward(learner.policy(), valid), **metrics)


class Learner:
    """The torch networks, and the losses that train them."""

    def __init__(self, settings: Dime, problem: Problem, device: torch.device) -> None:
        self.problem, self.device, self.dropout = problem, device, settings.dropout
        features, width = problem.features, settings.width
        self.horizon = min(settings.horizon, len(features))
        self.first = token_layer(features, width, self.horizon)
        self.second = torch.nn.Linear(width, width)
        self.answer = torch.nn.Linear(width, problem.task.n_outputs)
        self.value = torch.nn.Linear(width, len(features))
        self.networks = torch.nn.ModuleList([self.first, self.second, self.answer, self.value])
        self.networks.to(device)

    def hidden(self, tokens: Tokens) -> torch.Tensor:
        def activate(x: torch.Tensor) -> torch.Tensor:
            return torch.nn.functional.dropout(x.relu_(), self.dropout, self.networks.training)

        first = activate(tokens.summed(self.first))
        return activate(self.second(first.flatten(0, 1))).view_as(first)

    def subset_loss(self, rows: Rows, rng: np.random.Generator) -> torch.Tensor:
        tokens = Tokens.random(self.problem.features, rows, self.horizon, rng)
        raw = self.answer(self.hidden(tokens))
        y = tensor(rows.y.repeat(raw.shape[1]), self.device)
        return torch_tools.training_loss(self.problem.task, raw.flatten(0, 1), y)

    def losses(self, rows: Rows, walks: Walks) -> tuple[torch.Tensor, torch.Tensor]:
        """The predictor's loss and the value head's, over all the states of the walks at once."""
        made = walks.order != STOP
        held = np.tri(self.horizon + 1, self.horizon, -1, bool) & made[:, None]
        cases = np.arange(len(rows))[:, None]
        hidden = self.hidden(Tokens.gather(self.problem.features, rows.x, cases, walks.order, held))
        y = tensor(rows.y.repeat(self.horizon + 1), self.device)
        raw = self.answer(hidden).flatten(0, 1)
        task_loss = torch_tools.training_loss(self.problem.task, raw, y)

        # Only the output of the feature bought has a target, so only it is computed.
        bought = tensor(np.pad(walks.order, [(0, 0), (0, 1)]).clip(min=0), self.device)
        weights = torch.nn.functional.embedding(bought, self.value.weight)
        share = ((hidden * weights).sum(dim=2) + self.value.bias[bought])[:, :-1].sigmoid()
        drop = tensor(-np.diff(walks.loss), self.device)
        error = share * tensor(walks.uncertainty, self.device) - drop
        return task_loss, (error * tensor(made, self.device)).square().sum() / len(y)

    def policy(self) -> DimePolicy:
        problem = self.problem
        network = torch_tools.to_network(self.first, self.second, self.answer)
        predictor = MaskedMLP(problem.features, problem.task, network)
        return DimePolicy(
            predictor, torch_tools.to_network(self.value), problem.prices, self.horizon
        )


class Walks(NamedTuple):
    """Episodes that never stop by choice. One that reaches the cap stays where it is."""

    order: Array  # (cases, horizon) the purchases, then STOP
    worth: Array  # (cases, horizon) the best value per price before each, then -inf
    uncertainty: Array  # (cases, horizon) before each
    loss: Array  # (cases, horizon + 1) in each state
    cost: Array  # (cases, horizon + 1)


def mean_reward(policy: DimePolicy, rows: Rows) -> float:
    """The reward averaged over CHECK_LAMS. Each λ stops somewhere along the same greedy walk."""
    walks = policy.walk(rows, np.ones((len(rows), policy.horizon)))
    cases, rewards = np.arange(len(rows)), []
    for lam in CHECK_LAMS / policy.prices.typical:
        stop = np.cumprod(walks.worth > lam, axis=1).sum(axis=1)
        rewards.append(rows.mean(reward(walks.loss[cases, stop], walks.cost[cases, stop], lam)))
    return float(np.mean(rewards))


@storable("dime-policy")
@dataclass(frozen=True, eq=False)
class DimePolicy(Policy):
    predictor: MaskedMLP
    value: Network  # from the predictor's last hidden layer to a logit per feature
    prices: Prices
    horizon: int
    lam: float = 0.0

    def information(self, state: State) -> Array:
        """(cases, features): the drop in loss that each purchase is expected to bring."""
        network, task = self.predictor.network, self.predictor.task
        hidden = np.maximum(Network(network.weights[:2], network.biases[:2])(state.inputs()), 0)
        predicted = task.from_raw(hidden @ network.weights[2] + network.biases[2])
        uncertainty = task.uncertainty(predicted)
        odds_against = np.exp(np.minimum(-self.value(hidden), 700), dtype=float)
        return uncertainty[:, None] / (1 + odds_against)

    def choose(self, state: State, bill: Bill) -> Array:
        worth = self.information(state) / (bill.offers + TINY_PRICE)
        goes_on = (worth.max(axis=1) > self.lam) & (bill.paid.sum(axis=1) < self.horizon)
        return np.where(goes_on, worth.argmax(axis=1), STOP)

    def decide(self, row: Array) -> Array:
        return _walk(row, self.lam, *self._greedy, *self._kernel_arguments)

    def walk(self, rows: Rows, draws: Array) -> Walks:
        """Where a draw is below 1, it picks among the offers in place of the value head."""
        task = self.predictor.task
        order, notes = _walk_rows(rows.x, draws, task.n_outputs, *self._kernel_arguments)
        predictions = notes[..., PREDICTION:].reshape(-1, task.n_outputs)
        loss = task.loss(predictions, rows.y.repeat(self.horizon + 1)).reshape(len(rows), -1)
        return Walks(
            order, notes[:, :-1, WORTH], notes[:, :-1, UNCERTAINTY], loss, notes[..., COST]
        )

    @cached_property
    def _greedy(self) -> tuple[Array, Array]:
        """Draws that never explore, and no room for notes."""
        return np.ones(self.horizon), np.empty((0, 0))

    @cached_property
    def _kernel_arguments(self) -> tuple[Any, ...]:
        predictor = self.predictor
        return (
            (*predictor.network.weights, *self.value.weights),
            (*predictor.network.biases, *self.value.biases),
            predictor.features.starts,
            predictor.task.is_regression,
            kernel_prices(self.prices),
        )


# The columns of what `_walk` notes down in each state.
WORTH, UNCERTAINTY, COST, PREDICTION = range(4)


@njit(cache=True, nogil=True)
def _walk(
    row: Array,
    lam: float,
    draws: Array,
    notes: Array,
    weights: tuple[Array, ...],
    biases: tuple[Array, ...],
    starts: Array,
    is_regression: bool,
    tariff: tuple[Array, Array, Array, float],
) -> Array:
    """The purchases of one case. The first layer is a running sum over them."""
    opening, price, panel, limit = tariff
    offers, first, cost = opening.copy(), biases[0].copy(), 0.0
    order = np.empty(len(draws), np.int64)
    for step in range(len(draws) + 1):
        hidden = dense(np.maximum(first, np.float32(0)), weights[1], biases[1], True)
        predicted = from_raw(dense(hidden, weights[2], biases[2], False), is_regression)
        uncertainty = predicted[1] if is_regression else entropy(predicted)
        feature, worth = STOP, -np.inf
        if step < len(draws):
            feature, share = _best_offer(dense(hidden, weights[3], biases[3], False), offers)
            worth = -np.inf if feature == STOP else share * uncertainty
        if len(notes):
            for later in range(step, len(notes) if not worth > lam else step + 1):
                notes[later, WORTH], notes[later, COST] = worth, cost
                notes[later, UNCERTAINTY] = uncertainty
                for output in range(len(predicted)):
                    notes[later, PREDICTION + output] = predicted[output]
        if not worth > lam:
            break
        if draws[step] < 1:
            on_offer = np.flatnonzero(offers < np.inf)
            feature = on_offer[int(draws[step] * len(on_offer))]
        order[step] = feature
        cost += offers[feature]
        add_token(first, weights[0], row, feature, starts)
        strike_off(offers, feature, price, panel, limit - cost)
    return order[:step]


@njit(cache=True, nogil=True)
def _walk_rows(x: Array, draws: Array, n_outputs: int, *model: Any) -> tuple[Array, Array]:
    order = np.full(draws.shape, STOP)
    notes = np.empty((len(x), draws.shape[1] + 1, PREDICTION + n_outputs))
    for case in range(len(x)):
        for step, feature in enumerate(_walk(x[case], -1.0, draws[case], notes[case], *model)):
            order[case, step] = feature
    return order, notes


@njit(cache=True, nogil=True)
def _best_offer(logits: Array, offers: Array) -> tuple[int, float]:
    """The feature with the largest share of the uncertainty per price, and that ratio."""
    best, best_ratio, best_logit, best_offer = STOP, -1.0, -np.inf, np.inf
    for feature in range(len(offers)):
        logit, offer = np.float64(logits[feature]), offers[feature]
        # Most features are neither better nor cheaper than the best so far, and need no exp.
        if (logit > best_logit or offer < best_offer) and offer < np.inf:
            ratio = 1 / ((1 + np.exp(-logit)) * (offer + TINY_PRICE))
            if ratio > best_ratio:
                best, best_ratio, best_logit, best_offer = feature, ratio, logit, offer
    return best, best_ratio


METHOD = Dime
