"""Describes a table's columns for a model file, without what would single out a person.

The file keeps each category's levels and some quantiles of each number, so both are blurred first.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tafa.core import Array, Features
from tafa.data.cases.population import Population
from tafa.data.user import encoding
from tafa.runtime.columns import Columns
from tafa.runtime.values import Spelling

CROWD = 5  # A level or an exact value is kept only if so many groups have it.
FEW_LEVELS = 10  # A column with no more is a list of choices, if they recur, and names nobody.
CODES = 100  # A few whole numbers up to this size are such a list too.
# Each level takes a column. These bound their number in one category, and in the whole table.
MOST_LEVELS, MOST_LEVEL_CELLS = 1000, 50_000_000


def describe(cases: Population) -> Columns:
    frame = cases.frame.reset_index(drop=True)
    groups = np.arange(len(frame)) if cases.groups is None else cases.groups
    categories = [name for name, column in frame.items() if encoding.is_category(column)]
    room = MOST_LEVEL_CELLS // (len(frame) * len(categories) or 1)
    most = int(np.clip(room, encoding.KEPT_LEVELS, MOST_LEVELS))
    levels = {name: _levels(_crowds(frame[name], groups), most) for name in categories}
    blurred = {
        name: column if name in levels else _blurred(column, _crowds(column, groups))
        for name, column in frame.items()
    }
    spellings = [cases.spellings[name] for name in frame]
    ordered = [j for j, name in enumerate(frame) if _is_ranked(levels.get(name), spellings[j])]
    for j in ordered:
        levels[frame.columns[j]].sort(key=[*spellings[j].order, None].index)
    features = replace(encoding.describe(pd.DataFrame(blurred), levels), ordered=ordered)
    return Columns(features, [replace(each, order=()) for each in spellings])


def merged_shares(features: Features, x: Array) -> dict[str, float]:
    """Return the share of the rows that have a merged level, for each category with some."""
    ends = zip(features.names, features.levels, features.starts[1:] - 1, strict=True)
    return {name: float((x[:, end] == 1).mean()) for name, levels, end in ends if None in levels}


def _is_ranked(levels: Any, spelling: Spelling) -> bool:
    """Merged levels have no place in an order."""
    return bool(levels) and set(levels) <= set(spelling.order)


def _crowds(column: pd.Series, groups: Array) -> pd.Series:
    """Return the number of groups that have each value, in the order of the values."""
    pairs = pd.DataFrame({"value": column, "group": groups}).drop_duplicates()
    return pairs["value"].value_counts().sort_index()


def _levels(crowds: pd.Series, most: int) -> list[str | None]:
    """None stands for all the levels that are not kept."""
    if 0 < len(crowds) <= min(FEW_LEVELS, crowds.sum() / 2):
        return list(crowds.index)
    kept = sorted(crowds[crowds >= CROWD].nlargest(most).index)
    return kept if 0 < len(kept) == len(crowds) else [*kept, None]


def _blurred(column: pd.Series, crowds: pd.Series) -> pd.Series:
    """Round each rare value about as coarsely as its neighbours lie, and the extremes outwards."""
    values, is_rare = crowds.index.to_numpy(float), crowds.to_numpy() < CROWD
    are_codes = (values % 1 == 0).all() and (abs(values) <= CODES).all()
    if len(values) < 2 or (len(values) <= encoding.FEW_VALUES and are_codes):
        return column  # The file keeps nothing of a constant.
    places, last = np.arange(len(values)), len(values) - 1
    spans = values[(places + 2).clip(max=last)] - values[(places - 2).clip(0)]
    steps = 10 ** np.floor(np.log10(spans))
    steps[[0, -1]] = 10 ** np.round(np.log10(spans[[0, -1]]))
    rounded = np.round(values / steps) * steps
    low = (np.ceil(values[0] / steps[0] - 1e-6) - 1) * steps[0]
    high = (np.floor(values[-1] / steps[-1] + 1e-6) + 1) * steps[-1]
    rounded[rounded <= values[0]] = rounded[0] = max(low, 0) if values[0] >= 0 else low
    rounded[rounded >= values[-1]] = rounded[-1] = high
    return column.map(pd.Series(np.where(is_rare, rounded, values), values))
