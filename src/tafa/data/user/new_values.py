"""Reads a whole column of new cases, as a `Reading` reads each of its values."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tafa.core import Array, TafaError
from tafa.core.text import quoted, some
from tafa.runtime.values import LevelReading, NumberReading, Reading, Remarks
from tafa.runtime.values.text import EMPTY_AMONG_NUMBERS, as_text

NULLS = EMPTY_AMONG_NUMBERS - {"?"}  # Programs write these for a cell that has no value yet.


class Column(NamedTuple):
    values: Array  # floats with NaN, or levels with None
    faults: dict[int, TafaError]  # by row, why its value could not be read
    remarks: list[str]
    is_blank: Array  # the cells that are blank or null, and so not measured yet


def read_column(reading: Reading, given: pd.Series) -> Column:
    if isinstance(reading, NumberReading) and given.dtype.kind in "fiu":
        values = given.to_numpy(float, na_value=np.nan, copy=True)
        rows = np.flatnonzero(~(reading.is_usual(values) | np.isnan(values)))
        found = _read_each_once(reading, pd.Series(values[rows]))
        values[rows] = found.values
        faults = {int(rows[n]): error for n, error in found.faults.items()}
        return Column(values, faults, found.remarks, given.isna().to_numpy())
    return _read_each_once(reading, given)


def _read_each_once(reading: Reading, given: pd.Series) -> Column:
    """Equal cells are read once, and only the first remark of each kind is shown."""
    is_mixed = pd.api.types.infer_dtype(given).startswith("mixed")  # as 1 and True, or a list
    codes = pd.factorize(given.map(repr) if is_mixed else given, use_na_sentinel=False)[0]
    firsts = given[~pd.Index(codes).duplicated()]
    cells = firsts.to_numpy() if given.dtype == np.float32 else firsts.to_numpy(object)
    if isinstance(reading, NumberReading):
        reading = reading.settled_by([each for each in cells if isinstance(each, str)])
    values, errors, remarks = np.full(len(cells), None), dict[Any, TafaError](), Remarks()
    for code, cell in enumerate(cells):
        try:
            values[code] = reading.value(cell, remarks)
        except TafaError as error:
            errors[code] = error
    said = [x + f" (and so for {len(rest):,} more)" * bool(rest) for x, *rest in remarks.values()]
    if not isinstance(reading, LevelReading):
        values = values.astype(float)
    elif unseen := {code for code, error in errors.items() if error.code == "unknown_level"}:
        # A live case can ask again, but a table cannot.
        listed = some(sorted({quoted(as_text(cells[code])) for code in unseen}))
        said.append(f"'{reading.name}' never had {listed} in training; it counts as empty")
        errors = {code: error for code, error in errors.items() if code not in unseen}
    elif len(found := set(values) - {None}) > 1 and reading.named and not found & {*reading.named}:
        said.append(f"'{reading.name}' has none of the levels that were common in training")
    rows = np.flatnonzero(np.isin(codes, list(errors))).tolist()
    is_null = np.array([isinstance(x, str) and x.strip() in NULLS for x in cells], bool)
    is_blank = (is_null | pd.isna(cells)) & pd.isna(values)  # NA may be a level.
    return Column(values[codes], {row: errors[codes[row]] for row in rows}, said, is_blank[codes])
