"""Learns how a table's columns become the numbers that models see, and encodes whole tables."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from tafa.core import Array, Features, TafaError
from tafa.runtime.values.encoding import encode_column

MAX_FEATURES = 1000
MAX_LEVELS = 10_000  # that occur more than once in a column
KEPT_LEVELS = 50  # the commonest; the others share a column
MAX_VALUES = 200_000_000  # rows × encoded columns
KNOTS = 65
FEW_VALUES = 5
OUTLYING = 4  # standard deviations


def describe(frame: pd.DataFrame, kept: dict[str, list[str | None]] | None = None) -> Features:
    """Learn each column's levels or scale. Blanks are allowed for, as any live value can be one.

    `kept` gives the levels of each category, where the caller has chosen them.
    """
    if frame.shape[1] > MAX_FEATURES:
        raise TafaError(f"there are {frame.shape[1]:,} features; the limit is {MAX_FEATURES:,}")
    levels, knots = [], []
    for name, column in frame.items():
        levels.append(
            (kept or {}).get(name) or (_levels(name, column) if is_category(column) else [])
        )
        unchanged = [np.tile(np.linspace(0, 1, KNOTS), (2, 1))] * len(levels[-1])
        knots.append(unchanged or _scales(column.to_numpy(float)))
    widths = list(map(len, knots))
    if len(frame) * sum(widths) > MAX_VALUES:
        size = f"{len(frame):,} rows of {sum(widths):,} columns, counting one for each level"
        raise TafaError(f"the table has {size}; the limit is {MAX_VALUES:,} values")
    plain = Features.of(list(frame.columns), widths, has_blanks=True)
    return replace(plain, knots=np.concatenate(knots), levels=levels)


def encode(features: Features, frame: pd.DataFrame) -> Array:
    """`frame` has the features' columns, in their order."""
    columns = [
        encode_column(features, j, frame.iloc[:, j].to_numpy()) for j in range(len(features))
    ]
    return np.concatenate(columns, axis=1, dtype=np.float32)


def is_category(column: pd.Series) -> bool:
    return column.dtype == object


def _levels(name: str, column: pd.Series) -> list[str | None]:
    """None stands for all the rarer ones."""
    counts = Counter(text for text in column if text is not None)
    recurring = [text for text, count in counts.most_common() if count > 1]
    if len(recurring) > MAX_LEVELS:
        count = f"{len(recurring):,} recurring levels; the limit is {MAX_LEVELS:,}"
        raise TafaError(f"column '{name}' has {count}. Drop it, or group its levels")
    if 0 < len(counts) <= KEPT_LEVELS:
        return [*sorted(counts)]
    return [*sorted(recurring[:KEPT_LEVELS]), None]


def _scales(numbers: Array) -> list[Array]:
    """Few values are often codes with no even spacing, so each step between them gets a column."""
    numbers = np.sort(numbers[~np.isnan(numbers)])
    values = np.unique(numbers)
    if 2 < len(values) <= FEW_VALUES:
        return [_knots(numbers.clip(low, high)) for low, high in pairwise(values)]
    return [_knots(numbers)]


def _knots(numbers: Array) -> Array:
    """Half standardised value and half normal score: a long tail cannot squeeze the rest."""
    from scipy.special import ndtri  # only a fit needs it, and it is slow to import

    if not len(numbers) or numbers[0] == numbers[-1]:
        return np.zeros((2, KNOTS))
    # Closer together towards the ends, where the values are far apart.
    shares = (1 - np.cos(np.linspace(0, np.pi, KNOTS))) / 2
    values = np.quantile(numbers, shares, method="nearest")
    ranks = np.searchsorted(numbers, values) + np.searchsorted(numbers, values, "right")
    standard = (values - numbers.mean()) / numbers.std()
    blend = ndtri(ranks / (2 * len(numbers))) + standard.clip(-OUTLYING, OUTLYING)
    everyone = np.interp(numbers, values, blend)
    return np.stack([values, (blend - everyone.mean()) / everyone.std()])
