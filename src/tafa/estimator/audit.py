"""How a model does on some labelled cases: overall, by a column, and beside its fixed set."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from tafa.core import Agent, Array, Rows
from tafa.core.text import aligned
from tafa.data.cases.blanks import blanks_of
from tafa.data.cases.strata import ALL, strata_of
from tafa.estimator import wording
from tafa.estimator.measures import columns_of, scores_of, share_of
from tafa.estimator.outcome import Outcome
from tafa.runtime import batches
from tafa.runtime.model import Model
from tafa.runtime.report import Estimate, Finding, Scores

BANDS, BAND_ROWS = 10, 30  # of the calibration: at most so many, and about so many rows in each
# A share has drifted if it is this much higher than at the fit, and by so many standard errors.
DRIFT, DRIFT_ERRORS = 0.15, 3


class Band(NamedTuple):
    """Some cases whose predictions are alike."""

    predicted: float
    observed: Estimate
    share: float


@dataclass(frozen=True, eq=False)
class Audit:
    model: Model
    outcome: Outcome
    bought: Array
    blank: Array  # (cases, features) as the table has them
    rounds: Array
    fixed_set: Outcome | None
    strata: dict[str, Array] = field(default_factory=dict)  # the rows of each, by its name

    @cached_property
    def lines(self) -> dict[str, Scores]:
        return {name: self._scores(cases) for name, cases in self._parts.items()}

    def frame(self) -> pd.DataFrame:
        counts = (len(cases) for cases in self._parts.values())
        rows = [
            {"rows": n, **columns_of(x)} for n, x in zip(counts, self.lines.values(), strict=True)
        ]
        return pd.DataFrame(rows, list(self.lines))

    def tables(self) -> list[list[list[str]]]:
        """Return the main scores, and then each class's recall and precision, as text."""
        classes, apart = self.model.target.classes, ("recall_", "precision_", "gain")
        lines = {
            name: {key: each for key, each in scores.items() if not key.startswith(apart)}
            for name, scores in self.lines.items()
        }
        counts = ["rows", *(f"{len(cases):,}" for cases in self._parts.values())]
        main = [
            [name, n, *cells]
            for (name, *cells), n in zip(wording.table_of(lines), counts, strict=True)
        ]
        by_class = [
            [name, str(label), *(str(scores[f"{key}_{label}"]) for key in ("recall", "precision"))]
            for label in classes
            for name, scores in self.lines.items()
        ]
        return [main, [["", "class", "recall", "precision"], *by_class]] if classes else [main]

    def summary(self) -> str:
        said = "\n".join(map(wording.sentence, self.findings))
        return "\n\n".join(filter(None, [*map(aligned, self.tables()), said]))

    @property
    def findings(self) -> list[Finding]:
        if not (gain := self.lines[ALL].get("gain_over_fixed_set")):
            return self.drift
        code = "adapting_wins" if gain.value > 0 else "fixed_set_wins"
        if abs(gain.value) > gain.margin:
            gain = replace(gain, value=abs(gain.value))
        else:
            code = "level"
        lam = self.model.report.point.lam
        unit = f"reward at λ = {lam:.3g}"
        if self.model.target.error_costs is not None and round(lam, 9) == 1:
            unit = "tests plus errors"
        return [Finding(code, {"gain": gain, "unit": unit}), *self.drift]

    @cached_property
    def drift(self) -> list[Finding]:
        """The features that are far more often blank, or far more often bought, than at the fit."""
        rows, report, found = self.outcome.rows, self.model.report, []
        for feature, name in enumerate(self.model.features.names):
            if not (is_bought := self.bought[:, feature]).any():
                continue
            checks = [("more_bought", rows, is_bought, report.point.usage.shares[feature])]
            if report.blanks is not None:
                is_blank = self.blank[is_bought, feature]
                checks.append(("more_blank", rows[is_bought], is_blank, report.blanks[feature]))
            for code, among, is_so, then in checks:
                now, error = (
                    among.mean(is_so),
                    np.sqrt(max(then * (1 - then), 0.02) / among.evidence),
                )
                if now - then > max(DRIFT, DRIFT_ERRORS * error):
                    found.append(Finding(code, {"feature": name, "now": now, "then": then}))
        return found

    def confusion(self) -> list[list[str]]:
        """Return the number of cases of each true class that got each answer."""
        target, outcome = self.model.target, self.outcome
        counts = np.zeros((len(target.classes), len(target.answers)), int)
        np.add.at(counts, (outcome.rows.y, target.choices(outcome.predictions)), 1)
        rows = (
            [str(x), *(f"{n:,}" for n in row)]
            for x, row in zip(target.classes, counts, strict=True)
        )
        return [["truth", *(f"answered '{each}'" for each in target.answers)], *rows]

    def calibration(self, outcome: Outcome) -> list[Band]:
        """Compare what was predicted with what came true, in bands of equally many cases.

        It is the chance of the watched class of two, that of the likeliest of more, or the number.
        """
        target, predictions, y = self.model.target, outcome.predictions, outcome.rows.y
        if not target.classes:
            said, true = target.decode(predictions[:, 0]), target.decode(y)
        elif len(target.classes) == 2:
            watched = target.watched(predictions[0])
            said, true = predictions[:, watched], y == watched
        else:
            said, true = predictions.max(axis=1), predictions.argmax(axis=1) == y
        count = int(np.clip(len(y) // BAND_ROWS, 1, BANDS))
        band = np.searchsorted(np.quantile(said, np.arange(1, count) / count), said)
        estimate = share_of if target.classes else Outcome.mean_of
        return [
            Band(
                outcome.rows[own].mean(said[own]),
                estimate(outcome[own], true[own]),
                outcome.rows.mean(own),
            )
            for own in (band == each for each in np.unique(band))
        ]

    @cached_property
    def _parts(self) -> dict[str, Array]:
        return {ALL: np.arange(len(self.rounds)), **self.strata}

    def _scores(self, cases: Array) -> Scores:
        model, outcome = self.model, self.outcome[cases]
        target, predictions, y = model.target, outcome.predictions, outcome.rows.y
        scores = scores_of(outcome, target) | {"rounds": outcome.mean_of(self.rounds[cases])}
        choices = target.choices(predictions)
        for number, label in enumerate(target.classes):
            scores[f"recall_{label}"] = share_of(outcome, choices == number, y == number)
            scores[f"precision_{label}"] = share_of(outcome, y == number, choices == number)
        if target.classes:
            bands = self.calibration(outcome)
            error = sum(x.share * abs(x.predicted - x.observed.value) for x in bands)
            # Noise does not cancel among absolute errors, so the margin is the bands' mean one.
            margin = sum(x.share * x.observed.margin for x in bands)
            scores["calibration_error"] = Estimate(error, margin)
        elif model.has_intervals:
            (low, high), truth = model.intervals(predictions, 0.9).T, target.decode(y)
            scores["coverage_90"] = share_of(outcome, (low <= truth) & (truth <= high))
        if self.fixed_set:
            lam, rival = model.report.point.lam, self.fixed_set[cases]
            plain = replace(target, floors=[])  # The floors were certified for the policy alone.
            saved = plain.losses(rival.predictions, y) - plain.losses(predictions, y)
            scores["gain_over_fixed_set"] = outcome.mean_of(
                saved + lam * (rival.cost - outcome.cost)
            )
        return scores


def of_rows(
    model: Model, rows: Rows, known: Array, unavailable: Array, by: pd.Series | None, given: Array
) -> Audit:
    """Run the model on a user's rows as they are, so a blank that it buys comes back empty.

    The fixed set is left out if it wants a feature that the table is not marked as `given`.
    """
    kept = np.flatnonzero(rows.counts)
    rows, unavailable, point = rows[kept], unavailable[kept], model.report.point

    def run(agent: Agent) -> tuple[Outcome, Array, Array]:
        table = batches.results(
            model.at_point(replace(point, agent=agent)), rows.x, known, unavailable
        )
        outcome = Outcome(model.target.task, rows, table["outputs"], table["cost"])
        return outcome, table["bought"] & ~known, table["rounds"]

    (outcome, paid, rounds), fixed_set = run(point.agent), None
    if point.fixed_set:
        rival, wanted, _ = run(point.fixed_set)
        fixed_set = None if (wanted & ~given).any() else rival
    strata = {} if by is None else strata_of(by.iloc[kept])
    return Audit(model, outcome, paid, blanks_of(model.features, rows.x), rounds, fixed_set, strata)
