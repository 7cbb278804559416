"""Find the table among a file's rows: set aside titles, units, repeated headers and totals."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

from tafa.core import TafaError
from tafa.core.text import some
from tafa.data.user.cells import Cells, Row
from tafa.data.user.header import Top, filled, is_value, is_word
from tafa.data.user.options import ReadOptions
from tafa.runtime.values.numbers import evident_decimal, parse_numbers
from tafa.runtime.values.text import EMPTY

TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|totale|totaal):?", re.IGNORECASE)
COMMENT = re.compile(r"#( |$)|```")


def arrange(
    rows: list[Row], options: ReadOptions, names: Sequence[str] | None, cells: Cells
) -> None:
    """Give `cells` its names, columns and lines."""
    if not rows:
        raise TafaError("has nothing below --skip-rows" if options.skip_rows else "is empty")
    top = Top(rows, options)
    header = top.find_header(names, cells)
    if header:
        above = rows[: rows.index(header)]
    else:
        above = list(takewhile(lambda row: top.width > 1 and is_title(row), rows))
    cells.note_skipped([row.line for row in above], "above the table")
    body = rows[len(above) + bool(header) :]
    if header:
        body = without_repeated_headers(body, header, cells)
        if len(body) > 1 and is_units(body[0], top):
            cells.note_skipped([body.pop(0).line], "units")
    usual = Counter(len(row.cells) for row in body).most_common(1)[0][0] if body else 0
    body = without_comments(body, usual, cells)
    if len(body) > 2 and is_total(body[-1], body[:-1]):
        cells.note_skipped([body.pop().line], "totals")
    if header:
        widths = {extent(header), len(header.cells), max(usual, extent(header))}
        cells.names = header.cells
    else:
        widths = {usual}
        cells.names = names_by_position(body, usual, options, names)
        if options.header != "no":
            taken = f"took the columns as {some(cells.names, 3)}"
            cells.notes.append(f"found no header and {taken}; if there is one, pass --header yes")
    cells.fill(well_formed(body, widths, cells))


def extent(row: Row) -> int:
    """The number of cells up to the last that is filled."""
    return max((index + 1 for index, text in enumerate(row.cells) if text), default=0)


def is_title(row: Row) -> bool:
    texts = filled(row)
    return len(texts) == 1 and is_word(texts[0])


def is_units(row: Row, top: Top) -> bool:
    """No numbers where they belong, and nothing or a bracket under the other names."""
    others = [text for index, text in enumerate(row.cells) if index not in top.numeric]
    units = [text for index, text in enumerate(row.cells) if index in top.numeric]
    no_numbers = not any(map(is_value, units)) and not EMPTY.issuperset(units)
    return no_numbers and all(text in ("", "-") or text[0] in "([" for text in others)


def is_total(row: Row, above: list[Row]) -> bool:
    """Labelled as a total, and true of some column; 'total' can also be a feature's name."""
    if not any(map(TOTAL.fullmatch, row.cells)):
        return False
    for index, total in enumerate(row.cells):
        texts = [other.cells[index] for other in above if index < len(other.cells)]
        values = parse_numbers([*texts, total], evident_decimal([*texts, total]) or ".")[0]
        added = sum(values.get(text, 0) for text in texts)
        if values.get(total) and math.isclose(values[total], added, rel_tol=1e-3):
            return True
    return False


def without_repeated_headers(body: list[Row], header: Row, cells: Cells) -> list[Row]:
    """Files joined end to end repeat the header, and the titles above it."""
    names = [text.casefold() for text in filled(header)]
    first = next(index for index, text in enumerate(header.cells) if text)
    kept: list[Row] = []
    skipped = []
    for row in body:
        starts_alike = "".join(row.cells[first : first + 1]).casefold() == names[0]
        if starts_alike and [text.casefold() for text in filled(row)] == names:
            while kept and len(names) > 1 and is_title(kept[-1]):
                skipped.append(kept.pop().line)
            skipped.append(row.line)
        else:
            kept.append(row)
    cells.note_skipped(sorted(skipped), "the header again")
    return kept


def without_comments(body: list[Row], width: int, cells: Cells) -> list[Row]:
    comments = {
        row.line
        for row in body
        if COMMENT.match(row.cells[0]) and (len(row.cells) != width or is_title(row))
    }
    cells.note_skipped(sorted(comments), "comments")
    return [row for row in body if row.line not in comments]


def names_by_position(
    body: list[Row], width: int, options: ReadOptions, names: Sequence[str] | None
) -> list[str]:
    """Names for a file without a header."""
    used = max((extent(row) for row in body if len(row.cells) == width), default=0)
    if names is None:
        return [f"column{number}" for number in range(1, used + 1)]
    # New cases often come without the target.
    features = [n for n in names if n in {*options.numbers, *options.categories, *options.dates}]
    for candidate in (list(names), features):
        if used <= len(candidate) <= width:
            return candidate
    raise TafaError(
        f"has no header, and its rows do not fit the columns {some(names)}; "
        "add a header, or pass --header yes if it has one"
    )


def well_formed(body: list[Row], widths: set[int], cells: Cells) -> list[Row]:
    """The rows with a cell for each name. Any other count may mean that values have shifted."""
    kept, expected = [], len(cells.names)
    for row in body:
        count = len(row.cells)
        fits = count in widths or (cells.is_price_list and 1 < count < expected)
        if fits and not any(row.cells[expected:]):
            row.cells.extend([""] * (expected - count))
            kept.append(row)
        elif count == 1 and row.cells[0].count('"') % 2:
            cells.malformed[row.line] = "has a quote that is not closed; correct it"
        else:
            cause = f"has {count} cell{'s' * (count > 1)} where the table has {expected}"
            cells.malformed[row.line] = f"{cause}; correct it, check --sep and --skip-rows"
    return kept
