"""Find the row that names the columns, or find that none does."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, zip_longest

from tafa.data.user.cells import UNSAVED, Cells, Row
from tafa.data.user.remarks import fault
from tafa.runtime.values.dates import CLOCK, DURATION, MOMENT
from tafa.runtime.values.numbers import readings, without_bound
from tafa.runtime.values.text import EMPTY_AMONG_NUMBERS, loosely

SAMPLE = 100


def is_value(text: str) -> bool:
    is_number = bool(readings(without_bound(text)))
    return is_number or any(each.fullmatch(text) for each in (MOMENT, CLOCK, DURATION))


def is_word(text: str) -> bool:
    return text not in EMPTY_AMONG_NUMBERS and text != UNSAVED and not is_value(text)


def filled(row: Row) -> list[str]:
    return [text for text in row.cells if text]


def joined_names(upper: Row, lower: Row) -> list[str]:
    """A question that spans several columns leaves their names to the items below it."""
    pairs = [*zip_longest(upper.cells, lower.cells, fillvalue=""), ("", "")]
    fillers = {low for (up, low), (then, item) in pairwise(pairs) if up and (then or not item)}
    return [up if up and low in {"", *fillers} else low for up, low in pairs[:-1]]


class Top:
    """The first rows of a file. A header shows by having words where the others have numbers."""

    def __init__(self, rows: list[Row], cells: Cells) -> None:
        self.rows, self.cells, self.options = rows[:SAMPLE], cells, cells.options
        self.known = {loosely(name) for name in cells.expected or ()}
        self.width = max(len(filled(row)) for row in self.rows)
        wide = [row for row in self.rows if len(filled(row)) > 1] or self.rows
        lower = wide[len(wide) // 2 :]
        columns = map(self.values_and_words, zip_longest(*(x.cells for x in lower), fillvalue=""))
        self.numeric = {n for n, (values, words) in enumerate(columns) if len(values) > len(words)}

    def values_and_words(self, texts: Sequence[str]) -> tuple[list[str], list[str]]:
        texts = [text for text in texts if text not in self.options.missing]
        return list(filter(is_value, texts)), list(filter(is_word, texts))

    def over_numbers(self, row: Row) -> tuple[list[str], list[str]]:
        """The row's values and words in the columns that hold numbers."""
        return self.values_and_words([t for i, t in enumerate(row.cells) if i in self.numeric])

    def is_wide(self, row: Row) -> bool:
        is_comment = row.cells[0].startswith("# ") and len(filled(row)) < self.width
        return 2 * len(filled(row)) > self.width and not is_comment

    def find_header(self) -> Row | None:
        options, known = self.options, self.known
        if options.header == "no":
            return None
        if options.header == "yes" and options.skip_rows is not None:
            return self.rows[0]
        for upper, lower in pairwise(self.rows[:10]):
            if self.is_completed(upper, lower):
                return upper
        for row in self.rows:
            if 2 * len(known & set(map(loosely, row.cells))) > self.width:
                return row
        leading = []  # the wide rows down to the first that holds data
        for row in filter(self.is_wide, self.rows):
            leading.append(row)
            values, words = self.over_numbers(row)
            if len(values) > len(words) and not self.is_above_fuller_names(row):
                break
        if not leading:
            return None
        if named := list(filter(self.names_numbers, leading)):
            return max(named, key=lambda row: len(set(filled(row))))
        first = leading[0]
        if options.header == "yes":
            return first
        if self.numeric:
            return first if self.has_numbered_names(first) else None
        if known and not known & set(map(loosely, first.cells)):
            return None
        return None if self.recurs(first) else first

    def is_completed(self, upper: Row, lower: Row) -> bool:
        """Whether two rows together name every column, and do so better than the lower alone."""
        names = list(filter(None, joined_names(upper, lower)))
        is_better = len(names) >= self.width and len(set(names)) > len(set(filled(lower)))
        are_words = len(filled(upper)) > 1 and not any(map(is_value, upper.cells))
        return is_better and are_words and self.is_more_names(lower)

    def is_more_names(self, row: Row) -> bool:
        """Whether no cell is like the cases below it, and at least two are clearly unlike them."""
        above = {loosely(text) for x in self.rows if x.line < row.line for text in x.cells}
        unlike = len(self.known.intersection(map(loosely, row.cells)) - above)
        for index, (text, below) in enumerate(self.columns(row)[: len(row.cells)]):
            # A column of one ticked option repeats its own name, so it shows nothing.
            if (text in below and len(below) > 1) or (index in self.numeric and is_value(text)):
                return False
            is_regular = index in self.numeric or 0 < 4 * len(below) <= below.total()
            unlike += is_regular and is_word(text) and text not in below
        return unlike >= 2 and not self.cells.is_price_list

    def names_numbers(self, row: Row) -> bool:
        values, words = self.over_numbers(row)
        return len(words) >= max(len(values), 1)

    def is_above_fuller_names(self, row: Row) -> bool:
        """As 'Exported,2024-01-31' is above the header of a narrow table."""
        below = map(filled, self.rows[self.rows.index(row) + 1 :][:5])
        return any(len(x) > len(filled(row)) and not any(map(is_value, x)) for x in below)

    def has_numbered_names(self, row: Row) -> bool:
        """As in 'id,2021,2022,2023', or the '0,1,2' of an unnamed data frame."""
        values, words = self.over_numbers(row)
        are_whole = all(map(str.isdecimal, values))
        counts_up = are_whole and all(int(a) + 1 == int(b) for a, b in pairwise(values))
        from_zero = values[:3] == ["0", "1", "2"]
        if counts_up and len(values) > 1 and (words or from_zero or len(values[0]) == 4):
            self.cells.note("numbered", place=self.cells.place, line=row.line)
            return True
        if words:
            raise self.cells.error(row.line, fault("header"))
        return False

    def recurs(self, row: Row) -> bool:
        """Whether the row's texts come again in their columns, as categories do and names don't."""
        return 2 * sum(text in others for text, others in self.columns(row)) > len(filled(row))

    def columns(self, row: Row) -> list[tuple[str, Counter[str]]]:
        """Pair each cell of the row with the texts that stand below it."""
        below = [x.cells for x in self.rows if x.line > row.line and x.cells != row.cells]
        return [(own, Counter(filter(None, rest))) for own, *rest in zip_longest(row.cells, *below)]
