"""A data frame's columns, read by the rules for a file's: to floats, or to levels."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from tafa.core import Array, TafaError
from tafa.core.errors import naming
from tafa.data.user.cells import Cells
from tafa.data.user.columns import MANY_NUMBERS, ColumnReader
from tafa.data.user.header import is_value
from tafa.data.user.remarks import FOR_FRAMES, Remark, reworded
from tafa.runtime.values import Spelling
from tafa.runtime.values.numbers import PLAIN
from tafa.runtime.values.spelling import number_in
from tafa.runtime.values.text import EMPTY, as_text

WORDS = (str, bytes, bool, np.bool_)


class ReadFrame(NamedTuple):
    frame: pd.DataFrame  # laid out like `UserTable.frame`
    spellings: dict[str, Spelling]
    notes: list[Remark]  # on values that may not have been meant as they were read


def read_frame(given: pd.DataFrame) -> ReadFrame:
    texts = {name: _texts(column) for name, column in given.items() if _holds_words(column)}
    cells = Cells(list(texts), list(texts.values()), range(len(given)), ",", "row")
    for name, own in texts.items():
        if given[name].dtype == "category":
            cells.declared_categories[name], levels = set(own) - {""}, given[name].cat
            cells.declared_orders[name] = [
                as_text(x) for x in levels.categories.to_numpy() if levels.ordered
            ]
        elif _are_few_codes(own):
            cells.declared_categories[name] = set()
    reader, columns = ColumnReader(cells), {}
    try:
        for name, column in given.items():
            if name in texts:
                columns[name] = reader.read(name)
            else:
                with naming(f"column '{name}'"):
                    columns[name], reader.spellings[name] = _numbers(column)
        cells.check_rows()
    except TafaError as error:
        raise reworded(error, FOR_FRAMES) from None
    frame = reader.frame(columns)
    notes = [reworded(x, FOR_FRAMES) for x in cells.notes if x.code in FOR_FRAMES]
    return ReadFrame(frame, reader.spellings, notes)


def _holds_words(column: pd.Series) -> bool:
    has_words = column.dtype.kind in "OSUb" and any(isinstance(value, WORDS) for value in column)
    return has_words or column.dtype == "category"


def _texts(column: pd.Series) -> list[str]:
    if column.dtype == "category":
        levels = [*map(as_text, column.cat.categories.to_numpy()), ""]
        return [levels[code] for code in column.cat.codes]
    return list(map(as_text, column.to_numpy(object)))


def _are_few_codes(texts: list[str]) -> bool:
    """Words, or bare numbers that a user has kept as text. One '?' would explain that otherwise."""
    distinct = set(texts) - {""}
    if len(distinct) > MANY_NUMBERS:
        return False
    others = [text for text in distinct - EMPTY if not PLAIN["."].fullmatch(text)]
    return not any(map(is_value, others)) and (bool(others) or distinct.isdisjoint(EMPTY))


def _numbers(column: pd.Series) -> tuple[Array, Spelling]:
    if column.dtype.kind in "iuf":
        values, kinds = column.to_numpy(float, na_value=np.nan, copy=True), {"number"}
    else:
        is_filled, values = column.notna().to_numpy(), np.full(len(column), np.nan)
        found = [number_in(each) for each in column[is_filled]]
        values[is_filled], kinds = [number for _, number in found], {kind for kind, _ in found}
    if np.isinf(values).any():
        raise TafaError("a value is infinite")
    if len(kinds) > 1:
        raise TafaError(f"it mixes {'s and '.join(sorted(kinds))}s")
    return values, Spelling(kinds.pop() if kinds else "number")
