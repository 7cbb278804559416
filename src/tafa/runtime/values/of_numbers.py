"""A new value of a column of numbers, dates, times or durations."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import inf, isinf, isnan, nan
from sys import float_info
from typing import Any, Self

from tafa.core import TafaError
from tafa.core.text import plain_number, quoted
from tafa.runtime.values import dates, numbers
from tafa.runtime.values.reading import Reading, Remarks
from tafa.runtime.values.spelling import UNITS, Spelling, number_in
from tafa.runtime.values.text import EMPTY_AMONG_NUMBERS, is_empty, loosely, markers, tidy

FAR, FAR_BELOW = 1.0, 5  # spans of the training values beyond their end; or times below the least
TRUTH = {"true": 1.0, "false": 0.0}


@dataclass(frozen=True, eq=False)
class NumberReading(Reading):
    spelling: Spelling
    low: float  # of the training values
    high: float

    def settled_by(self, texts: list[str]) -> Self:
        """New cases may show their order of dates, or that they have the other decimal mark."""
        own = self.spelling
        order = own.date_order or dates.evident_order(texts if own.kind in ("date", "any") else ())
        decimal = numbers.decimal_among(texts, own.decimal)
        return replace(self, spelling=replace(own, decimal=decimal, date_order=order))

    def show(self, number: float) -> str:
        """Write it as the table would, and so exactly that it reads back as the same number."""
        kind, unit = self.spelling.kind, self.spelling.unit
        if kind == "date":
            return dates.show_date(number)
        if kind in ("time", "duration"):
            return dates.show_seconds(number * UNITS[kind])
        text = plain_number(100 * number if unit == "%" else number, 15)
        text = text.replace(".", ",") if self.spelling.decimal == "," else text
        return f"{text}{unit}" if unit in ("", "%") else f"{text} {unit}"

    def is_usual(self, number: Any) -> Any:
        """Whether a float, or each of an array, is taken as it is and with no remark."""
        usual = self._is_near(number)
        if self.spelling.unit == "%":
            usual &= number < 1
        for code in self._missing_numbers:
            usual &= number != code
        return usual

    @cached_property
    def hint(self) -> str:
        digits = 17 if self.spelling.kind in UNITS else 4
        return " to ".join(self.show(float(f"{end:.{digits}g}")) for end in (self.low, self.high))

    def _read(self, given: Any, remarks: Remarks) -> float | None:
        if isinstance(given, float | int) and self.is_usual(given):
            return float(given)
        is_text = isinstance(given, str)
        number = self._of_text(tidy(given), remarks) if is_text else self._of_object(given)
        if isnan(number) or number in self._missing_numbers:
            return None
        if isinf(number):
            raise TafaError("a value is infinite", "infinite")
        number = self._as_day(number) if self.spelling.kind == "date" else number
        if self.spelling.unit == "%" and "%" not in str(given):
            self._check_fraction(number, remarks)
        if not self._is_near(number):
            far = f"is far outside the training values, {self.hint}, and counts as the nearer end"
            remarks.setdefault("range", []).append(f"'{self.name}': {self.show(number)} {far}")
        return number

    def _of_object(self, given: Any) -> float:
        if is_empty(given):
            return nan
        (kind, number), own = number_in(given), self.spelling.kind
        if {kind, own} == {"time", "duration"}:
            return number * 24 if own == "time" else number / 24
        if kind != "number" and own not in (kind, "any"):
            raise TafaError(f"{given} is a {kind}, but the column holds {own}s", "wrong_kind")
        return number

    def _of_text(self, text: str, remarks: Remarks) -> float:
        kind, bare = self.spelling.kind, numbers.without_bound(text)
        if text in EMPTY_AMONG_NUMBERS or text in markers(self.name, self.missing):
            return nan
        if kind != "number" and (moment := self._moment(text)) is not None:
            return moment
        if text.lower() in TRUTH and (self.low, self.high) == (0, 1):
            return TRUTH[text.lower()]
        amount = None if kind == "duration" else self._amount(bare)
        if amount is None:
            wanted = f"{kind} such as {self.show(self.high)}" if kind in UNITS else "number"
            raise TafaError(f"{quoted(text)} is not a {wanted}", "wrong_kind")
        number, unit = amount
        if unit and kind != "any" and not _is_same_unit(unit, own := self.spelling.unit):
            has = f"is in '{own}'" if own else "has no unit"
            cause = f"{quoted(text)} is in '{unit}', but the column {has}, as in {self.hint}"
            raise TafaError(cause, "wrong_unit")
        if bare != text:
            remark = f"'{self.name}': {quoted(text)} is read as {bare}"
            remarks.setdefault("bound", []).append(remark)
        return number

    def _moment(self, text: str) -> float | None:
        kind, order = self.spelling.kind, self.spelling.date_order
        if kind in ("date", "any"):
            day = dates.parse_date(text, order or dates.evident_order([text]))
            if day is not None or kind == "date":
                return day
        seconds = dates.parse_seconds(text)
        return seconds and seconds / UNITS.get(kind, dates.HOUR)

    def _amount(self, text: str) -> tuple[float, str] | None:
        decimal = numbers.evident_decimal([text]) or self.spelling.decimal
        is_open = decimal == numbers.UNCLEAR or (decimal is None and "," in text)
        if is_open and numbers.is_ambiguous(text):
            ways = " or ".join(f"{each:g}" for each in numbers.readings(text).values())
            raise TafaError(f"{quoted(text)} can be read in two ways; write {ways}", "ambiguous")
        return numbers.parse_amount(text, "," if decimal == "," else ".")

    def _as_day(self, number: float) -> float:
        """A bare number may count days from 1970, or be 20240131, or be a spreadsheet's serial."""
        day = None if self._is_near(number) else dates.parse_day_number(plain_number(number))
        if day is not None and abs(day - self.high) < abs(number - self.high):
            return day
        if abs(number) > dates.MOST_DAYS:
            cause = f"{plain_number(number)} is not a date such as {self.show(self.high)}"
            raise TafaError(cause, "wrong_kind")
        return number

    def _check_fraction(self, number: float, remarks: Remarks) -> None:
        """In a column of percentages, a bare number is a fraction."""
        shown = plain_number(number)
        if not self._is_near(number) and self._is_near(number / 100):
            cure = f"write {shown}% or {plain_number(number / 100)}"
            raise TafaError(f"{shown} has no %, but the column is in percent; {cure}", "wrong_unit")
        if number >= 1 and self.low <= number / 100 <= self.high:
            remark = f"'{self.name}': {shown} has no %, and is read as {self.show(number)}"
            remarks.setdefault("percent", []).append(remark)

    def _is_near(self, number: Any) -> Any:
        return (self.reach[0] <= number) & (number <= self.reach[1])

    @cached_property
    def reach(self) -> tuple[float, float]:
        """A number beyond these two is far from the training values."""
        low, span = self.low, self.high - self.low
        if not span:
            return -float_info.max, float_info.max
        # A column that stays well clear of 0 shows another unit by coming near it.
        floor = low / FAR_BELOW if low > span / 10 else -inf
        return max(low - FAR * span, floor), self.high + FAR * span

    @cached_property
    def _missing_numbers(self) -> set[float]:
        return numbers.marked_empty(self.name, self.missing)


def _is_same_unit(one: str, other: str) -> bool:
    """Letter case is free, but mU is not MU."""
    is_mega = {one[:1], other[:1]} == {"m", "M"} and one[1:2].isupper() and one[1:] == other[1:]
    return loosely(one) == loosely(other) and not is_mega
