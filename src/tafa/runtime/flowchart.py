"""The flowchart as a model. It is both the policy and the predictor."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tafa.core import STOP, Array, Bill, Features, Policy, Predictor, State, Task, storable


@storable("flowchart-question")
@dataclass(frozen=True)
class Question:
    """Whether an encoded column is at most a bound. With no finite one, whether it has a value."""

    column: int
    bound: float  # in the table's own units
    empty_is_low: bool

    def is_low(self, features: Features, values: Array) -> Array:
        bound = np.float32(features.encoded(self.column, self.bound))
        return np.where(np.isnan(values), self.empty_is_low, values <= bound)


@storable("flowchart-step")
@dataclass(frozen=True, eq=False)
class Step:
    order: list[int]  # the features to order on getting here
    prediction: Array
    share: float  # of the cases get here
    question: Question | None
    branches: list["Step"]  # the low one and the high one, or none at an end


@storable("flowchart")
@dataclass(frozen=True, eq=False)
class Flowchart(Policy, Predictor):
    features: Features
    task: Task
    start: Step

    def choose(self, state: State, bill: Bill) -> Array:
        choices = np.full(len(state), STOP)
        for step, cases in self._passed(state):
            for feature in step.order:
                is_due = (choices[cases] == STOP) & (bill.offers[cases, feature] < np.inf)
                choices[cases[is_due]] = feature
        return choices

    def predict(self, state: State) -> Array:
        predictions = np.empty((len(state), self.task.n_outputs))
        for step, cases in self._passed(state):
            predictions[cases] = step.prediction
        return predictions

    def _passed(self, state: State) -> Iterator[tuple[Step, Array]]:
        """Each step with the cases that have got to it, and only then the steps after it.

        A test that a case cannot have counts as empty.
        """
        is_settled = state.bought if state.unavailable is None else state.bought | state.unavailable
        x, waiting = state.with_blanks(), [(self.start, np.arange(len(state)))]
        while waiting:
            step, cases = waiting.pop()
            yield step, cases
            if step.question and len(cases):
                cases = cases[is_settled[cases, self.features.owner[step.question.column]]]
                is_low = step.question.is_low(self.features, x[cases, step.question.column])
                waiting += zip(step.branches, (cases[is_low], cases[~is_low]), strict=True)
