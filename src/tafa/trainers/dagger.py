"""DAgger (Ross et al., 2011): a student learns the teacher's templates on the states it visits."""

from __future__ import annotations

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, fields
from typing import Any, Protocol, TypeVar

import numpy as np

from tafa.core import STOP, Agent, Array, Bill, Method, Policy, Setup, State, setting
from tafa.evaluation.first_feature import first_before
from tafa.evaluation.rollout import acquire, validation_reward
from tafa.templates.policy import next_in_template
from tafa.trainers.teachers import Teacher, as_teacher

VALIDATION_ROWS = 3000

P = TypeVar("P", bound=Policy)


@dataclass(frozen=True, eq=False)
class Demonstrations:
    """States that were visited, and the teacher's advice in each."""

    inputs: Array  # (states, inputs)
    stages: Array  # (states,) the number of features bought
    scores: Array  # (states, templates) inf where the cap cannot pay
    templates: Array  # (states,) the teacher's choice, which has the lowest score
    purchases: Array  # (states,) the teacher's feature, or STOP

    def __len__(self) -> int:
        return len(self.stages)

    @classmethod
    def join(cls, parts: list[Demonstrations]) -> Demonstrations:
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))


@dataclass(frozen=True)
class Student(Method):
    """A method whose `shared` is its teacher's agent at the same λ."""

    teacher_method: str = "tafa"
    teacher: str = "main"  # the variant of that method
    iterations: int = setting(5, minimum=1)
    rows: int = setting(1500, minimum=1)  # training rows rolled out in each iteration

    def taught_by(self) -> tuple[str, str]:
        return self.teacher_method, self.teacher


def dagger(
    setup: Setup,
    teacher: Agent,
    lam: float,
    learn: Callable[[Demonstrations], P],
    iterations: int = 5,
    rows: int = 1500,
) -> P:
    """The iterate with the best validation reward. `learn` is given all the states so far."""
    problem, expert = setup.problem, as_teacher(teacher)
    shown = _no_demonstrations(expert)
    students: list[P] = []
    rewards = []
    for iteration in range(iterations):
        numbers = problem.train.pick(rows, setup.rng("dagger", iteration))
        recorder = _Recorder(expert, students[-1] if students else None, numbers, [shown])
        acquire(recorder, problem, problem.train.x[numbers], observer=recorder.observe)
        shown = Demonstrations.join(recorder.shown)
        students.append(learn(shown))
        agent = Agent(students[-1], teacher.predictor)
        rewards.append(validation_reward(agent, problem, lam, VALIDATION_ROWS))
        setup.record(
            "learning_curve", phase="dagger", round=iteration, metric="reward", value=rewards[-1]
        )
    return students[int(np.argmax(rewards))]


@dataclass(eq=False)
class _Recorder(Policy):
    """Has the teacher label every state, while the student, if there is one yet, decides."""

    teacher: Teacher
    student: Policy | None
    numbers: Array  # of the training rows that are rolled out
    shown: list[Demonstrations]

    def observe(self, cases: Array, state: State, bill: Bill) -> None:
        self._running = self.numbers[cases]

    def choose(self, state: State, bill: Bill) -> Array:
        teacher = self.teacher
        if teacher.first >= 0 and not state.bought.any():
            return np.full(len(state), teacher.first)
        purchases, scores = teacher.advise(state, bill, self._running)
        best = scores.argmin(axis=1)
        stages = state.bought.sum(axis=1)
        self.shown.append(
            Demonstrations(state.inputs(), stages, scores.astype(np.float32), best, purchases)
        )
        return purchases if self.student is None else self.student.choose(state, bill)


def _no_demonstrations(teacher: Teacher) -> Demonstrations:
    """They stay empty where the cap leaves nothing to decide."""
    inputs = np.empty((0, teacher.features.n_inputs), np.float32)
    scores, none = np.empty((0, len(teacher.templates)), np.float32), np.empty(0, np.int64)
    return Demonstrations(inputs, none, scores, none, none)


class Classifier(Protocol):
    def fit(self, x: Array, y: Array) -> Any: ...

    def predict(self, x: Array) -> Array: ...


@dataclass(frozen=True, eq=False)
class ClassifierPolicy(Policy):
    """Follows the template that a classifier names."""

    first: int
    templates: Array
    classifier: Classifier | None  # None if there was nothing to learn

    def choose(self, state: State, bill: Bill) -> Array:
        chosen = np.full(len(state), STOP)
        if self.classifier is not None:
            chosen = next_in_template(self.templates[self.classifier.predict(state.inputs())], bill)
        return first_before(chosen, self.first, bill)


def distil(
    setup: Setup, teacher: Agent, lam: float, classifier: Classifier, **settings: int
) -> Agent:
    """`dagger`, with its settings, into copies of any unfitted classifier."""
    expert = as_teacher(teacher)

    def learn(shown: Demonstrations) -> ClassifierPolicy:
        if not len(shown):
            return ClassifierPolicy(expert.first, expert.templates, None)
        # Some classifiers need labels without gaps.
        used, labels = np.unique(shown.templates, return_inverse=True)
        fitted = deepcopy(classifier)
        fitted.fit(shown.inputs, labels)
        return ClassifierPolicy(expert.first, expert.templates[used], fitted)

    return Agent(dagger(setup, teacher, lam, learn, **settings), teacher.predictor)
