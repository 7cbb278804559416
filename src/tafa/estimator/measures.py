"""The scores of an outcome, each with its 95% interval."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tafa.core import Array
from tafa.core.objective import MIN_PROBABILITY
from tafa.estimator.outcome import Outcome
from tafa.runtime.report import Estimate, Scores
from tafa.runtime.target import Target

Z = 1.96
# Draws only come close to the missing values, so they bias a loss, and more rows do not help. On
# generated records the bias reached this factor times the loss and the share that was drawn.
DRAWN_BIAS = 1.5
SHARES = "accuracy", "auroc", "recall", "precision", "share", "coverage"  # They lie from 0 to 1.


class Scoring(NamedTuple):
    """A user's own measure."""

    name: str
    # It returns the score, followed by the scores without each of some blocks of the cases.
    scores: Callable[[Outcome], Array]


def scores_of(outcome: Outcome, target: Target, scoring: Scoring | None = None) -> Scores:
    scores = _of_classes(outcome, target) if target.classes else _of_numbers(outcome, target.scale)
    if scoring and scoring.name not in scores:
        scores[scoring.name] = jackknife(outcome, scoring.scores(outcome))
    losses = target.losses(outcome.predictions, outcome.rows.y)
    scores |= {"loss": mean_loss(outcome, target), "cost": outcome.mean_of(outcome.cost)}
    if target.error_costs is not None:
        total = outcome.mean_of(losses + outcome.cost)
        more = scores["loss"].margin - outcome.mean_of(losses).margin
        scores["total"] = replace(total, margin=total.margin + np.nan_to_num(more))
    return scores


def mean_loss(outcome: Outcome, target: Target) -> Estimate:
    """Return the mean loss, with a margin that allows for the ways in which few rows flatter it.

    They may lack the rare, dear errors, so the spread is at least what the predictions expect. Each
    choice that was made on them has taken a little from their loss, as in Akaike's criterion. And
    losses are skewed, so the margin reaches the upper end of an interval for the mean's logarithm.
    """
    predictions, rows = outcome.predictions, outcome.rows
    found = outcome.mean_of(target.losses(predictions, rows.y))
    margin, unit = found.margin, 2 * found.value
    if target.classes:
        if target.error_costs is None:
            losses, unit = (
                -np.log(np.maximum(predictions, MIN_PROBABILITY)),
                min(1, 4 * found.value),
            )
        else:
            losses = target.error_costs.T[target.choices(predictions)]
        expected = (predictions * losses).sum(axis=1)
        squares = (predictions * np.square(losses - rows.mean(expected))).sum(axis=1)
        error = np.linalg.norm(rows.counts * np.sqrt(squares)) / rows.counts.sum()
        margin = max(margin, outcome.factor(rows.evidence) * error)
    margin += outcome.choices * unit / rows.evidence
    margin *= 1 + min(margin / (found.value or np.inf), 1) / 2
    return Estimate(found.value, float(np.hypot(margin, DRAWN_BIAS * outcome.drawn * found.value)))


def columns_of(scores: Scores) -> dict[str, float]:
    """Return the values, and then the two ends of each one's interval."""
    scores = {key: scores[key] for key in ("cost", "loss")} | scores
    columns = {key: each.value for key, each in scores.items()}
    for key, each in scores.items():
        ends = np.array([each.value - each.margin, each.value + each.margin])
        low, high = ends.clip(0, 1) if key.startswith(SHARES) else ends
        columns |= {f"{key}_low": low, f"{key}_high": high}
    return columns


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
    rows, squared = outcome.rows, mean_loss(outcome, Target([]))
    spread = np.square(rows.y - rows.mean(rows.y))
    variance, error = float(rows.mean(spread)) or 1, squared.value**0.5
    left = squared.value / variance
    noise = outcome.mean_of(outcome.loss - left * spread).margin / variance
    return {
        "rmse": Estimate(error * scale, ((squared.value + squared.margin) ** 0.5 - error) * scale),
        "r2": Estimate(1 - left, float(np.hypot(noise, DRAWN_BIAS * outcome.drawn * left))),
    }


def _of_classes(outcome: Outcome, target: Target) -> Scores:
    task, predictions, rows = outcome.task, outcome.predictions, outcome.rows
    (area, influence), choices = outcome.auroc(), target.choices(predictions)
    # Where the cases do not differ, their number bounds what they can show.
    rarest = min(np.unique(rows.y, return_counts=True)[1].min(), rows.evidence)
    auroc = _share(Estimate(area, outcome.mean_of(influence).margin), rarest)
    return {
        "accuracy": share_of(outcome, choices == rows.y),
        "log_loss": mean_loss(outcome, Target(target.classes)),
        "auroc": Estimate(area, 0) if (predictions == predictions[0]).all() else auroc,
        **{
            f"recall_{target.classes[label]}": share_of(outcome, choices == label, rows.y == label)
            for label, _ in target.floors
        },
        **{
            f"share_{name}": share_of(outcome, choices == number)
            for number, name in enumerate(target.further, task.n_classes)
        },
    }


def share_of(outcome: Outcome, is_so: Array, among: Array | None = None) -> Estimate:
    """Return the share of the cases for which something is so, of all or `among` some."""
    if among is not None:
        if not among.any():
            return Estimate(np.nan, np.nan)
        outcome, is_so = outcome[among], is_so[among]
    return _share(outcome.mean_of(is_so), outcome.rows.evidence)


def _share(plain: Estimate, most_trials: float) -> Estimate:
    """Widen the margin to the further end of Wilson's interval, which is not 0 wide at 0 or 1."""
    share, variance = plain.value, (plain.margin / Z) ** 2
    trials = share * (1 - share) / variance if 1e-12 < variance < np.inf else most_trials
    middle = (share * trials + Z**2 / 2) / (trials + Z**2)
    half = Z * np.sqrt(max(share * (1 - share), 0) * trials + Z**2 / 4) / (trials + Z**2)
    return Estimate(share, float(abs(middle - share) + half))
