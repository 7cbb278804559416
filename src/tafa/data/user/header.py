"""Find the row that names the columns, or find that none does."""

from collections.abc import Sequence
from itertools import pairwise

from tafa.data.user.cells import UNSAVED, Cells, Row
from tafa.data.user.options import ReadOptions
from tafa.runtime.values.dates import CLOCK, DURATION, MOMENT
from tafa.runtime.values.numbers import readings, without_bound
from tafa.runtime.values.text import EMPTY_AMONG_NUMBERS

SAMPLE = 100


def is_value(text: str) -> bool:
    return bool(
        readings(without_bound(text))
        or MOMENT.fullmatch(text)
        or CLOCK.fullmatch(text)
        or DURATION.fullmatch(text)
    )


def is_word(text: str) -> bool:
    return text not in EMPTY_AMONG_NUMBERS and text != UNSAVED and not is_value(text)


def filled(row: Row) -> list[str]:
    return [text for text in row.cells if text]


class Top:
    """The first rows of a file. A header shows by having words where the others have numbers."""

    def __init__(self, rows: list[Row], options: ReadOptions) -> None:
        self.rows, self.options = rows[:SAMPLE], options
        self.width = max(len(filled(row)) for row in self.rows)
        wide = [row for row in self.rows if len(filled(row)) > 1] or self.rows
        lower = wide[len(wide) // 2 :]
        self.numeric = {
            index
            for index in range(max(len(row.cells) for row in lower))
            if self.mostly_values([row.cells[index] for row in lower if index < len(row.cells)])
        }

    def mostly_values(self, texts: list[str]) -> bool:
        values, words = self.values_and_words(texts)
        return len(values) > len(words)

    def values_and_words(self, texts: list[str]) -> tuple[list[str], list[str]]:
        texts = [text for text in texts if text not in self.options.missing]
        return list(filter(is_value, texts)), list(filter(is_word, texts))

    def over_numbers(self, row: Row) -> tuple[list[str], list[str]]:
        """The row's values and words in the columns that hold numbers."""
        return self.values_and_words([t for i, t in enumerate(row.cells) if i in self.numeric])

    def is_wide(self, row: Row) -> bool:
        is_comment = row.cells[0].startswith("# ") and len(filled(row)) < self.width
        return 2 * len(filled(row)) > self.width and not is_comment

    def find_header(self, names: Sequence[str] | None, cells: Cells) -> Row | None:
        options = self.options
        if options.header == "no":
            return None
        if options.header == "yes" and options.skip_rows is not None:
            return self.rows[0]
        known = {name.casefold() for name in names or ()}
        for row in self.rows:
            if 2 * len(known & {text.casefold() for text in row.cells}) > self.width:
                return row
        leading = []  # the wide rows down to the first that holds data
        for row in filter(self.is_wide, self.rows):
            leading.append(row)
            values, words = self.over_numbers(row)
            if len(values) > len(words) and not self.is_above_fuller_names(row):
                break
        if not leading:
            return None
        named = [row for row in leading if self.names_numbers(row)]
        if named:
            return max(named, key=lambda row: len(set(filled(row))))
        first = leading[0]
        if options.header == "yes":
            return first
        if self.numeric:
            return first if self.has_numbered_names(first, cells) else None
        if names is not None and not known & {text.casefold() for text in first.cells}:
            return None
        return None if self.recurs(first) else first

    def names_numbers(self, row: Row) -> bool:
        values, words = self.over_numbers(row)
        return len(words) >= max(len(values), 1)

    def is_above_fuller_names(self, row: Row) -> bool:
        """As 'Exported,2024-01-31' is above the header of a narrow table."""
        below = self.rows[self.rows.index(row) + 1 :][:5]
        return any(
            len(filled(other)) > len(filled(row)) and not any(map(is_value, other.cells))
            for other in below
        )

    def has_numbered_names(self, row: Row, cells: Cells) -> bool:
        """As in 'id,2021,2022,2023', or the '0,1,2' of an unnamed data frame."""
        values, words = self.over_numbers(row)
        counts_up = all(text.isdecimal() for text in values) and all(
            int(a) + 1 == int(b) for a, b in pairwise(values)
        )
        from_zero = values[:3] == ["0", "1", "2"]
        if counts_up and len(values) > 1 and (words or from_zero or len(values[0]) == 4):
            cells.notes.append(f"took {cells.place} {row.line} as names; if not, pass --header no")
            return True
        if words:
            raise cells.error(row.line, "could be names or data; pass --header yes or --header no")
        return False

    def recurs(self, row: Row) -> bool:
        """Whether the row's texts come again in their columns, as categories do and names don't."""
        again = {
            index
            for other in self.rows
            if other.cells != row.cells
            for index, (own, text) in enumerate(zip(row.cells, other.cells, strict=False))
            if own and own == text
        }
        return 2 * len(again) > len(filled(row))
