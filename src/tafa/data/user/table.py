"""A user's table of cases."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tafa.core.errors import TafaError, naming, unknown
from tafa.core.text import some
from tafa.data.user.cells import Cells
from tafa.data.user.columns import ColumnReader
from tafa.data.user.files import read_cells
from tafa.data.user.options import DEFAULTS, ReadOptions
from tafa.runtime.values import Spelling
from tafa.runtime.values.names import find

USUAL_CODES_FOR_EMPTY = (-99, -200, -999, -9999)


@dataclass(frozen=True, eq=False)
class UserTable:
    frame: pd.DataFrame  # numbers are float64 with NaN; categories are objects, str or None
    lines: list[int]  # where each row stands in the file
    notes: list[str]
    spellings: dict[str, Spelling] = field(default_factory=dict)


def read_table(
    path: str | Path,
    options: ReadOptions = DEFAULTS,
    *,
    names: Sequence[str] | None = None,
    spare: Sequence[str] = (),
) -> UserTable:
    """Read CSV, TSV, Parquet, xlsx or ARFF.

    `names` are the columns of the table that a model was fitted on. They name the columns of a
    file without a header, and with them `options` may name columns that the file lacks. The
    `spare` columns are read as text, so that nothing in them can be malformed.
    """
    with naming(path):
        cells = read_cells(path, options, names)
        if names is not None:
            respell(cells, names)
        ignored = [find(name, cells.names) for name in spare]
        cells.check_formulas(set(cells.names) - set(ignored))
        cells.declared_categories |= {name: set() for name in ignored if name}
        reader = ColumnReader(cells, match_columns(options, cells.names, strict=names is None))
        columns = {name: reader.read(name) for name in cells.names}
        good = good_rows(cells, options.skip_bad_rows)
    frame = pd.DataFrame({name: pd.Series(v[good], dtype=v.dtype) for name, v in columns.items()})
    lines = np.array(cells.lines)[good].tolist()
    notes = cells.notes + codes_for_empty(frame)
    return UserTable(frame, lines, notes, reader.spellings)


def respell(cells: Cells, names: Sequence[str]) -> None:
    absent = [name for name in names if name not in cells.names]
    for index, name in enumerate(cells.names):
        if name not in names and (known := find(name, absent)):
            cells.names[index] = known
            absent.remove(known)


def match_columns(options: ReadOptions, columns: list[str], strict: bool) -> ReadOptions:
    """Spell the columns that `options` names as the file does."""
    matched: dict[str, Any] = {}
    for flag in ("categories", "numbers", "dates"):
        names = getattr(options, flag)
        for name in names if strict else ():
            if find(name, columns) is None:
                raise TafaError(f"--{flag}: {unknown('column', name, columns)}")
        matched[flag] = tuple(find(name, columns) or name for name in names)
    return replace(options, **matched)


def good_rows(cells: Cells, skip_bad_rows: bool) -> NDArray[Any]:
    bad = sorted(cells.malformed)
    good = ~np.isin(cells.lines, bad)
    if bad and not good.any():
        raise cells.error(bad[0], cells.malformed[bad[0]])
    if bad and not skip_bad_rows:
        others = f" (also malformed: {some(bad[1:])})" if bad[1:] else ""
        cure = f"or leave the row out with --skip-bad-rows{others}"
        raise cells.error(bad[0], f"{cells.malformed[bad[0]]}, {cure}")
    cells.note_skipped(bad, "malformed")
    return good


def codes_for_empty(frame: pd.DataFrame) -> list[str]:
    """Point out a -999 that stands far below all else in its column."""
    notes, numbers = [], frame.select_dtypes(float)
    for code in USUAL_CODES_FOR_EMPTY:
        apart = (numbers == code).any() & (numbers[numbers != code].min() > code / 2)
        if names := [f"'{name}'" for name in numbers.columns[apart.to_numpy(bool)]]:
            notes.append(f"if {code} means empty in {some(names, 3)}, pass --missing={code}")
    return notes
