"""Decide whether a column holds numbers, dates or categories, and convert it."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence, Set
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tafa.core import TafaError
from tafa.core.text import quoted
from tafa.data.user.cells import Cells
from tafa.data.user.options import ReadOptions
from tafa.runtime.values import Spelling, dates, numbers
from tafa.runtime.values.text import (
    EMPTY,
    EMPTY_AMONG_NUMBERS,
    WHOLE_WITH_POINT,
    level,
    loosely,
    tidy,
)

FEW, FEW_SHARE = 3, 0.05
MIXED_SHARE = 0.75  # of words, past which the numbers among them are not worth a note
MANY_NUMBERS = 20  # distinct values, past which a column is not a list of codes
LONGEST_PLAIN = 40
PADDED = re.compile(r"(?m)^0\d+$")


@dataclass
class Attempt:
    """One way to read a column: the value of each text that fits it."""

    kind: str
    values: dict[str, float]
    note: str = ""
    unit: str = ""
    decimal: str | None = None
    date_order: str | None = None


class ColumnReader:
    """Converts the columns of `cells`, and adds to its notes and its malformed lines."""

    def __init__(self, cells: Cells, options: ReadOptions) -> None:
        self.cells, self.options = cells, options
        self.texts = dict(zip(cells.names, cells.columns, strict=True))
        self.missing = {tidy(marker) for marker in options.missing}
        self.missing_numbers = list(numbers.parse_numbers(self.missing, ".")[0].values())
        self.decimals = {name: numbers.evident_decimal(texts) for name, texts in self.texts.items()}
        self.spellings: dict[str, Spelling] = {}  # of the columns that have been read

    def read(self, name: str) -> NDArray[Any]:
        options = self.options
        must_be_numbers = name in options.numbers or name in options.dates
        declared = name in self.cells.declared_categories and not must_be_numbers
        if name in options.categories or declared:
            return self.categories(name)
        empty = EMPTY_AMONG_NUMBERS | self.missing
        may_be_codes = not must_be_numbers and name not in self.cells.declared_units
        if may_be_codes and (code := padded_code(self.texts[name], empty)):
            self.note(name, f"has codes such as {quoted(code)}, read as categories; see --numbers")
            return self.categories(name)
        if name not in options.dates and not is_called_date(name):
            decimal = options.decimal or self.decimals[name]
            if (column := parse_plain(self.texts[name], decimal, empty)) is not None:
                self.spellings[name] = Spelling(
                    "number",
                    self.cells.declared_units.get(name, ""),
                    decimal or self.decimal_elsewhere(),
                )
                return self.without_missing(column)
        counts = Counter(text for text in self.texts[name] if text not in empty)
        reading = self.best_reading(name, counts)
        strays = {text: count for text, count in counts.items() if text not in reading.values}
        if strays and not must_be_numbers and not are_slips(strays, counts):
            if sum(strays.values()) <= MIXED_SHARE * counts.total():
                mix = f"mixes {reading.kind}s with text such as {quoted(next(iter(strays)))}"
                self.note(name, f"{mix} and is read as categories; see --numbers and --missing")
            return self.categories(name)
        if strays:
            self.report(name, reading, strays)
        return self.convert(name, reading)

    def convert(self, name: str, reading: Attempt) -> NDArray[Any]:
        if reading.note:
            self.note(name, reading.note)
        column = np.array([reading.values.get(text, np.nan) for text in self.texts[name]], float)
        unit = reading.unit or self.cells.declared_units.get(name, "")
        self.spellings[name] = Spelling(reading.kind, unit, reading.decimal, reading.date_order)
        return self.without_missing(column) if reading.kind == "number" else column

    def without_missing(self, column: NDArray[Any]) -> NDArray[Any]:
        """By value, so that --missing=-200 also covers -200,0."""
        return np.where(np.isin(column, self.missing_numbers), np.nan, column)

    def best_reading(self, name: str, counts: Counter[str]) -> Attempt:
        if name in self.options.dates or are_serials(name, counts):
            return self.as_dates(name, counts)
        as_numbers = self.as_numbers(name, list(counts))
        if 2 * len(as_numbers.values) >= len(counts):
            return as_numbers
        hours = {t: s / dates.HOUR for t in counts if (s := dates.parse_seconds(t)) is not None}
        as_times = Attempt("time", hours, "holds times, read as hours")
        if len(as_times.values) == len(counts):
            as_dates = Attempt("date", dates.parse_dates(counts, "dmy"))
            if len(as_dates.values) < len(counts):  # 10.11.12 is both
                return as_times
        readings = as_numbers, self.as_dates(name, counts), as_times
        return max(readings, key=lambda reading: sum(counts[text] for text in reading.values))

    def as_numbers(self, name: str, texts: list[str]) -> Attempt:
        decimal = self.options.decimal or self.decimals[name] or self.guess_decimal(name, texts)
        values, unit = numbers.parse_numbers(texts, decimal)
        notes = [f"is read as numbers in '{unit}'"] if unit else []
        if unit == "%":
            notes = ["holds percentages, read as fractions: 50% is 0.5"]
        bare = {text: x for text in texts if (x := numbers.without_bound(text)) != text}
        # Where they are most of the values, as in <=50K and >50K, they name classes.
        if 0 < len(bare) < len(values) and not self.cells.is_price_list:
            found = numbers.parse_numbers([*values, *bare.values()], decimal)[0]
            if bounds := {text: found[x] for text, x in bare.items() if x in found}:
                notes.append(
                    f"has values such as {quoted(next(iter(bounds)))}, read as their bound"
                )
                values |= bounds
        has_marks = any("." in text or "," in text for text in values)
        known = decimal if has_marks else self.options.decimal or self.decimal_elsewhere()
        return Attempt("number", values, ", and ".join(notes), unit, known)

    def decimal_elsewhere(self) -> str | None:
        marks = {mark for mark in self.decimals.values() if mark}
        return marks.pop() if len(marks) == 1 and self.cells.separator else None

    def guess_decimal(self, name: str, texts: list[str]) -> str:
        """For a column in which every mark could also separate thousands."""
        if mark := self.decimal_elsewhere() or (self.cells.separator and self.cells.hints.decimal):
            return mark
        example = next(filter(numbers.is_ambiguous, texts), None)
        if example is None or 2 * len(numbers.parse_numbers(texts, ".")[0]) <= len(texts):
            return "."
        # Semicolons come from countries that write 1.250 beside 950.
        european = self.cells.separator == ";" or "€" in example
        has_hundreds = any(re.fullmatch(r"\D*\d{2,3}\D*", text) for text in texts)
        if "," in example or (european and has_hundreds and not self.leaves_thousands_bare()):
            point, comma = numbers.readings(example).values()
            raise self.error(
                name, example, f"which is {point:g} with --decimal . or {comma:g} with --decimal ,"
            )
        if european and not any("--decimal" in note for note in self.cells.notes):
            self.note(name, f"has {example}, read with a decimal point; if wrong, pass --decimal ,")
        return "."

    def leaves_thousands_bare(self) -> bool:
        """Whether the file writes 12500, in more columns than an id would explain."""
        tops = (texts[: numbers.SAMPLE] for texts in self.cells.columns)
        return sum(any(len(text) > 4 and text.isdecimal() for text in top) for top in tops) > 1

    def as_dates(self, name: str, counts: Counter[str]) -> Attempt:
        order = self.options.date_order
        values = dates.parse_dates(counts, order)
        if order is None and len(values) < len(counts):
            dmy, mdy = (dates.parse_dates(counts, each) for each in ("dmy", "mdy"))
            values = max(dmy, mdy, key=len)
            if len(dmy) != len(mdy):
                order = "dmy" if values is dmy else "mdy"
            elif dmy != mdy and 2 * len(dmy) > len(counts):
                example = next(text for text in dmy if dmy[text] != mdy.get(text))
                raise self.error(
                    name, example, "whose day and month are unclear; pass --date-order dmy or mdy"
                )
        if name in self.options.dates or are_serials(name, counts):
            values |= {t: day for t in counts if (day := dates.parse_day_number(t)) is not None}
        return Attempt(
            "date", values, "holds dates, read as days since 1970-01-01", date_order=order
        )

    def categories(self, name: str) -> NDArray[Any]:
        texts, kept = (
            dict.fromkeys(self.texts[name]),
            self.cells.declared_categories.get(name, set()),
        )
        if name in self.options.categories and "NA" in texts.keys() - self.missing - kept:
            self.note(name, "has 'NA', kept as a value; if it means empty, pass --missing NA")
            kept = {*kept, "NA"}
        empty = (EMPTY - kept) | self.missing
        levels = levels_of([text for text in texts if text not in empty])
        self.spellings[name] = Spelling("category")
        spellings: dict[str, str] = {}
        for text in levels.values():
            if (other := spellings.setdefault(loosely(level(text)), text)) != text:
                self.note(name, f"has {quoted(other)} and {quoted(text)}, kept as different values")
                break
        return np.array([levels.get(text) for text in self.texts[name]], object)

    def report(self, name: str, reading: Attempt, strays: dict[str, int]) -> None:
        cure = "name it in --missing"
        if name not in (*self.options.numbers, *self.options.dates):
            cure += ", read the column as text with --categories"
        for line, text in zip(self.cells.lines, self.texts[name], strict=True):
            if text in strays:
                cause = f"column '{name}' has {quoted(text)} among its {reading.kind}s"
                self.cells.malformed.setdefault(line, f"{cause}; correct it, {cure}")

    def note(self, name: str, text: str) -> None:
        self.cells.notes.append(f"column '{name}' {text}")

    def error(self, name: str, text: str, cause: str) -> TafaError:
        line = self.cells.lines[self.texts[name].index(text)]
        return self.cells.error(line, f"column '{name}' has {quoted(text)}, {cause}")


def padded_code(texts: Sequence[str], empty: Set[str]) -> str | None:
    """One with a leading zero, unless the column is a count such as minutes from 00 to 59."""
    found = PADDED.search("\n".join(texts))
    if not found or not all(map(str.isdecimal, codes := set(texts) - empty)):
        return None
    would_merge = len({code.lstrip("0") for code in codes}) < len(codes)
    return found[0] if would_merge or len(found[0]) > 2 or len(codes) <= MANY_NUMBERS else None


def are_slips(strays: dict[str, int], counts: Counter[str]) -> bool:
    """Whether the words in a column are too few to make it a category."""
    n_stray, n_filled = sum(strays.values()), counts.total()
    few_rows = n_stray <= max(FEW, FEW_SHARE * n_filled)
    few_words = len(strays) <= FEW and len(counts) - len(strays) > MANY_NUMBERS
    return few_words or (few_rows and 2 * n_stray < n_filled)


def parse_plain(
    texts: Sequence[str], decimal: str | None, empty: Iterable[str]
) -> NDArray[Any] | None:
    """The fast path for a column of bare numbers; None if any cell needs a closer look."""
    if max(map(len, texts)) > LONGEST_PLAIN:  # before a long, repeated text is copied row by row
        return None
    column = pa.array(texts, pa.string())
    column = pc.if_else(pc.is_in(column, pa.array(empty)), None, column)
    pattern = numbers.PLAIN[decimal].pattern if decimal else r"-?\d+"
    if not pc.all(pc.match_substring_regex(column, f"^{pattern}$")).as_py():
        return None
    values = np.array(pc.replace_substring(column, ",", ".").cast(pa.float64()))
    return None if np.isinf(values).any() else values


def levels_of(texts: Collection[str]) -> dict[str, str]:
    """Give each text its level. Codes such as 250.0 and 250.00 stay apart where both occur."""
    codes = [level(text) for text in texts if WHOLE_WITH_POINT.fullmatch(text)]
    keeps_zeros = len(set(codes)) < len(codes)
    return {text: text if keeps_zeros and text[-1:].isdigit() else level(text) for text in texts}


def is_called_date(name: str) -> bool:
    return "date" in re.findall("[a-z]+", name.lower())


def are_serials(name: str, texts: Collection[str]) -> bool:
    """A column called a date, whose format was lost: 1954 to 2064 as a spreadsheet counts."""
    return (
        is_called_date(name) and bool(texts) and all(re.fullmatch(r"[2-5]\d{4}", t) for t in texts)
    )
