"""The scores of an outcome, each with its 95% interval."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tafa.core import Array
from tafa.estimator.outcome import Outcome
from tafa.runtime.report import Estimate, Scores
from tafa.runtime.target import Target

Z = 1.96


class Scoring(NamedTuple):
    """A user's own measure."""

    name: str
    # It returns the score, followed by the scores without each of some blocks of the cases.
    scores: Callable[[Outcome], Array]


def scores_of(outcome: Outcome, target: Target, scoring: Scoring | None = None) -> Scores:
    scores = _of_classes(outcome) if target.classes else _of_numbers(outcome, target.scale)
    if scoring and scoring.name not in scores:
        scores[scoring.name] = jackknife(outcome, scoring.scores(outcome))
    losses = target.losses(outcome.predictions, outcome.rows.y)
    scores |= {"loss": outcome.mean_of(losses), "cost": outcome.mean_of(outcome.cost)}
    if target.error_costs is not None:
        scores["total"] = outcome.mean_of(losses + outcome.cost)
    return scores


def costing(scores: Scores, cost: Estimate) -> Scores:
    """Return the same scores at another cost."""
    if "total" not in scores:
        return scores | {"cost": cost}
    total = replace(scores["total"], value=scores["loss"].value + cost.value)
    return scores | {"cost": cost, "total": total}


def jackknife(outcome: Outcome, scores: Array) -> Estimate:
    others = scores[1:][np.isfinite(scores[1:])]
    error = others.std() * np.sqrt(len(others) - 1) if len(others) > 1 else np.inf
    return Estimate(float(scores[0]), float(outcome.factor(len(others)) * error))


def _of_numbers(outcome: Outcome, scale: float) -> Scores:
    rows, squared = outcome.rows, outcome.mean_of(outcome.loss)
    spread = np.square(rows.y - rows.mean(rows.y))
    variance, error = float(rows.mean(spread)) or 1, squared.value**0.5
    left = squared.value / variance
    return {
        "rmse": Estimate(error * scale, ((squared.value + squared.margin) ** 0.5 - error) * scale),
        "r2": Estimate(1 - left, outcome.mean_of(outcome.loss - left * spread).margin / variance),
    }


def _of_classes(outcome: Outcome) -> Scores:
    task, predictions, rows = outcome.task, outcome.predictions, outcome.rows
    area, influence = outcome.auroc()
    # Where the cases do not differ, their number bounds what they can show.
    rarest = min(np.unique(rows.y, return_counts=True)[1].min(), rows.evidence)
    auroc = _share(Estimate(area, outcome.mean_of(influence).margin), rarest)
    return {
        "accuracy": _share(outcome.mean_of(task.answer(predictions) == rows.y), rows.evidence),
        "log_loss": outcome.mean_of(task.plain.loss(predictions, rows.y)),
        "auroc": Estimate(area, 0) if (predictions == predictions[0]).all() else auroc,
    }


def _share(plain: Estimate, most_trials: float) -> Estimate:
    """Widen the margin to the further end of Wilson's interval, which is not 0 wide at 0 or 1."""
    share, variance = plain.value, (plain.margin / Z) ** 2
    trials = share * (1 - share) / variance if variance > 1e-12 else most_trials
    middle = (share * trials + Z**2 / 2) / (trials + Z**2)
    half = Z * np.sqrt(max(share * (1 - share), 0) * trials + Z**2 / 4) / (trials + Z**2)
    return Estimate(share, float(abs(middle - share) + half))
