"""A file's contents as text, before any column has a type."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tafa.core import TafaError
from tafa.data.user.options import DEFAULTS, ReadOptions
from tafa.data.user.remarks import Remark, remark
from tafa.runtime.values.text import tidy

UNSAVED = "\ufffc"  # stands for a formula that has no saved result


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass
class Cells:
    """Named columns of text, and what there is to say about them."""

    names: list[str] = field(default_factory=list)
    columns: Sequence[Sequence[str]] = ()
    lines: Sequence[int] = ()
    separator: str | None = None  # None in a format that stores numbers as numbers
    place: str = "line"  # what this format calls the entries of `lines`
    is_price_list: bool = False  # often typed by hand, as 'age: 5' or without the last commas
    # The file's own categories, each with the levels that it names, which never count as empty.
    declared_categories: dict[str, set[str]] = field(default_factory=dict)
    declared_orders: dict[str, list[str]] = field(default_factory=dict)  # of ordered categories
    declared_units: dict[str, str] = field(default_factory=dict)  # of what the file calls numbers
    heading: Sequence[str] = ()  # what stands above the names, and not at the margin as a title
    options: ReadOptions = DEFAULTS
    expected: Sequence[str] | None = None  # the names of the columns, if they are known
    # The flags of the table that this file goes with. They settle what its contents leave open.
    hints: ReadOptions = DEFAULTS
    malformed: dict[int, TafaError] = field(default_factory=dict)  # by line
    empty_lines: list[int] = field(default_factory=list)  # with separators, and nothing else
    notes: list[Remark] = field(default_factory=list)

    def fill(self, rows: Sequence[Row]) -> None:
        self.lines = [row.line for row in rows]
        self.columns = list(zip(*(row.cells for row in rows), strict=False))[: len(self.names)]

    def error(self, line: int, cause: str | TafaError) -> TafaError:
        error = TafaError(cause) if isinstance(cause, str) else cause
        return error.at(f"{self.place} {line}", line=line)

    def check_rows(self) -> None:
        if self.malformed:
            raise self.error(first := min(self.malformed), self.malformed[first])

    def check_formulas(self, needed: Collection[str]) -> None:
        for name, texts in zip(self.names, self.columns, strict=True):
            if name in needed and UNSAVED in texts:
                cause = f"column '{name}' has a formula with no saved result"
                cure = "open the workbook in a spreadsheet, and save it"
                raise self.error(self.lines[texts.index(UNSAVED)], f"{cause}; {cure}")

    def note(self, code: str, /, **fields: object) -> None:
        self.notes.append(remark(code, **fields))

    def note_skipped(self, lines: Sequence[int], reason: str) -> None:
        if lines:
            place = self.place + "s" * (len(lines) > 1)
            self.note("skipped", place=place, lines=lines, reason=reason)


def tidy_all(texts: list[str]) -> list[str]:
    """Looks at the texts together first, since they seldom need any change."""
    joined = f"|{'|'.join(texts)}|"
    is_plain = joined.isascii() and joined.isprintable()
    if is_plain and "  " not in joined and "| " not in joined and " |" not in joined:
        return texts
    return list(map(tidy, texts))
