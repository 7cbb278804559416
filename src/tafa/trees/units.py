"""Thresholds in the units of the original table, with as few digits as will do."""

import numpy as np

from tafa.core import Features

MAX_DECIMALS = 60  # past the last digit of any float32


def encoded(features: Features, column: int, original: float) -> float:
    return float(np.float32(features.encoded(column, original)))


def shortest(features: Features, column: int, threshold: float, low: float, high: float) -> float:
    """`threshold` in original units, rounded as far as keeps its encoding within [low, high]."""
    exact = float(features.original(column, threshold))
    roundings = (round(exact, decimals) + 0.0 for decimals in range(MAX_DECIMALS))
    return next((x for x in roundings if low <= encoded(features, column, x) <= high), exact)
