"""How good an outcome's answers are, and what they cost."""

from typing import NamedTuple, Protocol

import numpy as np

from tafa.core import Array
from tafa.estimator.figures import Estimate, Figures, Z
from tafa.estimator.outcome import Outcome
from tafa.runtime.target import Target


class NamedScorer(Protocol):
    name: str

    def __call__(self, outcome: Outcome) -> Array: ...


class Measures(NamedTuple):
    target: Target
    scorer: NamedScorer | None = None  # the user's

    def of(self, outcome: Outcome) -> Figures:
        target, groups = self.target, outcome.groups
        figures = _of_classes(outcome) if target.classes else _of_numbers(outcome, target.scale)
        if self.scorer and self.scorer.name not in figures:
            figures[self.scorer.name] = Estimate.jackknife(self.scorer(outcome))
        losses = target.losses(outcome.predictions, outcome.y)
        figures["loss"] = Estimate.mean_of(losses, groups)
        figures["cost"] = Estimate.mean_of(outcome.cost, groups)
        if target.error_costs is not None:
            figures["total"] = Estimate.mean_of(losses + outcome.cost, groups)
        return figures


def _of_numbers(outcome: Outcome, scale: float) -> Figures:
    loss, spread = outcome.loss.astype(float), (outcome.y - outcome.y.mean()) ** 2
    squared, left = Estimate.mean_of(loss, outcome.groups), 1 - outcome.quality
    error = np.sqrt(squared.value)
    margin = np.sqrt(squared.value + squared.margin) - error
    of_r2 = Estimate.mean_of(loss - left * spread, outcome.groups).margin / (spread.mean() or 1)
    return {"rmse": Estimate(error * scale, margin * scale), "r2": Estimate(1 - left, float(of_r2))}


def _of_classes(outcome: Outcome) -> Figures:
    task, predictions, y, groups = outcome.task, outcome.predictions, outcome.y, outcome.groups
    area, influence = outcome.auroc()
    is_constant, is_right = (predictions == predictions[0]).all(), task.answer(predictions) == y
    # With no spread among the cases, their number bounds what they can show.
    count = len(y if groups is None else np.unique(groups))
    rarest = min(np.unique(y, return_counts=True)[1].min(), count)
    return {
        "accuracy": _share(is_right.mean(), Estimate.mean_of(is_right, groups).margin, count),
        "log_loss": Estimate.mean_of(task.plain.loss(predictions, y), groups),
        "auroc": Estimate(area, 0)
        if is_constant
        else _share(area, Estimate.mean_of(influence, groups).margin, rarest),
    }


def _share(share: float, plain_margin: float, most_trials: float) -> Estimate:
    """Its margin reaches the further end of Wilson's interval, which is not 0 wide at 0 or 1."""
    variance = (plain_margin / Z) ** 2
    trials = share * (1 - share) / variance if variance > 1e-12 else most_trials
    middle = (share * trials + Z**2 / 2) / (trials + Z**2)
    half = Z * np.sqrt(max(share * (1 - share), 0) * trials + Z**2 / 4) / (trials + Z**2)
    return Estimate(float(share), float(abs(middle - share) + half))
