"""Measures policies on rows that they did not learn from."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from tafa.core import Agent, Array, Problem, Rows, State
from tafa.data.cases.blanks import blanks_of
from tafa.estimator.guarantee import Guarantee
from tafa.estimator.learners import Trial
from tafa.estimator.measures import Scoring, costing, scores_of
from tafa.estimator.outcome import Outcome
from tafa.evaluation.rollout import acquire, rollout
from tafa.runtime.intervals import conformity_of
from tafa.runtime.report import Estimate, Point, Scores, Usage
from tafa.runtime.target import Target
from tafa.runtime.trees import prior

# A fit chooses on these rows where its trees stop, its rule, and its blend's weights and power.
CHOICES = 3.0


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The held-out rows of each fold, in turn. Each is answered by its own fold's agent."""

    folds: list[Problem]
    recorded: Array  # the same rows as the table has them, with blanks in place of draws
    target: Target
    scoring: Scoring | None
    guarantee: Guarantee | None = None
    choices: float = CHOICES
    _outcomes: dict[Trial, Outcome] = field(default_factory=dict, init=False)

    @cached_property
    def rows(self) -> Rows:
        return Rows.join(*(fold.valid for fold in self.folds))

    @property
    def extremes(self) -> tuple[Array, Array]:
        """The masks of buying everything and of buying nothing, which includes what is free."""
        alone = self.folds[0].prices.alone
        return alone >= 0, alone == 0

    def outcome(self, trial: Trial) -> Outcome:
        if trial not in self._outcomes:
            pairs = zip(self.agents(trial), self.folds, strict=True)
            logs = [rollout(agent, fold, fold.valid) for agent, fold in pairs]
            parts = zip(*((log.predictions, log.bought) for log in logs), strict=True)
            self._outcomes[trial] = self._joined(*map(np.concatenate, parts))
        return self._outcomes[trial]

    def given(self, trial: Trial, shown: Array) -> Outcome:
        """Return how its predictor does on a fixed set, which may be past the cap."""
        answers = [
            agent.predictor.predict(State.reveal(fold.features, fold.valid.x, shown))
            if shown.any()
            else fold.task.from_raw(prior(fold).baseline[None]).repeat(len(fold.valid), axis=0)
            for agent, fold in zip(self.agents(trial), self.folds, strict=True)
        ]
        return self._joined(np.concatenate(answers), np.tile(shown, (len(self.recorded), 1)))

    def as_recorded(self) -> "HeldOut":
        """Return the same rows with their blanks, as if no test could be had that was not done."""
        parts = np.split(self.recorded, np.cumsum([len(fold.valid) for fold in self.folds]))
        pairs = zip(self.folds, parts, strict=False)
        return replace(self, folds=[replace(f, valid=replace(f.valid, x=x)) for f, x in pairs])

    def mean(self, values: Array) -> float:
        return float(self.rows.mean(values))

    def target_for(self, agent: Agent, shown: Array | None = None) -> Target:
        """Return the target with the floors at which this agent keeps the guaranteed recall."""
        if not self.guarantee:
            return self.target
        return replace(self.target, floors=self.guarantee.floors(agent, self.folds[0], shown))

    def scores(self, trial: Trial) -> Scores:
        return scores_of(self.outcome(trial), self.target_for(trial.agent), self.scoring)

    def point(self, trial: Trial, typical: Rows) -> Point:
        """The cost is always that of the very policy that would be saved, on the `typical` rows.

        The mean of several folds has seen these rows, so its margin also covers how far it is from
        what the folds spent on rows that they had not seen.
        """
        outcome, episodes = (
            self.outcome(trial),
            acquire(trial.agent.policy, self.folds[0], typical.x),
        )
        target = self.target_for(trial.agent)
        scores, usage = (
            scores_of(outcome, target, self.scoring),
            Usage.of(episodes, typical.weights),
        )
        unseen = scores["cost"]
        margin = np.hypot(unseen.margin, usage.mean_cost - unseen.value)
        scores = costing(scores, Estimate(usage.mean_cost, float(margin)))
        conformity = np.empty(0, np.float32)
        if not self.target.classes:
            conformity = conformity_of(outcome.predictions, outcome.rows)
        lam = trial.lam * self.target.loss_unit
        return Point(
            trial.method,
            lam,
            trial.agent,
            usage,
            scores,
            conformity,
            None,
            target.floors,
            trial.fixed_set,
        )

    def agents(self, trial: Trial) -> list[Agent]:
        """Rows that took no part in the fit make one fold, and get the whole agent."""
        return trial.by_fold if len(trial.by_fold) == len(self.folds) else [trial.agent]

    def _joined(self, predictions: Array, bought: Array) -> Outcome:
        problem, rows = self.folds[0], self.rows
        is_drawn = blanks_of(problem.features, self.recorded) & ~blanks_of(problem.features, rows.x)
        paid = bought & (problem.prices.alone > 0)
        drawn = rows.mean((paid & is_drawn).sum(axis=1)) / max(rows.mean(paid.sum(axis=1)), 1e-9)
        predictions, cost = self.target.bounded(predictions), problem.prices.cost(bought)
        return Outcome(problem.task, rows, predictions, cost, float(drawn), self.choices)
