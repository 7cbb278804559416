"""A user's past cases, with their weights and groups."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tafa.core import Array, Features, Rows, TafaError
from tafa.data.user import encoding
from tafa.runtime.target import Target
from tafa.runtime.values import Spelling

# Equal rows are taken for copies of one case if fewer pairs than this would be equal by chance.
CHANCE_TWINS = 0.01


class Population(NamedTuple):
    frame: pd.DataFrame  # as it was read: floats, and levels as text
    y: Array
    is_regression: bool
    spellings: dict[str, Spelling]
    weights: Array | None = None
    groups: Array | None = None
    given: Any = None  # the user's own X, which a scorer is called with

    def rows(self, numbers: Array) -> "Population":
        parts = {name: getattr(self, name) for name in ("frame", "y", "weights", "groups", "given")}
        kept = {name: x.take(numbers, axis=0) for name, x in parts.items() if x is not None}
        return self._replace(**kept)

    def distinct(self) -> "Population":
        """Drop the rows of no weight, and merge the copies of a case into one heavier row.

        A case then counts as evidence only once, and cannot fall on both sides of a split.
        """
        weights: Array = np.ones(len(self.y)) if self.weights is None else self.weights
        cases, weights = self.rows(np.flatnonzero(weights)), weights[weights > 0]
        hashes = row_hashes(cases.frame, cases.y, cases.groups)
        _, firsts, copies = np.unique(hashes, return_index=True, return_inverse=True)
        if len(firsts) == len(hashes) or _chance_twins(cases.frame.iloc[firsts]) < CHANCE_TWINS:
            weights, cases = np.bincount(copies, weights), cases.rows(firsts)
        return cases._replace(weights=weights if np.ptp(weights) else None)

    def encoded(self, features: Features, target: Target) -> tuple["Population", Rows]:
        """Sort the rows by their content, so that their order in the table changes no result."""
        x, y = encoding.encode(features, self.frame), target.encode(self.y)
        order = row_hashes(x, y, self.weights).argsort(kind="stable")
        cases = self.rows(order)
        groups = None if cases.groups is None else pd.factorize(cases.groups)[0]
        weights = None if cases.weights is None else cases.weights / cases.weights.mean()
        return cases, Rows(x[order], y[order], groups, weights)


def row_hashes(*parts: Any) -> Array:
    """Return a number for each row of some tables and columns that stand side by side."""
    frames = [pd.DataFrame(part).reset_index(drop=True) for part in parts if part is not None]
    return pd.util.hash_pandas_object(pd.concat(frames, axis=1), index=False).to_numpy()


def _chance_twins(distinct: pd.DataFrame) -> float:
    """Return how many pairs of rows would be equal if the columns were independent."""
    shares = (column.value_counts(normalize=True, dropna=False) for _, column in distinct.items())
    return len(distinct) ** 2 / 2 * np.prod([np.square(each).sum() for each in shares])


def as_weights(
    given: Any, rows: int, what: str = "sample_weight", lines: Array | None = None
) -> Array | None:
    if given is None:
        return None
    try:
        weights = np.array(np.full(rows, given) if np.isscalar(given) else given, float)
    except (TypeError, ValueError):
        raise TafaError(f"{what} must hold numbers") from None
    if weights.shape != (rows,):
        raise TafaError(f"{what} has the shape {weights.shape}, but there are {rows:,} rows")
    for place in np.flatnonzero(~(np.isfinite(weights) & (weights >= 0))):
        found = "empty" if np.isnan(weights[place]) else f"{weights[place]:g}"
        raise TafaError(
            f"{what} is {found} {_at(place, lines)}; it must not be empty, infinite or negative"
        )
    if not weights.any():
        raise TafaError(f"{what} is zero for every row; some weight must be above zero")
    return weights


def as_groups(
    given: Any, rows: int, what: str = "groups", lines: Array | None = None
) -> Array | None:
    if given is None:
        return None
    if np.shape(given) != (rows,):
        raise TafaError(f"{what} has the shape {np.shape(given)}, but there are {rows:,} rows")
    numbers = pd.factorize(pd.Series(given), sort=False)[0]
    if numbers.min() < 0:
        raise TafaError(f"{what} is empty {_at(numbers.argmin(), lines)}; every row needs a group")
    if not numbers.any():
        raise TafaError(f"{what} has only one group, and it takes at least two")
    return numbers


def _at(row: Any, lines: Array | None) -> str:
    return f"at position {row}" if lines is None else f"on line {lines[row]}"
