"""How a new model compares with a fixed set, with buying everything and with buying nothing."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tafa.core.sampling import random_stream
from tafa.data.cases import blanks
from tafa.data.cases.population import Population
from tafa.estimator import findings, search, wording
from tafa.estimator.audit import Audit
from tafa.estimator.curve import curve_of
from tafa.estimator.fitting import Fit, fit_model, margin_on, scoring_of
from tafa.estimator.held_out import HeldOut
from tafa.estimator.learners import DefaultLearner, Trial
from tafa.estimator.noninferiority import Margin
from tafa.estimator.request import Request
from tafa.evaluation.rollout import rollout
from tafa.runtime.model import Model
from tafa.runtime.report import Estimate, Finding, Point, Scores

ROUNDS_SHOWN = 2  # These limits on the rounds are always in the report.


class Dot(NamedTuple):
    name: str
    quality: Estimate
    cost: float


@dataclass(frozen=True, eq=False)
class Comparison:
    fit: Fit
    request: Request
    train: Population
    test: Population | None  # Without such cases, the fit's own held-out rows stand in.

    @property
    def model(self) -> Model:
        return self.fit.model

    @property
    def measure(self) -> str:
        scores = self.model.report.point.scores
        return wording.label_of(wording.main_measure(scores), scores)

    @property
    def caption(self) -> str:
        rows = self.test and Finding("test_rows", {"count": len(self.test.y)})
        return wording.sentence(rows or self.model.report.rows)

    @property
    def table(self) -> list[list[str]]:
        return wording.table_of(self._lines)

    @property
    def remarks(self) -> list[str]:
        model, chosen, held = self.model, self.fit.chosen, self._held
        found = findings.of_policy(chosen, model.report.point, held, self.fit.goal, self._margin)
        outcome = held.outcome(chosen)
        if self.test and model.has_intervals:
            low, high = model.intervals(outcome.predictions, 0.9).T
            truth = model.target.decode(outcome.rows.y)
            share = outcome.rows.mean((low <= truth) & (truth <= high))
            found.append(Finding("coverage", {"share": share}))
        if Finding("fixed_set") not in found:
            found += [each for each in self.audit.findings if "gain" in each.fields]
        return wording.remarks(model, [*found, *findings.lasting(model.report)])

    @property
    def dots(self) -> list[Dot]:
        names = "this policy", "best fixed set", "buying everything", "buying nothing"
        return [_dot(name, self._lines[name]) for name in names]

    @cached_property
    def audit(self) -> Audit:
        held, model = self._held, self.model
        pairs = zip(held.agents(self.fit.chosen), held.folds, strict=True)
        logs = [rollout(agent, fold, fold.valid) for agent, fold in pairs]
        bought, rounds = (
            np.concatenate(x) for x in zip(*((x.bought, x.rounds) for x in logs), strict=True)
        )
        outcomes = held.outcome(self.fit.chosen), held.outcome(self._fixed)
        blank = blanks.blanks_of(model.features, held.recorded)
        return Audit(model, outcomes[0], bought, blank, rounds, outcomes[1])

    def curves(self) -> dict[str, list[Dot]]:
        """Return that of fixed sets, and the model's own."""
        unit = self.model.target.loss_unit
        curves = {
            "fixed": [(each.lam * unit, self._scores(each)) for each in self._fixed_sets],
            "policy": [(each.lam, self._of_point(each)) for each in curve_of(self.model).points],
        }
        return {
            name: sorted((_dot(f"λ = {lam:.3g}", x) for lam, x in pairs), key=lambda dot: dot.cost)
            for name, pairs in curves.items()
        }

    @property
    def protocol_table(self) -> list[list[str]]:
        point = self.model.report.point.protocol
        assert point
        lines = {"this protocol": self._of_point(point), "the model": self._lines["this policy"]}
        return wording.table_of(lines)

    def rounds_table(self) -> list[list[str]]:
        """Fit anew under each limit, at the model's λ, and say what each gains in reward."""
        model, lam, unit = self.model, self.fit.chosen.lam, self.model.target.loss_unit
        asked, count = model.max_rounds or 0, len(model.features)
        limits = sorted({*range(1, ROUNDS_SHOWN + 1), asked, asked + 1} & set(range(1, count)))
        method = self.request.method if DefaultLearner.serves(self.request) else "cascade"
        request = self.request._replace(method=method, lam=lam * unit, budget=None)
        rows, before = [], None
        for limit in (*limits, None):
            other = self
            if limit != model.max_rounds:
                other = replace(self, fit=fit_model(self.train, request._replace(max_rounds=limit)))
            held, chosen = other._held, other.fit.chosen
            log = rollout(chosen.agent, held.folds[0], held.folds[0].valid)
            heading, row = wording.table_of({str(limit or "none"): other._own}, "limit")
            outcome = held.outcome(chosen)
            rewards = unit * outcome.rewards(lam)
            gain = "" if before is None else str(outcome.mean_of(rewards - before))
            rows.append([row[0], f"{log.mean(log.rounds):.1f}", *row[2:], gain])
            before = rewards
        return [[heading[0], "rounds used", *heading[2:], "gain"], *rows]

    @cached_property
    def _held(self) -> HeldOut:
        fit, target, guarantee = self.fit, self.fit.held.target, self.fit.held.guarantee
        if self.test is None:
            return fit.held
        cases, recorded = self.test.encoded(self.model.features, target)
        table, rng = self.model.problem(recorded), random_stream(self.request.seed, "test draws")
        rows = next(blanks.draws(table, fit.unordered, (), rng))
        scoring = scoring_of(self.request, target, cases, rows)
        return HeldOut(
            [replace(fit.held.folds[0], valid=rows)],
            recorded.x,
            target,
            scoring,
            guarantee,
            choices=0,
        )

    @cached_property
    def _margin(self) -> Margin:
        return margin_on(self._held, *self.fit.baselines)

    @cached_property
    def _fixed(self) -> Trial:
        """It is chosen for the same goal, on the same rows as the model."""
        fit = self.fit
        return search.meeting(fit.goal, fit.learner, self._fixed_sets, fit.held, fit.margin, True)

    @cached_property
    def _fixed_sets(self) -> list[Trial]:
        return self.fit.learner.curve(fixed=True)

    @cached_property
    def _own(self) -> Scores:
        return self._scores(self.fit.chosen) if self.test else self.model.report.point.scores

    @cached_property
    def _lines(self) -> dict[str, Scores]:
        *blanked, everything, nothing = findings.lines_beside(
            self.fit.chosen, self._held, self.fit.baselines
        ).items()
        fixed = "best fixed set", self._scores(self._fixed)
        return dict([("this policy", self._own), *blanked, fixed, everything, nothing])

    def _scores(self, trial: Trial) -> Scores:
        return self._held.scores(trial)

    def _of_point(self, point: Point) -> Scores:
        trial = Trial(point.method, point.lam, point.agent, [point.agent])
        return self._scores(trial) if self.test else point.scores


def _dot(name: str, scores: Scores) -> Dot:
    return Dot(name, scores[wording.main_measure(scores)], scores["cost"].value)
