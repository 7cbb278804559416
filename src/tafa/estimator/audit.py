"""How a model does on some labelled cases: overall, by a column, and beside its fixed set."""

from collections.abc import Sequence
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
    known: Sequence[int] = ()  # These features were given, and not bought.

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
        """What is far more often blank or bought than at the fit, and a guarantee that fails."""
        rows, report, found = self.outcome.rows, self.model.report, []
        for feature, name in enumerate(self.model.features.names):
            if not (is_used := self.bought[:, feature]).any():
                continue
            now, then = rows.mean(is_used), report.point.usage.shares[feature]
            if feature not in self.known:
                found += _risen("more_bought", name, now, then, rows.evidence)
            if report.blanks is not None:
                now, then = rows[is_used].mean(self.blank[is_used, feature]), report.blanks[feature]
                found += _risen("more_blank", name, now, then, rows[is_used].evidence)
        for each in (x.fields for x in report.findings if x.code == "guarantee"):
            recall = self.lines[ALL][f"recall_{each['label']}"]
            if recall.value + recall.margin < each["recall"]:
                found.append(Finding("below_guarantee", {"label": each["label"], "found": recall}))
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


def _risen(code: str, name: str, now: float, then: float, evidence: float) -> list[Finding]:
    """A share that was high already has drifted if half of what was left has gone."""
    error = np.sqrt(max(then * (1 - then), 0.02) / evidence)
    has_risen = now - then > max(min(DRIFT, (1 - then) / 2), DRIFT_ERRORS * error)
    return [Finding(code, {"feature": name, "now": now, "then": then})] * bool(has_risen)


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
        return outcome, table["bought"], table["rounds"]

    (outcome, used, rounds), fixed_set = run(point.agent), None
    if point.fixed_set:
        rival, wanted, _ = run(point.fixed_set)
        fixed_set = None if (wanted & ~given).any() else rival
    strata = {} if by is None else strata_of(by.iloc[kept])
    blank, given_free = blanks_of(model.features, rows.x), np.flatnonzero(known).tolist()
    return Audit(model, outcome, used, blank, rounds, fixed_set, strata, given_free)
