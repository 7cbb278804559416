"""Columns and targets that would make a model, or its figures, wrong."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from tafa.core import Array
from tafa.data.user.encoding import is_category
from tafa.data.user.remarks import FOR_FRAMES, Remark, remark

MIN_ROWS = 20  # below this, such patterns arise by chance
BY_CHANCE = 1e-5  # that the filled rows of a column all have one class
SAME_ORDER = 0.9999  # a rank correlation
ID_NAME = re.compile(r"(?i:^|[\W_])(?i:id|key|index|no|nr|number|row)\W*$|[a-z]I[Dd]$|^Unnamed")


def suspects(frame: pd.DataFrame, y: Array, is_regression: bool) -> Iterator[Remark]:
    """Yield the warnings, in the words for a frame. `reworded` gives those for a file."""
    if empty := frame.columns[frame.isna().all()].tolist():
        yield remark("all_empty", FOR_FRAMES, columns=empty)
    for number in _wild_values(y) if is_regression and len(y) >= MIN_ROWS else ():
        yield remark("wild_target", FOR_FRAMES, number=number)
    for name, column in frame.items():
        is_text, filled = is_category(column), column.notna().to_numpy()
        values, labels = column.reset_index(drop=True)[filled], pd.Series(y)[filled]
        is_one_class = not is_regression and len(labels) < len(y) and labels.nunique() == 1
        if is_one_class and (y == labels.iloc[0]).mean() ** len(labels) < BY_CHANCE:
            yield remark("one_class", FOR_FRAMES, column=name, text=str(labels.iloc[0]))
        elif len(values) < max(MIN_ROWS, len(y) / 2) or values.nunique() < 2:
            continue
        elif _gives_away(values, labels, is_text, is_regression):
            yield remark("copy", FOR_FRAMES, column=name)
        elif values.is_unique and (is_text or _counts_rows(name, values)):
            yield remark("row_id", FOR_FRAMES, column=name)


def _wild_values(y: Array) -> Iterator[float]:
    """Yield an extreme value if a gap of twice the others' span parts a few rows from them."""
    for sign in (1, -1):
        values, few = np.sort(sign * y), len(y) // 10
        spans, gaps = values[-few - 1 : -1] - values[few], np.diff(values[-few - 1 :])
        if ((spans > 0) & (gaps > 2 * spans)).any():
            yield float(sign * values[-1])


def _gives_away(values: pd.Series, labels: pd.Series, is_text: bool, is_regression: bool) -> bool:
    if labels.nunique() < 2:
        return False
    if is_text:
        few = values.nunique() <= len(values) / 4
        return few and bool((labels.groupby(values).nunique() == 1).all())
    if is_regression:
        return abs(values.rank().corr(labels.rank())) > SAME_ORDER
    ranges = values.groupby(labels).agg(["min", "max"]).sort_values("min").to_numpy()
    return bool((ranges[1:, 0] > ranges[:-1, 1]).all())


def _counts_rows(name: str, values: pd.Series) -> bool:
    is_dense = np.ptp(values) < 2 * len(values)
    return bool((values % 1 == 0).all() and (is_dense or ID_NAME.search(name)))
