"""A dataset as it is read, and its way to training, validation and test rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tafa.core import Array, Dataset, Features, Prices, Problem, Rows, TafaError, Task

Parts = tuple[Array, Array, Array]  # the numbers of the training, validation and test rows


@dataclass(frozen=True, eq=False)
class Table:
    names: list[str]
    x: Array  # (rows, features); NaN where a value is empty
    y: Array
    n_classes: int  # `y` numbers them from 0. With none, `y` is a number to predict
    standardise: bool = True
    groups: Array | None = None  # rows of one group are near-copies of each other
    official_test: int = 0  # this many rows at the end are the publisher's test set
    widths: list[int] | None = None  # of each feature in columns of `x`, if some have several
    relevant: Array | None = None  # (rows, features) those that a generated label depends on


def split(table: Table, shares: Sequence[float], by_group: bool, rng: np.random.Generator) -> Parts:
    """Each part comes out shuffled."""
    free = len(table.y) - table.official_test
    if not by_group:
        unit_of_row = np.arange(free)
    elif table.groups is None:
        raise TafaError("split_by_group is set, but this dataset's rows have no groups")
    else:
        unit_of_row = np.unique(table.groups[:free], return_inverse=True)[1]
    weights = np.array([*shares[:2], 0 if table.official_test else shares[2]])
    units = unit_of_row.max() + 1
    bounds = np.round(np.cumsum(weights) / weights.sum() * units)
    part = np.full(len(table.y), 2)
    part[:free] = np.searchsorted(bounds, rng.permutation(units), side="right")[unit_of_row]
    return shuffled_parts(part, shares, rng)


def shuffled_parts(part: Array, shares: Sequence[float], rng: np.random.Generator) -> Parts:
    """The rows whose `part` is 0, 1 and 2. `shares` is for the error if one has none."""
    train, valid, test = (rng.permutation(np.flatnonzero(part == index)) for index in range(3))
    if not (len(train) and len(valid) and len(test)):
        raise TafaError(f"the split {list(shares)} leaves one of its three parts without rows")
    return train, valid, test


def to_dataset(table: Table, parts: Parts, prices: Prices, first_feature: int | None) -> Dataset:
    features = Features.of(table.names, table.widths, has_blanks=bool(np.isnan(table.x).any()))
    if table.standardise:
        training = table.x[parts[0]].astype(float)
        spread = np.nanstd(training, axis=0)
        features = replace(
            features, offset=np.nanmean(training, axis=0), scale=np.where(spread > 0, spread, 1)
        )
    x = ((table.x - features.offset) / features.scale).astype(np.float32, order="C")
    y = table.y.astype(np.int64)
    if not table.n_classes:
        y = ((table.y - table.y[parts[0]].mean()) / table.y[parts[0]].std()).astype(np.float32)
    train, valid, test = (Rows(x, y)[rows] for rows in parts)
    problem = Problem(features, Task(table.n_classes), prices, train, valid, first_feature)
    relevant = None if table.relevant is None else table.relevant[parts[2]]
    return Dataset(problem, test, parts[2], relevant)
