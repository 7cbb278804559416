"""What each wrong answer costs: from a mapping, a table or a file, to a true × answered matrix."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tafa.core import Array, TafaError
from tafa.core.errors import naming, unknown
from tafa.core.text import quoted, some
from tafa.data.user.cells import Cells
from tafa.data.user.columns import ColumnReader
from tafa.data.user.files import read_cells
from tafa.data.user.options import DEFAULTS, ReadOptions
from tafa.data.user.prices import amounts
from tafa.runtime.values.names import amount, find
from tafa.runtime.values.numbers import readings
from tafa.runtime.values.text import as_text, level

TRUTH = {"actual", "actuals", "true", "truth", "real", "observed", "reference", "gold"}
PREDICTED = {"pred", "predict", "predicted", "prediction", "predictions", "classified", "guess"}
ANSWER = PREDICTED | {"answer", "answered", "decision", "action"}  # a target may have these names
ACROSS = {"→", ">", "col", "cols", "column", "columns"}


def cost_table(
    given: Any, classes: Sequence[Any], hints: ReadOptions = DEFAULTS
) -> tuple[Array, list[str]]:
    """Return the matrix, and the answers that are no class, whose columns come last.

    A class's entry is the cost of missing it, or a row with the cost of each answer.
    """
    is_file = isinstance(given, str | Path)
    with naming(given if is_file else "error_costs"):
        if not classes:
            raise TafaError("they apply to classes, and this target is a number")
        given, label = _read(given, classes, hints) if is_file else (given, "")
        if isinstance(given, pd.DataFrame | pd.Series):
            label = "/".join(str(axis.name or "") for axis in given.axes)
            given = dict(given.iterrows()) if given.ndim == 2 else given
        is_turned = _has_answers_in_rows(label)
        further = _further(given, classes, is_turned)
        rows, columns = ([*classes, *further], classes)[:: 1 if is_turned else -1]
        matrix = np.zeros((len(rows), len(columns)))
        for number, entry in enumerate(_by_class(given, rows)):
            if hasattr(entry, "items") or np.ndim(entry):
                with naming(f"the row of '{rows[number]}'"):
                    row = zip(columns, _by_class(entry, columns, free=number), strict=True)
                    matrix[number] = [amount(f"the cost of '{x}'", cost) for x, cost in row]
            else:
                matrix[number] = amount(f"the cost of missing '{rows[number]}'", entry)
                matrix[number, number] = 0
        matrix = matrix.T.copy() if is_turned else matrix
        if (matrix == matrix[:, :1]).all():
            raise TafaError("every answer costs the same, so there is nothing to decide")
    return matrix, list(map(str, further))


def _further(given: Any, classes: Sequence[Any], is_turned: bool) -> list[Any]:
    """Only a whole table can have them. A slip in a class's name leaves that class lacking."""
    rows = dict(given.items()) if hasattr(given, "items") else {}
    if not all(hasattr(row, "items") for row in rows.values()):
        return []
    names = rows if is_turned else {name: None for row in rows.values() for name, _ in row.items()}
    spelt = [level(as_text(each)) for each in classes]
    return [x for x in names if x not in classes and not find(level(as_text(x)), spelt)]


def _has_answers_in_rows(label: str) -> bool:
    r"""Read a label such as 'predicted \ actual', which names the rows and then the columns."""
    parts = [*re.split(r"[\\/|]|\bvs?\b", label.lower()), ""]
    rows, columns = ({*re.findall(r"[a-z]+\d*|[→>]", part)} for part in parts[:2])
    is_turned = bool(rows & PREDICTED or columns & TRUTH)
    is_open = is_turned == bool(rows & TRUTH or columns & ANSWER)
    if rows & ACROSS or (is_open and (is_turned or rows & ANSWER or "\\" in label)):
        cure = r"label it 'actual \ predicted' if they are, or else 'predicted \ actual'"
        raise TafaError(f"{quoted(label)} does not say whether the rows are true classes; {cure}")
    return is_turned


def _by_class(given: Any, classes: Sequence[Any], free: int | None = None) -> list[Any]:
    """In the order of `classes`. The class numbered `free` costs nothing if it is left out."""
    if not hasattr(given, "items"):
        if (isinstance(given, list | tuple) or np.ndim(given)) and len(given) == len(classes):
            return list(given)
        raise TafaError(f"name the classes, or give an entry for each of the {len(classes)}")
    found: dict[int, Any] = {}
    for label, entry in given.items():
        if (number := class_number(label, classes)) in found:
            raise TafaError(f"the class '{classes[number]}' is given twice")
        found[number] = entry
    if lacking := [quoted(str(x)) for n, x in enumerate(classes) if n not in (*found, free)]:
        raise TafaError(f"nothing is given for {some(lacking)}")
    return [found.get(number, 0) for number in range(len(classes))]


def class_number(label: Any, classes: Sequence[Any]) -> int:
    if label in classes:
        return classes.index(label)
    spelt = [level(as_text(each)) for each in classes]
    if (found := find(level(as_text(label)), spelt)) is None:
        raise TafaError(unknown("class", label, spelt))
    return spelt.index(found)


def _read(path: Path, classes: Sequence[Any], hints: ReadOptions) -> tuple[dict[str, Any], str]:
    """Return the costs by the class of each row, and the label of the two axes."""
    cells = Cells(is_price_list=True, options=ReadOptions(header="yes"), hints=hints)
    read_cells(path, cells).check_rows()
    cells.check_formulas(cells.names)
    texts, spelt = (reader := ColumnReader(cells)).texts, [level(as_text(x)) for x in classes]
    first = max(cells.names, key=lambda x: len({find(level(t), spelt) for t in texts[x]} - {None}))
    if not (others := [x for x in cells.names if x != first and any(map(readings, texts[x]))]):
        raise TafaError("needs a column of classes, and a column of costs")
    rows = zip(*(amounts(reader, name) for name in others), strict=True)
    costs: dict[str, Any] = {}
    for line, label, row in zip(cells.lines, texts[first], rows, strict=True):
        if label in costs:
            raise cells.error(line, f"the class {quoted(label)} is given twice")
        by_answer = {name: cost for name, cost in zip(others, row, strict=True) if cost is not None}
        costs[label] = by_answer if others[1:] or find(level(others[0]), spelt) else row[0]
    return costs, "/".join([first, *cells.heading])
