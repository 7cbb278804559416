"""tafa predict"""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from tafa.cli import answers
from tafa.cli.output import check_outputs, tell
from tafa.cli.parser import read_options
from tafa.core.errors import naming
from tafa.core.text import quoted, some
from tafa.data.user.cells import Cells
from tafa.data.user.files import read_cells
from tafa.data.user.options import ReadOptions
from tafa.data.user.table import good_rows, respell
from tafa.estimator import batches
from tafa.estimator.reader import NewCases
from tafa.runtime.loading import load_model
from tafa.runtime.model import Model
from tafa.runtime.values import NumberReading, Reading
from tafa.runtime.values.names import number_of
from tafa.runtime.values.numbers import SAMPLE, UNCLEAR, decimal_among


def run(arguments: Namespace) -> None:
    output = None if arguments.output == Path("-") else arguments.output
    check_outputs([output], [arguments.model, arguments.table])
    answers.check_format(output)
    model = load_model(arguments.model)
    model.check_known(arguments.known)
    known, options = model.mask(arguments.known), read_options(arguments)
    with naming(arguments.table):
        cells, frame = _cells(model, arguments, options)
        readings = list(_readings(model, options, cells))
        cases = NewCases.of(model.features, readings, frame)
        table = batches.results(model, cases.x, known)
        bad = cases.faults(table["bought"]) if options.skip_bad_rows else {}
        good = ~np.isin(np.arange(len(frame)), list(bad))
        cells.note_skipped(frame.index[~good].tolist(), "malformed")
        tell("note", cells.notes)
        cure = "; correct it, name it in --missing, or leave the row out with --skip-bad-rows"
        cases.check(table["bought"] & good[:, None], cure)
    if strangers := [x for x in cases.spare if x not in model.columns.in_file]:
        tell("note", [f"ignored the column {some(list(map(quoted, strangers)))}"])
    columns = {
        "prediction": table["prediction"].tolist(),
        "cost": [float(f"{cost:.12g}") for cost in table["cost"]],
        "features": ["; ".join(names) for names in batches.named(model, table["purchases"])],
    }
    for label, chances in zip(model.target.classes, table["outputs"].T, strict=False):
        columns[f"p_{label}"] = chances.round(6).tolist()
    columns |= {"line": frame.index.tolist(), "rounds": table["rounds"].tolist()}
    if model.has_intervals:
        low, high = model.intervals(table["outputs"], 0.9).T.tolist()
        columns |= {"low_90": low, "high_90": high}
    answers.write(pd.DataFrame(columns)[good], output)


def _cells(model: Model, arguments: Namespace, options: ReadOptions) -> tuple[Cells, pd.DataFrame]:
    """The well-formed rows as text, by their lines. The model's own readings come next."""
    names, source = model.features.names, model.columns
    columns = source.in_file or names
    # A file without a header has all the columns of the model's table, or all but the target.
    expected = tuple(name for name in columns if name != source.target)
    missing = (*source.missing, *options.missing)
    layout = replace(options, categories=expected, numbers=(), dates=(), missing=missing)
    cells = read_cells(arguments.table, Cells(options=layout, expected=columns))
    respell(cells, columns)
    cells.check_formulas(names)
    frame = pd.DataFrame(
        dict(zip(cells.names, cells.columns, strict=True)),
        pd.Index(cells.lines, name=cells.place),
        dtype=object,
    )
    dropped = [cells.names[number_of(name, cells.names, "column")] for name in arguments.drop]
    spare = [name for name in dropped if name not in names]
    return cells, frame[good_rows(cells, options.skip_bad_rows)].drop(columns=spare)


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
