"""Splits of a table's rows that respect its classes."""

import numpy as np

from tafa.core import Array


def deal(y: Array, is_regression: bool, rng: np.random.Generator) -> Array:
    """A number from 0 to 1 for each row, spread evenly within each class.

    Any range of them is a stratified sample, and each class has one row at exactly 0.
    """
    places = np.empty(len(y))
    strata = np.zeros(len(y)) if is_regression else np.unique(y, return_inverse=True)[1]
    for stratum in np.unique(strata):
        rows = rng.permutation(np.flatnonzero(strata == stratum))
        places[rows] = np.arange(len(rows)) / max(len(rows) - rng.random(), 1)
    return places


def split(places: Array, share: float, rng: np.random.Generator) -> tuple[Array, Array]:
    held = (places >= min(1 - share, places.max() or 1)) & (share > 0)
    return rng.permutation(np.flatnonzero(~held)), rng.permutation(np.flatnonzero(held))
