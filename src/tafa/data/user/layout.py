"""Find the table among a file's rows: set aside titles, units, repeated headers and totals."""

import math
import re
from collections import Counter
from itertools import takewhile

from tafa.core import TafaError
from tafa.data.user.cells import Cells, Row
from tafa.data.user.header import Top, filled, is_value, is_word, joined_names
from tafa.data.user.remarks import fault
from tafa.runtime.values.numbers import evident_decimal, parse_numbers
from tafa.runtime.values.text import EMPTY

TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|totale|totaal):?", re.IGNORECASE)
COMMENT = re.compile(r"#( |$)|```")


def arrange(rows: list[Row], cells: Cells) -> None:
    """Give `cells` its names, columns and lines."""
    if not rows:
        raise fault("all_skipped") if cells.options.skip_rows else TafaError("is empty")
    top = Top(rows, cells)
    if header := top.find_header():
        above = rows[: rows.index(header)]
    else:
        above = list(takewhile(lambda row: top.width > 1 and is_title(row), rows))
    cells.note_skipped([row.line for row in above], "above the table")
    cells.heading = filled(above[-1]) if above and not above[-1].cells[0] else ()
    body = rows[len(above) + bool(header) :]
    if header:
        body = without_repeated_headers(body, header, cells)
        more = list(takewhile(top.is_more_names, body[:-1]))
        if more and (more[1:] or not is_units(more[0], top)):
            header, texts = Row(header.line, joined_names(header, more[0])), [x.cells for x in more]
            cells.note_skipped([x.line for x in body if x.cells in texts], "part of the header")
            body = [row for row in body if row.cells not in texts]
        elif len(body) > 1 and is_units(body[0], top):
            cells.note_skipped([body.pop(0).line], "units")
    usual = Counter(len(row.cells) for row in body).most_common(1)[0][0] if body else 0
    body = without_comments(body, usual, cells)
    if len(body) > 2 and is_total(body[-1], body[:-1]):
        cells.note_skipped([body.pop().line], "totals")
    if header:
        if not cells.is_price_list and has_row_names(body, header, usual):
            cells.note("row_names")
            body, usual = [Row(line, texts[1:] or texts) for line, texts in body], usual - 1
        widths = {extent(header), len(header.cells), max(usual, extent(header))}
        cells.names = header.cells
    else:
        widths = {usual}
        cells.names = names_by_position(body, usual, cells)
        if cells.options.header != "no":
            cells.note("no_header", columns=cells.names)
    cells.fill(well_formed(body, widths, cells))


def extent(row: Row) -> int:
    """The number of cells up to the last that is filled."""
    return max((index + 1 for index, text in enumerate(row.cells) if text), default=0)


def is_title(row: Row) -> bool:
    return len(texts := filled(row)) == 1 and is_word(texts[0])


def is_units(row: Row, top: Top) -> bool:
    """No numbers where they belong, and nothing or a bracket under the other names."""
    others = [text for index, text in enumerate(row.cells) if index not in top.numeric]
    units = [text for index, text in enumerate(row.cells) if index in top.numeric]
    no_numbers = not any(map(is_value, units)) and not EMPTY.issuperset(units)
    return no_numbers and all(text in ("", "-") or text[0] in "([" for text in others)


def has_row_names(body: list[Row], header: Row, usual: int) -> bool:
    """R starts each row with a name of its own, for which the header has no cell."""
    if usual != len(header.cells) + 1 or 4 * sum(extent(x) == usual for x in body) < len(body):
        return False
    names = {row.cells[0] for row in body} - {""}
    return len(names) == len(body) and not evident_decimal(names)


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
    kept, skipped = list[Row](), []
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
    marked = (row for row in body if COMMENT.match(row.cells[0]))
    comments = {row.line for row in marked if len(row.cells) != width or is_title(row)}
    cells.note_skipped(sorted(comments), "comments")
    return [row for row in body if row.line not in comments]


def names_by_position(body: list[Row], width: int, cells: Cells) -> list[str]:
    """Names for a file without a header."""
    options, names = cells.options, cells.expected
    used = max((extent(row) for row in body if len(row.cells) == width), default=0)
    if names is None:
        return [f"column{number}" for number in range(1, used + 1)]
    # New cases often come without the target.
    features = [n for n in names if n in {*options.numbers, *options.categories, *options.dates}]
    for candidate in (list(names), features):
        if used <= len(candidate) <= width:
            return candidate
    raise fault("unnamed", columns=names)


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
            cells.malformed[row.line] = TafaError("has a quote that is not closed; correct it")
        else:
            found = f"{count} cell{'s' * (count > 1)}"
            cells.malformed[row.line] = fault("width", found=found, width=expected)
    return kept
