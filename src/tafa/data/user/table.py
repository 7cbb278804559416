"""A user's table of cases."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tafa.core import Array
from tafa.core.errors import TafaError, naming, unknown
from tafa.core.text import some
from tafa.data.user.cells import Cells
from tafa.data.user.columns import ColumnReader
from tafa.data.user.files import read_cells
from tafa.data.user.options import DEFAULTS, ReadOptions
from tafa.data.user.remarks import Remark
from tafa.runtime.values import Spelling
from tafa.runtime.values.names import find


@dataclass(frozen=True, eq=False)
class UserTable:
    frame: pd.DataFrame  # numbers are float64 with NaN; categories are objects, str or None
    lines: list[int]  # where each row stands in the file
    notes: list[Remark]  # strings, each with a code and fields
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
        cells = read_cells(path, Cells(options=options, expected=names))
        respell(cells, names or ())
        ignored = [find(name, cells.names) for name in spare]
        cells.check_formulas(set(cells.names) - set(ignored))
        cells.declared_categories |= {name: set() for name in ignored if name}
        match_columns(cells)
        reader = ColumnReader(cells)
        columns = {name: reader.read(name) for name in cells.names}
        good = good_rows(cells, options.skip_bad_rows)
    frame = reader.frame({name: values[good] for name, values in columns.items()})
    return UserTable(frame, np.array(cells.lines)[good].tolist(), cells.notes, reader.spellings)


def respell(cells: Cells, names: Sequence[str]) -> None:
    absent = [name for name in names if name not in cells.names]
    for index, name in enumerate(cells.names):
        if name not in names and (known := find(name, absent)):
            cells.names[index] = known
            absent.remove(known)


def match_columns(cells: Cells) -> None:
    """Spell the columns that the options name as the file does. New cases may lack some."""
    named = {flag: getattr(cells.options, flag) for flag in ("categories", "numbers", "dates")}
    spelt: Any = {flag: tuple(find(x, cells.names) or x for x in xs) for flag, xs in named.items()}
    cells.options = replace(cells.options, **spelt)
    parts = {marker: marker.rpartition("=")[0] for marker in cells.options.missing}
    named["missing"] = [x for m, x in parts.items() if x and not any(m in c for c in cells.columns)]
    for flag, names in named.items() if cells.expected is None else ():
        for name in (each for each in names if find(each, cells.names) is None):
            raise TafaError(f"--{flag}: {unknown('column', name, cells.names)}")


def good_rows(cells: Cells, skip_bad_rows: bool) -> Array:
    bad = sorted(cells.malformed)
    good = ~np.isin(cells.lines, bad)
    if not good.any():
        cells.check_rows()
    if bad and not skip_bad_rows:
        others = f" (also malformed: {some(bad[1:])})" if bad[1:] else ""
        cause, cure = cells.malformed[bad[0]], f"or leave the row out with --skip-bad-rows{others}"
        raise cells.error(bad[0], TafaError(f"{cause}, {cure}", cause.code, **cause.fields))
    cells.note_skipped(bad, "malformed")
    return good
