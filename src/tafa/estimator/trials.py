"""Scoring candidates on held-out rows: one split of a large table, or each fold of a small one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from tafa.core import Agent, Array, Features, Prices, Problem, Rows, State, Task
from tafa.core.contracts import random_stream
from tafa.data.target import deal, hold_out
from tafa.estimator.workshop import SMALL_ROWS, Workshop
from tafa.evaluation.rollout import rollout
from tafa.predictors.fitting import random_subsets

FOLDS = 4
VALID_SHARE, ENOUGH_VALID = 0.2, 3000


@dataclass(frozen=True, eq=False)
class Outcome:
    """What happened to each of some cases."""

    task: Task
    y: Array
    predictions: Array
    cost: Array

    @classmethod
    def of(cls, agent: Agent, problem: Problem, rows: Rows) -> Self:
        log = rollout(agent, problem, rows)
        return cls(problem.task, rows.y, log.predictions, log.cost)

    @property
    def loss(self) -> Array:
        return self.task.loss(self.predictions, self.y)

    @property
    def squared_error(self) -> Array:
        """For classes the Brier score, which follows accuracy with far less noise."""
        if self.task.is_regression:
            return self.loss
        return np.square(self.predictions - np.eye(self.task.n_classes)[self.y]).sum(axis=1)

    @property
    def quality(self) -> float:
        """Accuracy, or R²."""
        if self.task.is_regression:
            return float(1 - self.loss.mean() / (self.y.var() or 1))
        return float((self.task.answer(self.predictions) == self.y).mean())

    def distance_from(self, other: "Outcome") -> Array:
        """The squared error of these predictions, if the other's were the truth."""
        gaps = np.square(self.predictions - other.predictions)
        return gaps[:, 0] if self.task.is_regression else gaps.sum(axis=1)

    def rewards(self, lam: float) -> Array:
        return -(self.loss + lam * self.cost)


class Trials:
    """One predictor's workshops: `final` on all the rows, and one for each set of held-out rows."""

    def __init__(
        self,
        features: Features,
        task: Task,
        prices: Prices,
        rows: Rows,
        predictor: Any,
        seed: int,
        budget: float | None,
    ) -> None:
        self._given, self.rows = (features, task, prices), rows
        self.predictor, self.seed, self.budget = predictor, seed, budget
        self._outcomes: dict[tuple[str, float], Outcome] = {}

    def with_predictor(self, predictor: Any) -> "Trials":
        return Trials(*self._given, self.rows, predictor, self.seed, self.budget)

    @property
    def typical_rows(self) -> Rows:
        """Rows on which to count what a policy buys."""
        return self.rows if self.final.is_small else self.final.problem.valid

    def problem(self, rows: Rows) -> Problem:
        share, rng = min(VALID_SHARE, ENOUGH_VALID / len(rows)), random_stream(self.seed, "split")
        train, valid = hold_out(rows.y, self._given[1].is_regression, share, rng)
        return Problem(*self._given, rows[train], rows[valid if len(valid) else train])

    @cached_property
    def final(self) -> Workshop:
        return Workshop(self.problem(self.rows), self.predictor, self.seed, self.budget)

    @cached_property
    def folds(self) -> list[tuple[Workshop, Rows]]:
        if len(self.rows) >= SMALL_ROWS:
            return [(self.final, self.final.problem.valid)]
        places = deal(self.rows.y, self._given[1].is_regression, random_stream(self.seed, "folds"))
        # The row at 0 of each class is never held out, so that every fold can learn the class.
        fold = np.where(places > 0, (places * FOLDS).astype(int).clip(max=FOLDS - 1), -1)
        parts = [(self.rows[fold != each], self.rows[fold == each]) for each in range(FOLDS)]
        return [
            (Workshop(self.problem(kept), self.predictor, self.seed, self.budget), held)
            for kept, held in parts
            if len(held)
        ] or [(self.final, self.rows)]

    def outcome(self, method: Any, lam: float) -> Outcome:
        def play(shop: Workshop, rows: Rows) -> Outcome:
            return Outcome.of(shop.agent(method, lam), shop.problem, rows)

        if (key := (repr(method), lam)) not in self._outcomes:
            self._outcomes[key] = self.joined(play)
        return self._outcomes[key]

    @cached_property
    def everything(self) -> Outcome:
        return self._given_share(np.ones)

    @cached_property
    def nothing(self) -> Outcome:
        return self._given_share(np.zeros)

    @cached_property
    def random_subsets(self) -> Outcome:
        """Mostly large ones, as those hold the features that a policy would pick."""
        return self._given_share(lambda count: np.linspace(0, 1, count) ** 0.5)

    def _given_share(self, shares: Callable[[int], Array]) -> Outcome:
        """The predictor's outcome when each row has some share of the features."""
        features, task, prices = self._given

        def predict(shop: Workshop, rows: Rows) -> Outcome:
            sizes = np.ceil(shares(len(rows)) * len(features)).astype(int)
            masks = random_subsets(sizes, len(features), random_stream(self.seed, "subsets"))
            predictions = shop.predictor.predict(State.reveal(features, rows.x, masks))
            return Outcome(task, rows.y, predictions, prices.cost(masks))

        return self.joined(predict)

    def joined(self, score: Callable[[Workshop, Rows], Outcome]) -> Outcome:
        parts = [score(shop, rows) for shop, rows in self.folds]
        columns = zip(*((part.y, part.predictions, part.cost) for part in parts), strict=True)
        return Outcome(self._given[1], *map(np.concatenate, columns))
