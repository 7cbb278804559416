"""Scoring by what a wrong answer costs, in place of the log loss."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from tafa.core.contracts import Predictor, stacked_losses
from tafa.core.objective import MIN_PROBABILITY, Array, Task
from tafa.core.problem import Features, Rows
from tafa.core.sampling import Sampler
from tafa.core.state import State
from tafa.core.storage import storable


@storable("decision-task")
@dataclass(frozen=True, eq=False)
class DecisionTask(Task):
    """The answer is the class with the least expected cost, and the loss is what it really costs.

    So a purchase that moves the probabilities, but cannot change the answer, gains nothing.
    """

    regrets: Array = field(kw_only=True)  # (true, answered) each row's least is 0

    @property
    def n_answers(self) -> int:
        return int(self.regrets.shape[1])

    def answer(self, predictions: Array) -> Array:
        return (predictions @ self.regrets).argmin(axis=1)

    def loss(self, predictions: Array, y: Array) -> Array:
        return self.regrets[y, self.answer(predictions)]

    def uncertainty(self, predictions: Array) -> Array:
        return (predictions @ self.regrets).min(axis=1)

    def divergence(self, after: Array, before: Array) -> Array:
        risks = after @ self.regrets
        return risks[np.arange(len(risks)), self.answer(before)] - risks.min(axis=1)


@storable("tilted-task")
@dataclass(frozen=True, eq=False)
class TiltedTask(Task):
    """The log loss in a population in which each class is so many times as common.

    It is least sure where the tilted odds are even, so a policy buys most for the cases near there.
    """

    weights: Array = field(kw_only=True)  # (classes,)

    def answer(self, predictions: Array) -> Array:
        return (predictions * self.weights).argmax(axis=1)

    def loss(self, predictions: Array, y: Array) -> Array:
        return -self.weights[y] * self._logs(predictions)[np.arange(len(y)), y]

    def uncertainty(self, predictions: Array) -> Array:
        return -(predictions * self._logs(predictions)) @ self.weights

    def divergence(self, after: Array, before: Array) -> Array:
        return (after * (self._logs(after) - self._logs(before))) @ self.weights

    def _logs(self, predictions: Array) -> Array:
        odds = np.maximum(predictions, MIN_PROBABILITY) * self.weights
        return np.log(odds / odds.sum(axis=1, keepdims=True))


@storable("rescored-predictor")
@dataclass(frozen=True, eq=False)
class Rescored(Predictor):
    """Searches see the losses of `task`, while `inner` learns by log loss and stays calibrated."""

    features: Features
    task: Task
    inner: Predictor

    @property
    def is_tunable(self) -> bool:  # type: ignore[override]
        return self.inner.is_tunable

    def predict(self, state: State) -> Array:
        return self.inner.predict(state)

    def predict_one(self, row: Array, bought: Array) -> Array:
        return self.inner.predict_one(row, bought)

    def predict_ahead(self, x: Array, bought: Array, tries: Array) -> Array:
        return self.inner.predict_ahead(x, bought, tries)

    def subset_losses(self, rows: Rows, subsets: Array) -> Array:
        return stacked_losses(self, rows, subsets)

    def tuned(
        self,
        train: Sampler,
        held_out: tuple[Rows, Array],
        steps: int,
        rng: np.random.Generator,
        device: str,
        thorough: bool = False,
    ) -> Self:
        return replace(self, inner=self.inner.tuned(train, held_out, steps, rng, device, thorough))
