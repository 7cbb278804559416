"""tafa evaluate"""

from argparse import Namespace
from dataclasses import replace

import numpy as np
import pandas as pd

from tafa.cli import answers
from tafa.cli.new_cases import CaseFile, read_cases
from tafa.cli.output import check_outputs, tell
from tafa.core import Array, Rows, TafaError
from tafa.core.errors import naming
from tafa.core.files import write_text
from tafa.data.cases.population import as_groups, as_weights
from tafa.data.user.columns import ColumnReader
from tafa.data.user.error_costs import class_number
from tafa.estimator import audit
from tafa.runtime import batches
from tafa.runtime.loading import load_model
from tafa.runtime.model import Model
from tafa.runtime.values.text import EMPTY, markers


def run(arguments: Namespace) -> None:
    check_outputs([arguments.output, arguments.report], [arguments.model, arguments.table])
    answers.check_format(arguments.output)
    model = load_model(arguments.model)
    if not (target := arguments.target or model.columns.target):
        raise TafaError("this model was not fitted to a file, so name the truth with --target")
    with naming(arguments.table):
        spare = [target, arguments.by, arguments.weights, arguments.groups]
        file = read_cases(model, arguments, spare)
        y, lines = _truth(model, file, target), file.texts.index.to_numpy()
        if unlabelled := int(pd.isna(y).sum()):
            tell("note", [f"left out {unlabelled:,} rows in which '{target}' is empty"])
        table = batches.results(model, file.cases.x, file.known, file.unavailable)
        is_used = file.good_rows(model, table["bought"] & pd.notna(y)[:, None]) & pd.notna(y)
        weights = groups = by = None
        if name := arguments.weights:
            given = _read(file, name, "--weights")[is_used]
            weights = as_weights(given, len(given), f"--weights '{name}'", lines[is_used])
        if name := arguments.groups:
            given = file.column(name, "--groups").replace("", None)[is_used]
            groups = as_groups(given, len(given), f"--groups '{name}'", lines[is_used])
        if name := arguments.by:
            by = _read(file, name, "--by")[is_used]
        if not is_used.any():
            raise TafaError(f"no row has a value of '{target}'")
        truth = model.target.encode(y[is_used])
        rows = Rows(file.cases.x[is_used], truth, groups, weights)
        found = audit.of_rows(
            model, rows, file.known, file.unavailable[is_used], by, file.cases.is_given
        )
    print(found.summary())
    if arguments.output:
        answers.write(found.frame().rename_axis("cases").reset_index(), arguments.output)
    if arguments.report:
        from tafa.cli import page

        write_text(arguments.report, page.of_audit(found, arguments.table.name, arguments.by))
        print(f"\nSaved the report to {arguments.report}")


def _read(file: CaseFile, name: str, flag: str) -> pd.Series:
    """Read a column that need not be a feature, by the rules for any table."""
    cells, name = file.cells, str(file.column(name, flag).name)
    cells.options = replace(cells.options, categories=())
    values = pd.Series(ColumnReader(cells).read(name), cells.lines)
    return values[~values.index.duplicated()].loc[file.texts.index]


def _truth(model: Model, file: CaseFile, name: str) -> Array:
    """Return each row's class or number, with None or NaN where it is empty."""
    if not (classes := model.target.classes):
        if (numbers := _read(file, name, "--target")).dtype.kind != "f":
            raise TafaError(f"'{name}' holds text, but the model predicts a number")
        return numbers.to_numpy()
    texts, missing = file.column(name, "--target"), markers(name, file.cells.options.missing)
    empty = (EMPTY - set(map(str, classes))) | missing
    with naming(f"column '{name}'"):
        labels = {x: None if x in empty else classes[class_number(x, classes)] for x in set(texts)}
    return np.array([labels[text] for text in texts], object)
