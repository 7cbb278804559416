"""Reads a file of new cases as a model's own table was read."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from tafa.cli.output import tell
from tafa.cli.parser import read_options
from tafa.core import Array
from tafa.core.text import quoted, some
from tafa.data.cases.reader import NewCases
from tafa.data.user.cells import Cells
from tafa.data.user.files import read_cells
from tafa.data.user.options import ReadOptions
from tafa.data.user.table import good_rows, respell
from tafa.runtime.model import Model
from tafa.runtime.values import NumberReading, Reading
from tafa.runtime.values.names import number_of
from tafa.runtime.values.numbers import SAMPLE, UNCLEAR, decimal_among


class CaseFile(NamedTuple):
    cases: NewCases
    texts: pd.DataFrame  # all its well-formed rows, by their lines
    cells: Cells
    known: Array
    unavailable: Array  # for each row

    def good_rows(self, model: Model, bought: Array) -> Array:
        """Check the values that were bought, and mark the rows that are not to be left out."""
        bad = self.cases.faults(bought) if self.cells.options.skip_bad_rows else {}
        good = ~np.isin(np.arange(len(self.texts)), list(bad))
        self.cells.note_skipped(self.texts.index[~good].tolist(), "malformed")
        tell("note", self.cells.notes)
        cure = "; correct it, name it in --missing, or leave the row out with --skip-bad-rows"
        self.cases.check(bought & good[:, None], cure)
        if strangers := [x for x in self.cases.spare if x not in model.columns.in_file]:
            tell("note", [f"ignored the column {some(list(map(quoted, strangers)))}"])
        return good

    def column(self, name: str, flag: str) -> pd.Series:
        names = list(self.texts.columns)
        return self.texts[names[number_of(name, names, f"column for {flag}")]]


def read_cases(
    model: Model, arguments: Namespace, spare: Sequence[str | None] = (), may_lack_all: bool = False
) -> CaseFile:
    """The `spare` columns have another use, so that it is no surprise if they are not features."""
    model.check_known(arguments.known)
    options, names = read_options(arguments), model.features.names
    cells, texts = _cells(model, arguments.table, options)
    dropped = [number_of(x, cells.names, "column") for x in filter(None, (*arguments.drop, *spare))]
    frame = texts.drop(columns=list({cells.names[j] for j in dropped} - set(names)))
    cases = NewCases.of(model.features, list(_readings(model, options, cells)), frame, may_lack_all)
    unavailable = np.broadcast_to(model.mask(arguments.unavailable), (len(frame), len(names)))
    model.check_guarantee(bool(arguments.unavailable))
    return CaseFile(cases, texts, cells, model.mask(arguments.known), unavailable)


def _cells(model: Model, path: Path, options: ReadOptions) -> tuple[Cells, pd.DataFrame]:
    """The well-formed rows as text, by their lines. The model's own readings come next."""
    names, source = model.features.names, model.columns
    columns = source.in_file or names
    # A file without a header has all the columns of the model's table, or all but the target.
    expected = tuple(name for name in columns if name != source.target)
    missing = (*source.missing, *options.missing)
    layout = replace(options, categories=expected, numbers=(), dates=(), missing=missing)
    cells = read_cells(path, Cells(options=layout, expected=columns))
    respell(cells, columns)
    cells.check_formulas(names)
    frame = pd.DataFrame(
        dict(zip(cells.names, cells.columns, strict=True)),
        pd.Index(cells.lines, name=cells.place),
        dtype=object,
    )
    return cells, frame[good_rows(cells, options.skip_bad_rows)]


def _readings(model: Model, options: ReadOptions, cells: Cells) -> Iterator[Reading]:
    """The model's, under this file's flags and with the decimal mark that the whole file shows."""
    numeric = [each.name for each in model.columns.readings if isinstance(each, NumberReading)]
    texts = {
        x: own[:SAMPLE] for x, own in zip(cells.names, cells.columns, strict=True) if x in numeric
    }
    shown = decimal_among(chain(*texts.values()), UNCLEAR)
    for reading in model.columns.readings:
        reading = replace(reading, missing=(*reading.missing, *options.missing))
        if isinstance(reading, NumberReading):
            own, decimal = reading.spelling, options.decimal
            if not decimal and cells.separator and shown != UNCLEAR:
                decimal = shown
            # A format that stores numbers as numbers has given them a point.
            if not (
                decimal or cells.separator or any("," in x for x in texts.get(reading.name, ()))
            ):
                decimal = "."
            order = options.date_order or own.date_order
            reading = replace(
                reading, spelling=replace(own, decimal=decimal or own.decimal, date_order=order)
            )
        yield reading
