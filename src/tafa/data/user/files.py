"""Open a file of any format, known by its contents, as named columns of text."""

import re
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

from tafa.core import TafaError
from tafa.data.user import arff, delimited, limits, parquet, workbook
from tafa.data.user.cells import Cells
from tafa.data.user.layout import arrange
from tafa.data.user.remarks import fault

UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1a\ufffd]")  # common in formats that are not text
OTHER_FORMATS = {
    (b"\xd0\xcf\x11\xe0",): "is an old or password-protected workbook; save it as xlsx or CSV",
    (b"\x1f\x8b", b"BZh9", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd"): "is compressed; unpack it first",
    (b"%PDF", b"<!DOCTYPE", b"<!doctype", b"<html", b"<?xml"): "is a document; save it as CSV",
    (b'{"', b"[{", b"{\n", b"[\n", b"{\r", b"[\r"): "is JSON; save it as CSV",
}


def read_cells(path: str | Path, cells: Cells) -> Cells:
    """Fill `cells`, which comes with the options and with what is expected of the file."""
    data = read_bytes(Path(path).expanduser())
    for starts, advice in OTHER_FORMATS.items():
        if data.startswith(starts):
            raise TafaError(advice)
    if data.startswith(b"PAR1\x15"):
        parquet.read_columns(BytesIO(data), cells)
    elif data.startswith(b"PK\x03\x04"):
        rows, percentages = workbook.read_rows(BytesIO(data), cells)
        arrange(rows, cells)
        cells.declared_units = {x: "%" for n, x in enumerate(cells.names) if n in percentages}
    elif arff.is_arff(lines := delimited.decode(data, cells)):
        arff.read_columns(lines, cells)
    elif len(UNPRINTABLE.findall(top := "".join(lines[:100])[:4096])) > max(2, len(top) / 20):
        raise fault("binary")
    else:
        arrange(delimited.read_rows(lines, cells), cells)
    if not cells.lines or not cells.names:
        cells.check_rows()
        raise fault("no_rows")
    limits.check_size(rows=len(cells.lines), columns=len(cells.names))
    name_uniquely(cells)
    return cells


def read_bytes(path: Path) -> bytes:
    if path.is_dir():
        raise TafaError("is a folder; name a file in it")
    try:
        with path.open("rb") as file:
            data = file.read(limits.MAX_FILE_BYTES + 1)
    except OSError as error:
        raise TafaError(str(error.strerror).lower()) from None
    limits.check_size(file=len(data))
    return data


def name_uniquely(cells: Cells) -> None:
    """Drop the columns that add nothing, and name those that have no name of their own."""
    columns: dict[str, Sequence[str]] = {}
    for number, (given, texts) in enumerate(zip(cells.names, cells.columns, strict=True), 1):
        if not given and not any(texts):
            continue
        if columns.get(given) == texts:
            cells.note("twice", number=number, column=given)
            continue
        name, copies = given or f"column{number}", 1
        while name in columns or (name != given and name in cells.names):
            copies += 1
            name = f"{given or f'column{number}'}_{copies}"
        if name != given:
            reason = f"is also named '{given}'" if given else "has no name"
            cells.note("renamed", number=number, reason=reason, column=name)
        columns[name] = texts
    cells.names, cells.columns = list(columns), list(columns.values())
