"""Intervals for a numeric target, by split conformal prediction.

A case's *conformity score* is its error over the standard deviation that was predicted for it.
"""

import numpy as np

from tafa.core import Array, Rows, TafaError
from tafa.runtime.target import Target

OUTDATED = "this model was saved by an earlier release"
KEPT = 399  # scores, evenly spaced among all of them


def conformity_of(predictions: Array, rows: Rows) -> Array:
    """Return ascending scores. A new case's is as likely to fall in any gap between them.

    There are no more of them than the rows have evidence for, so a heavy row counts only once.
    """
    scores = np.abs(predictions[:, 0] - rows.y) / _spread(predictions)
    order, evidence = scores.argsort(), rows.evidence
    kept = min(int(evidence + 1e-6), KEPT)
    shares = np.arange(1, kept + 1) / (kept + 1) * (evidence + 1) / evidence
    totals = rows.counts[order].cumsum()
    places = totals.searchsorted(shares * totals[-1] - 1e-6).clip(max=len(order) - 1)
    return scores[order[places]].astype(np.float32)


def intervals(target: Target, conformity: Array, predictions: Array, coverage: float) -> Array:
    """Return the two ends for each case, in the target's own units."""
    if target.classes:
        raise TafaError("an interval is for a numeric target, and this one has classes")
    half = score_for(conformity, coverage) * _spread(predictions)
    return target.decode(predictions[:, :1].astype(float) + np.outer(half, [-1, 1]))


def score_for(conformity: Array, coverage: float) -> float:
    """Return half an interval's width, in predicted standard deviations."""
    if not len(conformity):
        raise TafaError(f"{OUTDATED}, so it has no intervals; refit it to get them")
    if not (isinstance(coverage, float) and 0 < coverage < 1):
        raise TafaError(f"coverage is {coverage!r}; it must be between 0 and 1, such as 0.9")
    if (place := int(np.ceil(coverage * (len(conformity) + 1) - 1e-9))) > len(conformity):
        most = np.floor(1000 * len(conformity) / (len(conformity) + 1)) / 1000
        raise TafaError(
            f"coverage is {coverage:g}, but this model's held-out rows allow at most {most:g}"
        )
    return float(conformity[place - 1])


def _spread(predictions: Array) -> Array:
    return np.sqrt(np.maximum(predictions[:, 1], 1e-8))
