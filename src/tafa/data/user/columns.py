"""Decide whether a column holds numbers, dates or categories, and convert it."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence, Set
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tafa.core import Array, TafaError
from tafa.data.user.cells import Cells
from tafa.data.user.codes import settle_codes
from tafa.data.user.remarks import Remark, fault, remark
from tafa.runtime.values import Spelling, dates, numbers
from tafa.runtime.values.text import EMPTY, EMPTY_AMONG_NUMBERS, level, levels_of, loosely, markers

FEW, FEW_SHARE = 3, 0.05
MIXED_SHARE = 0.75  # of words, past which the numbers among them are not worth a note
MANY_NUMBERS = 20  # distinct values, past which a column is not a list of codes
LONGEST_PLAIN = 40
OPTIONS = re.compile(r"\d+|\d\d?(,[1-9]\d?)+")
CALLED_DATE = re.compile("(?i)(?<![a-z])date(?![a-z])")
SERIAL = re.compile(r"[2-5]\d{4}")  # 1954 to 2064, as a spreadsheet counts days
PADDED = re.compile(r"(?m)^0\d+$")


class Attempt(NamedTuple):
    """One way to read a column: the value of each text that fits it."""

    spelling: Spelling
    values: dict[str, float]
    notes: list[Remark]


class ColumnReader:
    """Converts the columns of `cells`, and adds to its notes and its malformed lines."""

    def __init__(self, cells: Cells) -> None:
        self.cells, self.options = cells, cells.options
        self.texts = dict(zip(cells.names, cells.columns, strict=True))
        self.decimals = {name: numbers.evident_decimal(texts) for name, texts in self.texts.items()}
        self.lists = {x: option_list(self.texts[x]) for x in self.texts if self.decimals[x] == ","}
        self.spellings: dict[str, Spelling] = {}  # of the columns that have been read
        # Only a column that surely holds numbers says how the others write theirs.
        sure = (x for x in self.texts if not (self.lists.get(x) or x in cells.options.categories))
        marks = {self.decimals[name] for name in sure if cells.separator} - {None}
        self.file_decimal = marks.pop() if len(marks) == 1 else None

    def read(self, name: str) -> Array:
        options, texts = self.options, self.texts[name]
        must_be_numbers = name in options.numbers or name in options.dates
        if name in (*options.categories, *self.cells.declared_categories) and not must_be_numbers:
            return self.categories(name)
        empty = EMPTY_AMONG_NUMBERS | markers(name, options.missing)
        # Markers that are numbers are read, so that `settle_codes` can tell what they strike.
        marked = {text: float(text) for text in empty if numbers.PLAIN["."].fullmatch(text)}
        may_be_codes = not must_be_numbers and name not in self.cells.declared_units
        if may_be_codes and (code := padded_code(texts, empty)):
            self.cells.note("codes", column=name, text=code)
            return self.categories(name)
        if may_be_codes and (listed := self.lists.get(name)):
            if options.decimal == "." or listed.count(",") > 1:
                self.cells.note("lists", column=name, text=listed)
                return self.categories(name)
            if (options.decimal or self.file_decimal) != ",":
                raise self.error("list", name, listed)
            self.cells.note("comma", column=name, text=listed)
        unit = self.cells.declared_units.get(name, "")
        if name not in options.dates and not CALLED_DATE.search(name):
            decimal = options.decimal or self.decimals[name]
            if (column := parse_plain(texts, decimal, empty - marked.keys())) is not None:
                self.spellings[name] = Spelling("number", unit, decimal or self.file_decimal)
                return column
        counts = Counter(text for text in texts if text not in empty)
        spelling, values, notes = self.best_reading(name, counts)
        strays = {text: count for text, count in counts.items() if text not in values}
        if strays and not must_be_numbers and not are_slips(strays, counts):
            if sum(strays.values()) <= MIXED_SHARE * counts.total():
                self.cells.note("mixed", column=name, kind=spelling.kind, text=next(iter(strays)))
            return self.categories(name)
        code = "unfit" if must_be_numbers else "stray"
        faults = {text: fault(code, column=name, text=text, kind=spelling.kind) for text in strays}
        for line, text in zip(self.cells.lines, texts, strict=True):
            if text in faults:
                self.cells.malformed.setdefault(line, faults[text])
        self.cells.notes += notes
        values |= marked if spelling.kind == "number" else {}
        self.spellings[name] = replace(spelling, unit=spelling.unit or unit)
        return np.array([values.get(text, np.nan) for text in texts], float)

    def frame(self, columns: dict[str, Array]) -> pd.DataFrame:
        numeric = {name: x for name, x in columns.items() if self.spellings[name].kind == "number"}
        self.cells.notes += settle_codes(numeric, self.options.missing)
        return pd.DataFrame({name: pd.Series(x, dtype=x.dtype) for name, x in columns.items()})

    def best_reading(self, name: str, counts: Counter[str]) -> Attempt:
        are_serials = CALLED_DATE.search(name) and counts and all(map(SERIAL.fullmatch, counts))
        if name in self.options.dates or are_serials:
            found = self.as_dates(name, counts)
            days = {t: day for t in counts if (day := dates.parse_day_number(t)) is not None}
            return found._replace(values=found.values | days)
        as_numbers = self.as_numbers(name, list(counts))
        if 2 * len(as_numbers.values) >= len(counts):
            return as_numbers
        hours = {t: s / dates.HOUR for t in counts if (s := dates.parse_seconds(t)) is not None}
        as_times = Attempt(Spelling("time"), hours, [remark("times", column=name)])
        # 10.11.12 is both a time and a date.
        if len(hours) == len(counts) > len(dates.parse_dates(counts, "dmy")):
            return as_times
        readings = as_numbers, self.as_dates(name, counts), as_times
        return max(readings, key=lambda reading: sum(counts[text] for text in reading.values))

    def as_numbers(self, name: str, texts: list[str]) -> Attempt:
        decimal = self.options.decimal or self.decimals[name] or self.guess_decimal(name, texts)
        values, unit = numbers.parse_numbers(texts, decimal)
        notes = [remark("percent" if unit == "%" else "unit", column=name, unit=unit)] * bool(unit)
        bare = {text: x for text in texts if (x := numbers.without_bound(text)) != text}
        # Where they are most of the values, as in <=50K and >50K, they name classes.
        if 0 < len(bare) < len(values) and not self.cells.is_price_list:
            found = numbers.parse_numbers([*values, *bare.values()], decimal)[0]
            if bounds := {text: found[x] for text, x in bare.items() if x in found}:
                notes.append(remark("bounds", column=name, text=next(iter(bounds))))
                values |= bounds
        has_marks = any("." in text or "," in text for text in values)
        known = decimal if has_marks else self.options.decimal or self.file_decimal
        return Attempt(Spelling("number", unit, known), values, notes)

    def guess_decimal(self, name: str, texts: list[str]) -> str:
        """For a column in which every mark could also separate thousands."""
        if mark := self.file_decimal or (self.cells.separator and self.cells.hints.decimal):
            return mark
        example = next(filter(numbers.is_ambiguous, texts), None)
        if example is None or 2 * len(numbers.parse_numbers(texts, ".")[0]) <= len(texts):
            return "."
        # Semicolons come from countries that write 1.250 beside 950.
        european = self.cells.separator == ";" or "€" in example
        has_hundreds = any(re.fullmatch(r"\D*\d{2,3}\D*", text) for text in texts)
        if "," in example or (european and has_hundreds and not self.leaves_thousands_bare()):
            point, comma = numbers.readings(example).values()
            raise self.error("decimal", name, example, point=point, comma=comma)
        if european and not any(note.code == "point" for note in self.cells.notes):
            self.cells.note("point", column=name, text=example)
        return "."

    def leaves_thousands_bare(self) -> bool:
        """Whether the file writes 12500, in more columns than an id would explain."""
        tops = (texts[: numbers.SAMPLE] for texts in self.cells.columns)
        return sum(any(len(text) > 4 and text.isdecimal() for text in top) for top in tops) > 1

    def as_dates(self, name: str, counts: Counter[str]) -> Attempt:
        values = dates.parse_dates(counts, order := self.options.date_order)
        if order is None and len(values) < len(counts):
            dmy, mdy = (dates.parse_dates(counts, each) for each in ("dmy", "mdy"))
            values = max(dmy, mdy, key=len)
            if len(dmy) != len(mdy):
                order = "dmy" if values is dmy else "mdy"
            elif dmy != mdy and 2 * len(dmy) > len(counts):
                example = next(text for text in dmy if dmy[text] != mdy.get(text))
                raise self.error("date_order", name, example)
        return Attempt(Spelling("date", date_order=order), values, [remark("dates", column=name)])

    def categories(self, name: str) -> Array:
        texts, missing = dict.fromkeys(self.texts[name]), markers(name, self.options.missing)
        kept = self.cells.declared_categories.get(name, set())
        if name in self.options.categories and "NA" in texts.keys() - missing - kept:
            self.cells.note("na", column=name)
            kept = {*kept, "NA"}
        empty = (EMPTY - kept) | missing
        levels = levels_of([text for text in texts if text not in empty])
        order = (levels[x] for x in self.cells.declared_orders.get(name, ()) if x in levels)
        self.spellings[name] = Spelling("category", order=tuple(dict.fromkeys(order)))
        spellings: dict[str, str] = {}
        for text in levels.values():
            if (other := spellings.setdefault(loosely(level(text)), text)) != text:
                self.cells.note("spellings", column=name, text=other, other=text)
                break
        return np.array([levels.get(text) for text in self.texts[name]], object)

    def error(self, code: str, name: str, text: str, **fields: float) -> TafaError:
        line = self.cells.lines[self.texts[name].index(text)]
        return self.cells.error(line, fault(code, column=name, text=text, **fields))


def option_list(texts: Sequence[str]) -> str | None:
    """Return a cell such as 3,5 if the same few numbers stand on both sides, and never twice."""
    cells = sorted(text for text in set(texts) if text[:1].isdecimal())
    lists = [text.split(",") for text in cells]
    if not all(map(OPTIONS.fullmatch, cells)) or any(len(set(x)) < len(x) for x in lists):
        return None
    later = {number for each in lists for number in each[1:]}
    is_list = later - {"5"} and 2 * len(later & {each[0] for each in lists}) >= len(later)
    return max(cells, key=lambda text: text.count(",")) if is_list else None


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


def parse_plain(texts: Sequence[str], decimal: str | None, empty: Iterable[str]) -> Array | None:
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
