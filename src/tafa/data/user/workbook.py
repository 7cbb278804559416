"""Excel workbooks."""

import warnings
import zipfile
from collections.abc import Iterator
from datetime import date, time
from itertools import islice
from typing import Any, BinaryIO

from tafa.core import TafaError
from tafa.data.user.cells import Cells, Row, some, tidy
from tafa.data.user.limits import check_size
from tafa.data.user.options import ReadOptions

SAMPLE = 200


def read_rows(file: BinaryIO, options: ReadOptions, cells: Cells) -> list[Row]:
    import openpyxl  # slow to import, and most runs never need it

    cells.place = "row"
    try:
        check_size(unpacked=sum(part.file_size for part in zipfile.ZipFile(file).infolist()))
        with warnings.catch_warnings(action="ignore"):  # about styles that we do not read
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            sheet = choose_sheet(book.worksheets, options.sheet, cells.notes)
            rows = list(filled_rows(sheet, options))
    except TafaError:
        raise
    except Exception as error:  # a damaged workbook fails with whatever its parser met first
        raise TafaError("is damaged, or is an archive and not an xlsx workbook") from error
    width = max((len(row.cells) for row in rows), default=0)
    return [Row(line, texts + [""] * (width - len(texts))) for line, texts in rows]


def choose_sheet(sheets: list[Any], wanted: str | None, notes: list[str]) -> Any:
    if wanted is not None:
        by_name = {str(number): sheet for number, sheet in enumerate(sheets, 1)}
        by_name |= {tidy(sheet.title).casefold(): sheet for sheet in sheets}
        if (key := tidy(str(wanted)).casefold()) not in by_name:
            raise TafaError(f"has no sheet '{wanted}'; --sheet takes {titles(sheets)}")
        return by_name[key]
    sizes = {sheet: table_size(sheet) for sheet in sheets if sheet.sheet_state == "visible"}
    tables = [sheet for sheet, size in sizes.items() if size]
    if len(tables) > 1:
        if sizes[tables[0]] < max(sizes.values()):
            raise TafaError(f"has several tables; pass --sheet with one of {titles(tables)}")
        notes.append(f"read the first of the sheets {titles(tables)}; --sheet picks another")
    return (tables or sheets)[0]


def titles(sheets: list[Any]) -> str:
    return some([f"'{sheet.title}'" for sheet in sheets], shown=10)


def table_size(sheet: Any) -> int:
    """How many cells near the top share their row with another, as lines of prose do not."""
    rows = islice(filled_rows(sheet, ReadOptions()), SAMPLE)
    return sum(filled for row in rows if (filled := sum(map(bool, row.cells))) > 1)


def filled_rows(sheet: Any, options: ReadOptions) -> Iterator[Row]:
    sheet.reset_dimensions()  # the stated range is often wrong
    count = width = 0
    for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
        filled = [index for index, value in enumerate(values) if value is not None]
        if filled and line > (options.skip_rows or 0):
            count, width = count + 1, max(width, filled[-1] + 1)
            if any(texts := [as_text(value, options.decimal) for value in values[:width]]):
                yield Row(line, texts)
        check_size(rows=count, columns=width)
        check_size(rows=line)


def as_text(value: object, decimal: str | None) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0").replace(".", decimal or ".")
    if isinstance(value, date | time):
        return value.isoformat().removesuffix("T00:00:00")
    return "" if value is None else tidy(str(value))
