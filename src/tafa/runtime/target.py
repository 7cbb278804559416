"""A user's target column: its classes or its scale, and what a wrong answer costs."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from tafa.core import Array, TafaError, Task, storable
from tafa.core.decisions import DecisionTask
from tafa.core.errors import unknown
from tafa.core.text import plain_number

MAX_CLASSES = 200


@storable("target")
@dataclass(frozen=True, eq=False)
class Target:
    classes: list[Any]  # ascending; empty for a number
    offset: float = 0.0
    scale: float = 1.0  # of the number, or of the costs of errors
    error_costs: Array | None = None  # (true, answered)
    rarest: int | None = None  # the number of that class
    is_never_negative: bool = False
    further: list[str] = field(default_factory=list)  # the answers that are no class
    # Each is a class and a chance, from which that class is the answer. The first has precedence.
    floors: list[Any] = field(default_factory=list)

    @classmethod
    def of(cls, y: Array, is_regression: bool, weights: Array | None = None) -> Self:
        if len(y) < 2:
            raise TafaError(f"there is {len(y)} sample to learn from; it takes at least 2 rows")
        if is_regression:
            mean = float(np.average(y, weights=weights))
            spread = float(np.sqrt(np.average(np.square(y - mean), weights=weights)))
            return cls([], mean, spread or 1.0, is_never_negative=bool(y.min() >= 0))
        labels, places = np.unique(y, return_inverse=True)
        classes, counts = labels.tolist(), np.bincount(places, weights)
        if len(classes) < 2:
            raise TafaError(f"the target has only one class, {classes[0]!r}")
        if len(classes) > MAX_CLASSES:
            raise TafaError(f"the target has {len(classes):,} classes; the limit is {MAX_CLASSES}")
        return cls(classes, rarest=len(counts) - 1 - int(counts[::-1].argmin()))

    def costed(
        self, error_costs: Array, further: list[str], y: Array, weights: Array | None
    ) -> Self:
        """Scaled so that a blind answer has a loss of 0.5, as it has about that in log loss."""
        regrets = error_costs - error_costs.min(axis=1, keepdims=True)
        blind = np.average(regrets[self.encode(y)], axis=0, weights=weights).min() or regrets.max()
        return replace(self, scale=2 * float(blind), error_costs=error_costs, further=further)

    @cached_property
    def task(self) -> Task:
        if (costs := self.error_costs) is None:
            return Task(len(self.classes))
        regrets = (costs - costs.min(axis=1, keepdims=True)) / self.scale
        return DecisionTask(len(self.classes), regrets=regrets)

    @property
    def loss_unit(self) -> float:
        """What a loss of 1 in the task is to the user, and so a λ of 1."""
        return 1.0 if self.error_costs is None else self.scale

    def losses(self, predictions: Array, y: Array) -> Array:
        """In the user's units."""
        if self.error_costs is None:
            return self.task.loss(predictions, y)
        return self.error_costs[y, self.choices(predictions)]

    def error_costs_in_words(self) -> list[str]:
        """Say what each wrong answer was taken to cost, in a sentence for each true class."""
        sentences = []
        for true, row in enumerate([] if self.error_costs is None else self.error_costs.tolist()):
            answers = dict[float, list[str]]()  # by their cost
            for answer, cost in enumerate(row):
                if answer != true:
                    answers.setdefault(cost, []).append(f"'{self.answers[answer]}'")
            parts = [
                f"answering {' or '.join(names)} costs {plain_number(cost)}"
                for cost, names in answers.items()
            ]
            if len(answers) == 1 and len(row) > 2:
                parts = [f"any wrong answer costs {plain_number(min(answers))}"]
            if row[true]:
                parts.append(f"the right answer costs {plain_number(row[true])}")
            sentences.append(f"If the truth is '{self.classes[true]}', {'; '.join(parts)}.")
        return sentences

    def watched(self, chances: Array) -> int:
        """The class whose chance a person wants to hear: of more than two, the answer.

        Of two it is the one that is dearer to miss, or else the yes of a yes or no, or the rarer.
        """
        if len(self.classes) > 2:
            choice = int(self.choices(chances[None])[0])
            return choice if choice < len(self.classes) else int(chances.argmax())
        if self.floors:
            return int(self.floors[0][0])
        if (costs := self.error_costs) is not None and costs[0, 1] != costs[1, 0]:
            return int(costs[1, 0] > costs[0, 1])
        is_yes_or_no = str(self.classes[1]).lower() in ("1", "1.0", "true", "yes")
        return 1 if is_yes_or_no or self.rarest is None else self.rarest

    def encode(self, y: Array) -> Array:
        if not self.classes:
            return ((y - self.offset) / self.scale).astype(np.float32)
        places = {label: place for place, label in enumerate(self.classes)}
        for label in set(y.tolist()) - places.keys():
            raise TafaError(unknown("class", label, map(str, self.classes)))
        return np.array([places[label] for label in y.tolist()], np.int64)

    def decode(self, y: Array) -> Array:
        if self.classes:
            return self.answers[y]
        numbers = y.astype(float) * self.scale + self.offset
        return np.maximum(numbers, 0) if self.is_never_negative else numbers

    def bounded(self, predictions: Array) -> Array:
        """Return doubles that can be true: chances that sum to 1, or means that the target has."""
        doubles = predictions.astype(float)
        if self.classes:
            return doubles / doubles.sum(axis=1, keepdims=True)
        if self.is_never_negative:
            doubles[:, 0] = doubles[:, 0].clip(-self.offset / self.scale)
        return doubles

    def answer(self, predictions: Array) -> Array:
        """The likeliest or the safest labels, or the means in the target's own units."""
        return self.decode(self.choices(predictions))

    def choices(self, predictions: Array) -> Array:
        """Return the numbers of the answers, or the standardised means."""
        choices = self.task.answer(predictions)
        for label, floor in reversed(self.floors):
            choices = np.where(predictions[:, label] >= floor, label, choices)
        return choices

    @cached_property
    def answers(self) -> Array:
        """The classes, and then the further answers."""
        return np.array([*self.classes, *self.further], object if self.further else None)
