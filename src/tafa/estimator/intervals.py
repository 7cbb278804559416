"""Intervals for a numeric target, by split conformal prediction.

A *miss* is a held-out case's error over the standard deviation that was predicted for it.
"""

import numpy as np

from tafa.core import Array, TafaError
from tafa.estimator.outcome import Outcome
from tafa.runtime.target import Target

KEPT = 399  # misses, evenly spaced among all of them


def misses_of(outcome: Outcome) -> Array | None:
    """Ascending. A new case's miss is as likely to fall in any gap between them as in another."""
    if not outcome.task.is_regression:
        return None
    misses = np.sort(np.abs(outcome.predictions[:, 0] - outcome.y) / _spread(outcome.predictions))
    kept = min(len(misses), KEPT)
    places = np.ceil(np.arange(1, kept + 1) * (len(misses) + 1) / (kept + 1)).astype(int) - 1
    return misses[places].astype(np.float32)


def intervals(target: Target, misses: Array, predictions: Array, coverage: float) -> Array:
    """(cases, 2) in the target's own units."""
    if not (isinstance(coverage, float) and 0 < coverage < 1):
        raise TafaError(f"coverage is {coverage!r}; it must be between 0 and 1, such as 0.9")
    if (place := int(np.ceil(coverage * (len(misses) + 1) - 1e-9))) > len(misses):
        most = np.floor(1000 * len(misses) / (len(misses) + 1)) / 1000
        raise TafaError(
            f"coverage is {coverage:g}, but this model's held-out rows allow at most {most:g}"
        )
    half = misses[place - 1] * _spread(predictions) * target.scale
    return target.answer(predictions)[:, None] + np.outer(half, [-1, 1])


def _spread(predictions: Array) -> Array:
    return np.sqrt(np.maximum(predictions[:, 1], 1e-8))
