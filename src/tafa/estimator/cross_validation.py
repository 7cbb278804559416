"""Scoring candidates on held-out rows: one split of a large table, or each fold of a small one."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tafa.core import Array, Method, Predictor, Problem, Rows, State
from tafa.core.decisions import DecisionTask
from tafa.core.sampling import random_stream
from tafa.estimator.answers import Answers, FullAnswers
from tafa.estimator.fold import Fold, Terms
from tafa.estimator.guide import guide_mix
from tafa.estimator.measures import NamedScorer
from tafa.estimator.outcome import Outcome
from tafa.estimator.population import deal
from tafa.estimator.standard import Standard
from tafa.estimator.workers import Workers
from tafa.evaluation.rollout import acquire
from tafa.predictors.mixing import best_mix
from tafa.runtime.blend import Blend, Mix
from tafa.runtime.trees import prior

FOLDS = 4
EXPECTED_WEIGHT = 0.75
MORE_ROUNDS = 1.1  # for trees that learn from the held-out rows too


class Choice(NamedTuple):
    method: Method
    lam: float


class Answered(NamedTuple):
    """An outcome with blended answers, and how to blend them again."""

    outcome: Outcome
    mix: Mix
    rounds: int  # of the trees


class CrossValidator:
    """`final` learns from all the rows. On a large table it is also the only fold."""

    def __init__(
        self, cases: Problem, terms: Terms, workers: Workers, scorer: NamedScorer | None = None
    ) -> None:
        """`cases` is not split yet: its training rows are all the rows."""
        self.cases, self.task, self.blends, self.map = cases, cases.task, terms.blends, workers.map
        self.is_auto, self.scorer = terms.is_auto, scorer
        parts = [(cases.train, None), *_small_folds(cases, terms)]
        folds = self.map(lambda part: Fold(cases, part[0], part[1], terms), parts)
        self.final, self.folds = folds[0], folds[1:] or folds
        suited = [kind for kind in terms.kinds if kind.suits(self.final.problem)]
        self.kinds = suited or terms.kinds[-1:]
        mix = guide_mix(self.folds, self.kinds, workers)
        self.predictor = self.kinds[mix.weights.argmax()]
        self.map(lambda fold: fold.set_guide(self.kinds, mix), folds)
        self._answers: dict[tuple[str, float], Answered] = {}

    def in_rounds(self, max_rounds: int | None) -> "CrossValidator":
        """A copy under another limit."""
        other = copy(self)
        other.cases, other._answers = replace(self.cases, max_rounds=max_rounds), {}
        other.final = self.final.in_rounds(max_rounds)
        other.folds = [
            other.final if x is self.final else x.in_rounds(max_rounds) for x in self.folds
        ]
        return other

    @property
    def caption(self) -> str:
        """Says which rows its outcomes are on."""
        count = round(sum(len(fold.held) for fold in self.folds) / self.final.copies)
        if self.final.is_small and self.final in self.folds:
            return "On the training rows themselves, since none could be held out"
        rows = "cross-validated rows" if self.final.is_small else "validation rows"
        about = "about " * (self.final.copies > 1.02)
        return f"On {about}{count:,} {rows}, which also made the choice and so flatter it"

    @property
    def typical_rows(self) -> Rows:
        """Rows of `final` on which to count what a policy buys."""
        return self.final.rows if self.final.is_small else self.final.held

    def purchases(self, choice: Choice) -> Array:
        """Their number, for each of the typical rows."""
        policy = self.final.agent(*choice).policy
        return acquire(policy, self.final.problem, self.typical_rows.x).paid.sum(axis=1)

    def outcome(self, method: Method, lam: float) -> Outcome:
        """With the method's own answers."""

        logs = self.map(lambda fold: fold.log(method, lam), self.folds)
        pairs = zip(logs, self.folds, strict=True)
        return Outcome.joined([Outcome.of_log(log, self.task, fold.held) for log, fold in pairs])

    def answered(self, method: Method, lam: float) -> Answered:
        """With the answers that the saved model would give."""
        if not self.blends:
            return Answered(self.outcome(method, lam), Mix(np.ones(1)), 0)
        if (key := (repr(self.final.sized(method)), lam)) not in self._answers:
            self._answers[key] = self._blended(
                lambda fold: Answers(fold, fold.agent(method, lam), self.kinds)
            )
        return self._answers[key]

    def rewards(self, outcome: Outcome, lam: float) -> Array:
        """For choosing. A few dear errors make a noisy mean, so with costs of errors most of a
        case's loss is what the best model for all features expects the policy's answer to cost.
        """
        if not isinstance(task := self.task, DecisionTask):
            return outcome.rewards(lam)
        risks = self.standard.everything.predictions @ task.regrets
        expected = risks[np.arange(len(risks)), task.answer(outcome.predictions)]
        return outcome.rewards(lam) + EXPECTED_WEIGHT * (outcome.loss - expected)

    def final_blend(self, choice: Choice) -> Predictor | None:
        """For the cases that the policy has finished, with all the table's features."""
        if not self.blends:
            return None
        _, mix, rounds = self.answered(*choice)
        answers = Answers(self.final, self.final.agent(*choice), self.kinds, rounds)
        return self.final.widened(self._refitted(answers, mix))

    @cached_property
    def standard(self) -> Standard:
        held = Rows.join(*(fold.held for fold in self.folds))
        return Standard(self._everything.outcome, self._given_nothing(held), self.scorer)

    def standard_on(self, rows: Rows) -> Standard:
        """On rows that took no part in the fit."""
        (_, mix, rounds), features = self._everything, self.cases.features
        model = self._refitted(FullAnswers(self.final, self.kinds, rounds), mix)
        predictions = model.predict(State.reveal(features, rows.x, np.ones(len(features), bool)))
        cost = np.full(len(rows), self.cases.prices.total)
        everything = Outcome(self.task, rows.y, predictions, cost, rows.groups)
        return Standard(everything, self._given_nothing(rows), self.scorer)

    @cached_property
    def _everything(self) -> Answered:
        return self._blended(lambda fold: FullAnswers(fold, self.kinds))

    def _given_nothing(self, rows: Rows) -> Outcome:
        answer = self.task.from_raw(prior(self.cases).baseline[None])
        return Outcome(
            self.task, rows.y, answer.repeat(len(rows), axis=0), np.zeros(len(rows)), rows.groups
        )

    def _blended(self, answers_of: Callable[[Fold], Answers]) -> Answered:
        each = self.map(answers_of, self.folds)
        jobs = [(fit, answers.held) for answers in each for fit in answers.members()]
        found = self.map(lambda job: job[0]().predict(job[1]), jobs)
        count = len(found) // len(each)
        predictions = np.array([np.concatenate(found[n::count], dtype=float) for n in range(count)])
        held = Rows.join(*(fold.held for fold in self.folds))
        cost = np.concatenate([answers.held_cost for answers in each])
        mix = best_mix(self.task.plain, predictions, held.y)
        rounds = int(MORE_ROUNDS * np.mean([answers.rounds_grown for answers in each])) or 1
        outcome = Outcome(self.task, held.y, mix.of(self.task, predictions), cost, held.groups)
        return Answered(outcome, mix, rounds)

    def _refitted(self, answers: Answers, mix: Mix) -> Predictor:
        used = [answers.members()[number] for number in np.flatnonzero(mix.weights)]
        return Blend.of(self.map(lambda fit: fit(), used), mix)


def _small_folds(cases: Problem, terms: Terms) -> list[tuple[Rows, Rows]]:
    """The rows to learn from and those to score, for each fold of a small table."""
    rows = cases.train
    if not terms.is_small(cases):
        return []
    places = deal(rows.y, rows.groups, cases.task.is_regression, random_stream(terms.seed, "folds"))
    # The row at 0 of each class is never held out, so that every fold can learn the class.
    fold = np.where(places > 0, (places * FOLDS).astype(int).clip(max=FOLDS - 1), -1)
    return [(rows[fold != each], rows[fold == each]) for each in range(FOLDS) if each in fold]
