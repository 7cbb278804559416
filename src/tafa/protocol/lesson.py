"""What a flowchart is to learn: some rows, what a model made of them, and that model's goal."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tafa.core import Array, Problem, Rows
from tafa.evaluation.rollout import Rollout
from tafa.protocol.draft import Draft
from tafa.protocol.questions import Questions
from tafa.runtime.flowchart import Question
from tafa.runtime.values import Spelling

MOST_FEATURES = 24
LEAST_SHARE, LEAST_ROWS = 0.005, 5  # at an end
MODELS_WEIGHT = 0.5  # of its predictions beside the labels, since they have less noise
TINY = 1e-9  # stands for the weight of no rows, so that nothing is divided by zero


class Lesson:
    def __init__(
        self,
        problem: Problem,
        rows: Rows,
        log: Rollout,
        lam: float,
        budget: float,
        spellings: Sequence[Spelling] = (),
    ) -> None:
        """`log` is the model's on the `rows`. Only the features that it buys are asked about.

        With the features' `spellings`, the bounds of dates and times are round on a clock.
        """
        self.problem, self.features, self.lam, self.budget = problem, problem.features, lam, budget
        task, shares, count = problem.task, rows.mean(log.bought.T), len(problem.features)
        self.rows, self.weights = rows, rows.counts / rows.counts.mean()
        self.labels = rows.y[:, None] if task.is_regression else np.eye(task.n_classes)[rows.y]
        self.guesses = log.predictions[:, : self.labels.shape[1]]
        self.targets = MODELS_WEIGHT * self.guesses + (1 - MODELS_WEIGHT) * self.labels
        self.ranks = np.full(log.bought.shape, count, np.int16)  # when the model bought each
        for ranks, purchases in zip(self.ranks, log.purchases, strict=True):
            ranks[purchases] = range(len(purchases))
        allowed = np.argsort(-shares, kind="stable")[: min(MOST_FEATURES, (shares > 0).sum())]
        least = max(int(LEAST_SHARE * len(rows)), LEAST_ROWS)
        self.questions = Questions(
            problem.features, rows.x, self.weights, allowed, least, spellings
        )
        self._costs: dict[frozenset[int], float] = {}

    def loss(self, sums: Array, smoothing: float = 0) -> Array:
        """Of some rows that end together, from the sums of their targets and then their weight."""
        task, counts = self.problem.task, sums[..., -1]
        if task.is_regression:
            return squares(sums)
        means = (sums[..., :-1] / np.maximum(counts, TINY)[..., None]).reshape(-1, task.n_classes)
        losses = task.uncertainty(means)
        if smoothing and task != task.plain:
            losses = losses + smoothing * task.plain.uncertainty(means)
        return losses.reshape(counts.shape) * counts

    def losses_at(self, end: Draft, rows: Array) -> Array:
        """What each of the rows would lose by that end's answer."""
        task = self.problem.task
        if task.is_regression:
            return np.square(self.targets[rows, 0] - end.mean[0])
        answers = np.tile(
            (end.mean * len(end.rows) + 0.1) / (len(end.rows) + 0.1 * task.n_classes),
            (task.n_classes, 1),
        )
        return self.targets[rows] @ task.loss(answers, np.arange(task.n_classes))

    def cost(self, ordered: frozenset[int]) -> float:
        if ordered not in self._costs:
            bought = np.zeros(len(self.features), bool)
            bought[list(ordered)] = True
            prices = self.problem.prices
            self._costs[ordered] = float(prices.cost(prices.with_prerequisites(bought)))
        return self._costs[ordered]

    def end(self, rows: Array) -> Draft:
        weights = self.weights[rows]
        sums = np.append((self.targets[rows] * weights[:, None]).sum(axis=0), weights.sum())
        return Draft(rows, sums[-1], sums[:-1] / max(sums[-1], TINY), float(self.loss(sums)))

    def asking(self, step: Draft, question: Question) -> Draft:
        return replace(step, question=question, feature=int(self.features.owner[question.column]))

    def divide(self, question: Question, rows: Array) -> tuple[Array, Array]:
        is_low = question.is_low(self.features, self.questions.x[rows, question.column])
        return rows[is_low], rows[~is_low]


def squares(sums: Array) -> Array:
    """The squared error of some rows about their mean, less a part that no question changes."""
    return -np.square(sums[..., :-1]).sum(axis=-1) / np.maximum(sums[..., -1], TINY)
