"""A weighted mean of several predictors, and the weights that held-out rows give them."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from tafa.core import Array, Features, Predictor, Rows, State, Task, storable
from tafa.core.contracts import stacked_losses
from tafa.core.objective import MIN_PROBABILITY
from tafa.core.sampling import Sampler

# Few rows should leave the weights near equal and the power near 1. These are the strengths of
# the two priors, in nats.
EVENNESS, CALIBRATION = 0.3, 4.0
NEGLIGIBLE = 0.04  # a member with less weight is left out


class Mix(NamedTuple):
    weights: Array  # they sum to 1
    power: float = 1.0  # of the mean probabilities: above 1 it sharpens them

    def of(self, task: Task, predictions: Array) -> Array:
        """From (members, cases, outputs)."""
        mean = (predictions.T @ self.weights).T
        if task.is_regression:
            return mean
        odds = np.maximum(mean, MIN_PROBABILITY, dtype=float) ** self.power
        return odds / odds.sum(axis=1, keepdims=True)


@storable("blend")
@dataclass(frozen=True, eq=False)
class Blend(Predictor):
    features: Features
    task: Task
    members: list[Predictor]
    weights: Array
    power: float

    is_tunable = True

    @classmethod
    def of(cls, members: list[Predictor], mix: Mix) -> Self:
        """`members` are those that have a weight."""
        weights = mix.weights[mix.weights > 0]
        return cls(members[0].features, members[0].task, members, weights, mix.power)

    def predict(self, state: State) -> Array:
        predictions = np.array([member.predict(state) for member in self.members])
        return Mix(self.weights, self.power).of(self.task, predictions)

    def predict_one(self, row: Array, bought: Array) -> Array:
        predictions = np.array([member.predict_one(row, bought) for member in self.members])
        return Mix(self.weights, self.power).of(self.task, predictions[:, None])[0]

    def tuned(
        self,
        train: Sampler,
        held_out: tuple[Rows, Array],
        steps: int,
        rng: np.random.Generator,
        device: str,
        thorough: bool = False,
    ) -> Self:
        given = train, held_out, steps, rng, device, thorough
        return replace(self, members=[member.tuned(*given) for member in self.members])

    def subset_losses(self, rows: Rows, subsets: Array) -> Array:
        return stacked_losses(self, rows, subsets)


def best_mix(task: Task, predictions: Array, y: Array) -> Mix:
    """The likeliest mix of (members, cases, outputs), for rows that no member was trained on."""
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    def cost(parameters: Array) -> float:
        logs, log_power = log_softmax(parameters[1:]), parameters[0]
        loss = task.loss(Mix(np.exp(logs), np.exp(log_power)).of(task, predictions), y).mean()
        misfit = np.log(loss + 1e-12) / 2 if task.is_regression else loss
        return len(y) * misfit - EVENNESS * logs.sum() + CALIBRATION * log_power**2

    count = len(predictions) + 1
    found = minimize(cost, np.zeros(count), bounds=[(-5, 5)] * count, tol=1e-5).x
    weights = np.exp(log_softmax(found[1:]))
    weights[weights < NEGLIGIBLE] = 0
    return Mix(weights / weights.sum(), float(np.exp(found[0])))
