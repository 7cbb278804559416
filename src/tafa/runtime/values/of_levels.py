"""A new value of a category."""

from dataclasses import dataclass
from functools import cached_property
from math import isclose
from typing import Any

from tafa.core import TafaError
from tafa.core.errors import unknown
from tafa.core.text import quoted, some
from tafa.runtime.values.numbers import PLAIN
from tafa.runtime.values.reading import Reading, Remarks
from tafa.runtime.values.text import EMPTY, as_text, level, loosely, markers

YES_OR_NO = {"True": "1", "False": "0", "1": "True", "0": "False"}


@dataclass(frozen=True, eq=False)
class LevelReading(Reading):
    levels: list[str | None]  # None stands for all the rarer ones

    @property
    def hint(self) -> str:
        return some(list(self.named), 8) or "any text"

    def _read(self, given: Any, remarks: Remarks) -> str | None:
        text = as_text(given)
        if self.missing and {text, level(text)} & markers(self.name, self.missing):
            return None
        for spelt in (text, level(text), YES_OR_NO.get(level(text))):
            if spelt in self.named:
                return spelt
        if text in EMPTY:
            return None
        alike = [each for each in self.named if _are_alike(each, text)]
        if len(alike) > 1:
            choices = " or ".join(map(quoted, alike))
            raise TafaError(f"{quoted(text)} could be {choices}", "ambiguous")
        if not alike and None not in self.levels:
            raise TafaError(unknown("level", text, self.named), "unknown_level")
        return alike[0] if alike else text

    @cached_property
    def named(self) -> dict[str, None]:
        return dict.fromkeys(each for each in self.levels if each is not None)


def _are_alike(known: str, text: str) -> bool:
    """Equal but for letter case, or as numbers: 501 has lost the zeros of 00501."""
    if loosely(known) == loosely(text):
        return True
    if not (PLAIN["."].fullmatch(known) and PLAIN["."].fullmatch(text)):
        return False
    if all(each.isdecimal() and each.startswith("0") and each != "0" for each in (known, text)):
        return False  # both have their zeros, and these differ
    blur = 1e-7 if float(known) % 1 else 0  # of a float32
    return isclose(float(known), float(text), rel_tol=blur)
