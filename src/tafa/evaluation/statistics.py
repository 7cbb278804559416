"""Intervals for the difference between two policies on the same cases."""

import numpy as np

from tafa.core import Array

RESAMPLES = 1000


def paired_interval(differences: Array, rng: np.random.Generator) -> tuple[float, float]:
    """The 95% bootstrap interval of the mean of per-case differences."""
    count = len(differences)
    means = [differences[rng.integers(count, size=count)].mean() for _ in range(RESAMPLES)]
    low, high = np.quantile(means, [0.025, 0.975])
    return float(low), float(high)
