"""Weights and groups. A weight becomes copies of its row, and a group is never split.

So every method and predictor honours weights, without knowing of them.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.util import hash_pandas_object

from tafa.core import Array, Rows, TafaError
from tafa.data import splits
from tafa.runtime.values import Spelling

MOST_COPIES, ROOM = 4, 200_000  # of a row on average; the rows up to which there may be so many
EXACT_ROWS = 20_000  # whole weights that sum to no more are taken as they are
# Rows that are alike are taken for copies if there are so many of each on average, and so few pairs
# are to be expected by chance. A few twins are left alone, since new cases will have them too.
MANY_TWINS, CHANCE_TWINS = 1.5, 0.01


class Population(NamedTuple):
    """A user's past cases."""

    frame: pd.DataFrame
    y: Array
    is_regression: bool
    weights: Array | None = None
    groups: Array | None = None
    spellings: dict[str, Spelling] | None = None

    def rows(self, numbers: Array) -> "Population":
        weights, groups = (None if x is None else x[numbers] for x in (self.weights, self.groups))
        return self._replace(
            frame=self.frame.iloc[numbers], y=self.y[numbers], weights=weights, groups=groups
        )

    def copied(self) -> tuple["Population", float]:
        """With copies in place of weights, and the mean number of copies of a row."""
        parts = self.frame, pd.Series(self.y)
        hashes = np.bitwise_xor(*(hash_pandas_object(x, index=False).to_numpy() for x in parts))
        origins = np.argsort(hashes, kind="stable")
        if self.weights is not None:
            origins = origins.repeat(self.rows(origins)._copies())
        copied, firsts = self.rows(origins), np.unique(hashes[origins], return_index=True)[1]
        if (
            MANY_TWINS * len(firsts) <= len(origins)
            and _chance_twins(copied.frame.iloc[firsts]) < CHANCE_TWINS
        ):
            origins = hashes[origins]
        groups, copies = copied.groups, len(origins) / len(np.unique(origins))
        if groups is None and copies > 1:
            groups = origins
        return copied._replace(weights=None, groups=groups), copies

    def _copies(self) -> Array:
        """In proportion to the weights, with each row's rounding carried on to the next."""
        assert self.weights is not None
        weights, given = self.weights, self.weights[self.weights > 0]
        if (weights % 1 == 0).all() and weights.sum() <= min(EXACT_ROWS, MOST_COPIES * len(given)):
            return weights.astype(int)
        most = np.clip(ROOM / len(given), 1, MOST_COPIES)
        scaled = weights * min(1 / np.quantile(given, 0.1), most / given.mean())
        copies = np.diff(np.cumsum(scaled).round(), prepend=0).astype(int)
        lost = set(self.y[weights > 0]) - set(self.y[copies > 0])
        for label in () if self.is_regression else lost:
            copies[(weights * (self.y == label)).argmax()] = 1
        return copies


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
        raise TafaError(f"{what} has only one group, so no rows could be held out")
    return numbers


def _at(row: Any, lines: Array | None) -> str:
    return f"at position {row}" if lines is None else f"on line {lines[row]}"


def deal(y: Array, groups: Array | None, is_regression: bool, rng: np.random.Generator) -> Array:
    """`splits.deal`, with one place for all the rows of a group. It goes by its rarest class."""
    if groups is None:
        return splits.deal(y, is_regression, rng)
    group = pd.factorize(groups)[0]
    strata = np.zeros(len(y)) if is_regression else y
    _, labels, sizes = np.unique(strata, return_inverse=True, return_counts=True)
    rarest = pd.Series(sizes.argsort().argsort()[labels]).groupby(group).min().to_numpy()
    places = splits.deal(rarest, is_regression, rng)
    for label in np.setdiff1d(labels, labels[places[group] == 0]):
        places[group[(labels == label).argmax()]] = 0
    return places[group]


def hold_out(
    cases: Population | Rows, is_regression: bool, share: float, rng: np.random.Generator
) -> tuple[Array, Array]:
    return splits.split(deal(cases.y, cases.groups, is_regression, rng), share, rng)


def _chance_twins(distinct: pd.DataFrame) -> float:
    """The pairs of rows that would be alike if the columns were independent."""
    shares = (column.value_counts(normalize=True, dropna=False) for _, column in distinct.items())
    return len(distinct) ** 2 / 2 * np.prod([np.square(each).sum() for each in shares])
