"""Turns values that have been read, as floats or as levels, into the numbers that models see."""

from bisect import bisect_right
from itertools import repeat
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from tafa.core import Array, Features

_KNOTS = WeakKeyDictionary[Features, dict[int, Any]]()  # as lists, which are quicker for one value


def encode_column(features: Features, feature: int, values: Array) -> Array:
    """Return (rows, the feature's columns), with NaN for an empty value or a level never seen."""
    if levels := features.levels[feature]:
        places = {text: place for place, text in enumerate(levels)}
        others = repeat(places.get(None, -1))
        codes = np.fromiter(map((places | {None: -1}).get, values, others), int, len(values))
        return np.vstack([features.codes(feature), np.full(len(levels), np.nan)], dtype="f4")[codes]
    own = range(*features.starts[feature : feature + 2])
    return np.where(np.isnan(values), np.nan, [features.encoded(c, values) for c in own]).T


def encode_value(features: Features, feature: int, value: Any) -> list[float]:
    """Do as `encode_column` for the one value of a live case, where arrays would take too long."""
    if levels := features.levels[feature]:
        if value is None or (value not in levels and None not in levels):
            return [np.nan] * len(levels)
        own = levels.index(value if value in levels else None)
        ones = own + 1 if feature in features.ordered else 1
        return [0.0] * (own + 1 - ones) + [1.0] * ones + [0.0] * (len(levels) - own - 1)
    if feature not in (lists := _KNOTS.get(features) or _KNOTS.setdefault(features, {})):
        assert features.knots is not None
        lists[feature] = features.knots[slice(*features.starts[feature : feature + 2])].tolist()
    return [np.nan if value is None else _interpolate(value, *each) for each in lists[feature]]


def _interpolate(value: float, xs: list[float], ys: list[float]) -> float:
    if not 0 < (at := bisect_right(xs, value)) < len(xs):
        return ys[-1 if at else 0]
    return (ys[at] - ys[at - 1]) / (xs[at] - xs[at - 1]) * (value - xs[at - 1]) + ys[at - 1]
