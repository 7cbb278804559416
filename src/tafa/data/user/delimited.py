"""CSV and its relatives: bytes to lines, and lines to rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from bs4 import UnicodeDammit

from tafa.data.user.cells import Cells, Row, tidy_all
from tafa.data.user.limits import check_size
from tafa.data.user.remarks import fault
from tafa.runtime.values.numbers import readings
from tafa.runtime.values.text import tidy

SEPARATORS = "\t;|,"  # a tie goes to the earlier one, as commas are also decimal marks
NO_SEPARATOR = "\x1f"
SAMPLE = 100


def decode(data: bytes, cells: Cells) -> list[str]:
    """The file's lines, with their line ends."""
    if encoding := cells.options.encoding:
        try:
            text = data.decode(encoding)
        except (LookupError, UnicodeError):
            raise fault("encoding", encoding=encoding) from None
    else:
        likely = cells.hints.encoding or "utf-8"
        # Latin-1 takes any byte, which keeps the library from guessing at other alphabets.
        decoded = UnicodeDammit(data, user_encodings=["utf-8", likely, "windows-1252", "latin-1"])
        text, found = decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
        if not found.startswith("utf") and found != likely.lower():
            cells.note("not_utf8", encoding=found)
    check_size(rows=max(text.count("\n"), text.count("\r")) - 1)
    return list(io.StringIO(text.removeprefix("\ufeff"), newline=None))


def read_rows(lines: list[str], cells: Cells) -> list[Row]:
    separator, start = cells.options.separator, cells.options.skip_rows or 0
    declared = re.fullmatch(r'"?sep=(.)"?\W*', "".join(lines[start : start + 1]), re.IGNORECASE)
    start += bool(declared)
    if separator != "," and not declared and _was_saved_as_one_column(lines[start:]):
        cells.note("unsplit")
        lines = lines[:start] + list(map(_as_first_written, lines[start:]))
    marks = ":" * cells.is_price_list + SEPARATORS
    separator = separator or (declared[1] if declared else None)
    cells.separator = separator or find_separator(lines[start:], marks)
    width = commonest_width(sample(lines[start:], cells.separator))[0]
    check_size(rows=len(lines) - start - 1, columns=width)
    cells.empty_lines = [n for n, x in enumerate(lines, 1) if set(x.strip()) == {cells.separator}]
    return list(split(lines, cells.separator, start))


def _was_saved_as_one_column(lines: list[str]) -> bool:
    """A spreadsheet that expects commas wraps each row in quotes, or else splits a row at its
    decimal commas and pads it with more.
    """
    rows = sample(lines, ",")
    if len(rows) < 2 or len({len(row) for row in rows}) > 1:
        return False
    mended = [_as_first_written(line) for line in lines[: 10 * SAMPLE]]
    if len(rows[0]) > 1:
        return any(not row[-1] for row in rows) and commonest_width(sample(mended, ";"))[1] == 1
    is_wrapped = any(line.startswith('"') for line in lines[:SAMPLE])
    return is_wrapped and any(commonest_width(sample(mended, x))[1] == 1 for x in SEPARATORS)


def _as_first_written(line: str) -> str:
    if len(line) > csv.field_size_limit():
        return line
    cells = next(csv.reader([line]), [])
    while cells and not cells[-1]:
        cells.pop()
    return ",".join(cells) + "\n"


def split(lines: Sequence[str], separator: str, start: int = 0) -> Iterator[Row]:
    """The rows that are not blank. A stray quote spoils its own line only."""
    if separator == " ":
        lines = [line.replace("\t", " ").strip() + "\n" for line in lines]
    while start < len(lines):
        first, rest = start, map(lines.__getitem__, range(start, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for record in reader:
                if any(cells := tidy_all(record)):
                    yield Row(start + 1, cells)
                start = first + reader.line_num
        except csv.Error:
            line = lines[start]
            start += 1
            if line.count('"') % 2 or len(line) > csv.field_size_limit():
                yield Row(start, [tidy(line)])
            else:
                record = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
                yield Row(start, tidy_all(record))


def sample(lines: Sequence[str], separator: str) -> list[list[str]]:
    return [row.cells for row in islice(split(lines[: 10 * SAMPLE], separator), SAMPLE)]


def commonest_width(rows: list[list[str]]) -> tuple[int, float]:
    """The width, and the share of rows that have it. Rows of one cell may be titles."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    width, count = max(widths.items(), key=lambda item: item[::-1], default=(1, 0))
    return width, count / max(len(rows), 1)


def find_separator(lines: list[str], separators: str) -> str:
    """The one that gives the most rows of equal width."""
    whole = [row[0] for row in sample(lines, NO_SEPARATOR)]
    if whole and not set(whole[0]) & {" ", *separators} and all(map(readings, whole[1:])):
        return NO_SEPARATOR
    evenness = {mark: commonest_width(sample(lines, mark))[1] for mark in separators + " "}
    best = max(separators, key=evenness.__getitem__)
    # Spaces also part words, so they need more in their favour.
    padded_with_tabs = best == "\t" and evenness[best] < evenness[" "] == 1
    decimal_commas = best == "," and all(map(readings, "".join(whole[-1:]).split()))
    if evenness[" "] > 0.8 and (evenness[best] < 0.3 or padded_with_tabs or decimal_commas):
        return " "
    return best if evenness[best] > 0.1 else NO_SEPARATOR
