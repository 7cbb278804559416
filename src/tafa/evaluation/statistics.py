"""Intervals for a mean over test cases and seeds."""

from typing import Any

import numpy as np
from scipy.special import stdtrit

from tafa.core import Array


def paired_mean(scores: list[Array], weights: Array | None = None) -> tuple[float, float]:
    """The mean of several lists of per-case scores, and its standard error.

    All lists start with the same cases, and some may end sooner. With `weights`, it is the weighted
    sum of their means.
    """
    weights = np.full(len(scores), 1 / len(scores)) if weights is None else weights
    influence = np.zeros(max(map(len, scores)))
    for weight, each in zip(weights, scores, strict=True):
        influence[: len(each)] += weight * (each - each.mean()) / len(each)
    return float(weights @ [each.mean() for each in scores]), float(np.linalg.norm(influence))


def margin(case_error: Any, seed_spread: Any, seeds: Any) -> Any:
    """Half the width of the 95% interval of a mean over seeds, by Welch and Satterthwaite.

    Seeds may share test rows, so more of them do not shrink the standard error over cases. The
    standard deviation between them, NaN for a single seed, adds the noise of training.
    """
    between = np.nan_to_num(seed_spread) ** 2 / seeds
    variance = case_error**2 + between
    freedom = np.maximum(seeds - 1, 1) * ((variance + 1e-30) / (between + 1e-30)) ** 2
    return stdtrit(np.minimum(freedom, 1e6), 0.975) * np.sqrt(variance)
