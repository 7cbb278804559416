"""Chooses what the networks see of a table."""

import numpy as np

from tafa.core import Array, Problem
from tafa.predictors.survey import Survey
from tafa.runtime.committee import Inputs

ROWS_PER_RAMP, MOST_RAMPS = 60, 64  # Each ramp is one more way to learn noise.
HALF_WIDTH = 0.3  # of a ramp, in standard deviations
FEW_VALUES = 3  # A column with no more values than this is a step already.
RATING_VALUES = 12  # A scale from 0 to 10 has so many, if the blank is counted.
NOISE = 0.07  # in standard deviations
SAMPLE = 2000  # rows that are enough to count a column's values


def inputs_for(problem: Problem, found: Survey) -> Inputs:
    """Return the columns and flags of the features that the survey kept, and ramps for some.

    A feature that was never blank gets no flag `bought`. So if it does come back blank, it looks
    just as it did while it was hidden, and is no evidence.
    """
    features, x = problem.features, problem.train.x
    kept = np.isin(np.arange(len(features)), found.kept)
    has_blanks = np.isnan(x[:, features.starts[:-1]]).any(axis=0)
    plain = np.flatnonzero(np.concatenate([kept[features.owner], kept, kept & has_blanks]))
    ramps = _ramps(found, kept[features.owner] & (_counts(x) > FEW_VALUES), len(x) // ROWS_PER_RAMP)
    table = [(source, 1.0, -np.inf, np.inf) for source in plain.tolist()]
    table += [(j, 1 / HALF_WIDTH, at / HALF_WIDTH - 1, at / HALF_WIDTH + 1) for j, at in ramps]
    return Inputs.of(features, np.array(table))


def noise_levels(inputs: Inputs, x: Array) -> Array:
    """Return how much noise each input gets in training, so that the guide cannot tell rows apart.

    Flags get none. Nor do ratings, since noise would blur a score that is their sum.
    """
    counts = _counts(x)
    noisy = np.flatnonzero((counts <= 2) | (counts > RATING_VALUES))
    return np.float32(NOISE) * np.isin(inputs.source, noisy)


def _counts(x: Array) -> Array:
    return np.array([len(np.unique(column)) for column in x[:SAMPLE].T])


def _ramps(found: Survey, may_have: Array, most: int) -> list[tuple[int, float]]:
    """Return the survey's best columns and thresholds, but none that lies on an earlier ramp."""
    ramps: list[tuple[int, float]] = []
    for column, threshold in found.thresholds:
        if len(ramps) >= min(most, MOST_RAMPS):
            break
        is_new = all(other != column or abs(at - threshold) > HALF_WIDTH for other, at in ramps)
        if is_new and may_have[column] and threshold < 1e30:  # A larger one only parts the blanks.
            ramps.append((column, threshold))
    return ramps
