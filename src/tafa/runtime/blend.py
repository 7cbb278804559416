"""A weighted mean of several predictors."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from tafa.core import Array, Features, Predictor, Rows, State, Task, storable
from tafa.core.contracts import stacked_losses
from tafa.core.objective import MIN_PROBABILITY
from tafa.core.sampling import Sampler


class Mix(NamedTuple):
    weights: Array  # they sum to 1
    power: float = 1.0  # of the mean probabilities, which above 1 sharpens them, or of the variance

    def of(self, task: Task, predictions: Array) -> Array:
        """From (members, cases, outputs)."""
        mean = (predictions.T @ self.weights).T
        if task.is_regression:
            mean[:, 1] **= self.power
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
