"""Excel workbooks."""

import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from datetime import date, time, timedelta
from functools import partial
from io import BytesIO
from itertools import islice
from typing import Any, BinaryIO

from tafa.core import TafaError
from tafa.data.user.cells import UNSAVED, Cells, Row
from tafa.data.user.limits import check_size
from tafa.data.user.options import ReadOptions
from tafa.data.user.remarks import fault
from tafa.runtime.values.dates import show_seconds
from tafa.runtime.values.text import tidy

SAMPLE = 200
STRICT = re.compile(rb"http://purl.oclc.org/ooxml/(\w+)/")
TRANSITIONAL = rb"http://schemas.openxmlformats.org/\1/2006/"
NO_RESULT = re.compile(rb"(?:</(?:\w+:)?f>|<f [^>]*/>)(?!\s*<(?:\w+:)?v>[^<])")
PERCENT = re.compile("[0#] ?%")
PRICE_HEADINGS = re.compile(r"(?i)(feature|name|test)\b"), re.compile(r"(?i)(price|cost)\b")


def read_rows(file: BinaryIO, cells: Cells) -> tuple[list[Row], set[int]]:
    """With the numbers of the columns that are shown as percentages."""
    import openpyxl  # slow to import, and most runs never need it

    cells.place = "row"
    try:
        archive = zipfile.ZipFile(file)
        check_size(unpacked=sum(part.file_size for part in archive.infolist()))
        parts = {x: archive.read(x) for x in archive.namelist() if x.endswith(("xml", "rels"))}
        if b"spreadsheetml" in STRICT.findall(parts.get("xl/workbook.xml", b"")):
            file = _as_transitional(parts)
        with warnings.catch_warnings(action="ignore"):  # about styles that we do not read
            opened = partial(openpyxl.load_workbook, file, read_only=True, keep_links=False)
            sheet = choose_sheet(opened(data_only=True).worksheets, cells)
            may_lack_results = any(map(NO_RESULT.search, parts.values()))
            formulas = opened()[sheet.title] if may_lack_results else None
            rows = list(filled_rows(sheet, cells.options, formulas))
            percentages = _percentages(sheet)
    except TafaError:
        raise
    except Exception as error:  # a damaged workbook fails with whatever its parser met first
        raise TafaError("is damaged, or is an archive and not an xlsx workbook") from error
    width = max((len(row.cells) for row in rows), default=0)
    return [Row(line, texts + [""] * (width - len(texts))) for line, texts in rows], percentages


def _percentages(sheet: Any) -> set[int]:
    shown: dict[int, list[bool]] = {}
    for row in islice(sheet.iter_rows(), SAMPLE):
        for column, cell in enumerate(row):
            if isinstance(cell.value, int | float):
                shown.setdefault(column, []).append(bool(PERCENT.search(cell.number_format or "")))
    return {column for column, each in shown.items() if 2 * sum(each) > len(each)}


def _as_transitional(parts: dict[str, bytes]) -> BinaryIO:
    """Strict Open XML differs in its namespaces, which openpyxl does not know."""
    file = BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, STRICT.sub(TRANSITIONAL, content))
    return file


def choose_sheet(sheets: list[Any], cells: Cells) -> Any:
    if (wanted := cells.options.sheet) is None and cells.is_price_list and len(sheets) > 1:
        priced = [sheet for sheet in sheets if has_prices(sheet)]
        if len(priced) == 1:
            return priced[0]
        wanted = cells.hints.sheet if priced else None
        sheets = sheets if wanted else priced or sheets
    if wanted is not None:
        by_name = {str(number): sheet for number, sheet in enumerate(sheets, 1)}
        by_name |= {tidy(sheet.title).casefold(): sheet for sheet in sheets}
        if (key := tidy(str(wanted)).casefold()) not in by_name:
            raise fault("no_sheet", text=str(wanted), sheets=[sheet.title for sheet in sheets])
        return by_name[key]
    sizes = {sheet: table_size(sheet) for sheet in sheets if sheet.sheet_state == "visible"}
    tables = [sheet for sheet, size in sizes.items() if size]
    if len(tables) > 1:
        if sizes[tables[0]] < max(sizes.values()):
            raise fault("sheets", sheets=[sheet.title for sheet in tables])
        cells.note("first_sheet", sheets=[sheet.title for sheet in tables])
    return (tables or sheets)[0]


def has_prices(sheet: Any) -> bool:
    tops = islice(filled_rows(sheet, ReadOptions()), 10)
    return any(all(any(map(x.match, row.cells)) for x in PRICE_HEADINGS) for row in tops)


def table_size(sheet: Any) -> int:
    """How many cells near the top share their row with another, as lines of prose do not."""
    rows = islice(filled_rows(sheet, ReadOptions()), SAMPLE)
    return sum(filled for row in rows if (filled := sum(map(bool, row.cells))) > 1)


def filled_rows(sheet: Any, options: ReadOptions, formulas: Any = None) -> Iterator[Row]:
    sheet.reset_dimensions()  # the stated range is often wrong
    count = width = 0
    for line, values in enumerate(_values(sheet, formulas), 1):
        filled = [index for index, value in enumerate(values) if value is not None]
        if filled and line > (options.skip_rows or 0):
            count, width = count + 1, max(width, filled[-1] + 1)
            if any(texts := [as_text(value, options.decimal) for value in values[:width]]):
                yield Row(line, texts)
        check_size(rows=count, columns=width)
        check_size(rows=line)


def _values(sheet: Any, formulas: Any) -> Iterator[Sequence[Any]]:
    """`formulas` is the same sheet, with those in the place of their results."""
    if formulas is None:
        yield from sheet.iter_rows(values_only=True)
        return
    formulas.reset_dimensions()
    for results, written in zip(sheet.iter_rows(), formulas.iter_rows(), strict=True):
        yield [
            UNSAVED if (f.data_type, c.data_type, c.value) == ("f", "n", None) else c.value
            for c, f in zip(results, written, strict=True)
        ]


def as_text(value: object, decimal: str | None) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0").replace(".", decimal or ".")
    if isinstance(value, timedelta):
        return show_seconds(value.total_seconds())
    if isinstance(value, date | time):
        return value.isoformat().removesuffix("T00:00:00")
    return "" if value is None else tidy(str(value))
