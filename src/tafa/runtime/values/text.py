"""Which differences between two texts count, and which texts mean an empty value."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from typing import Any

# Matched by case, because Na is sodium.
EMPTY = frozenset(
    {"", "?", "NA", "N/A", "n/a", "NaN", "nan", "NaT", "NULL", "null", "<NA>", "\\N"}
    | {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}
)
# Among words these can be answers of their own.
EMPTY_AMONG_NUMBERS = EMPTY | {"-", "--", "–", "—", ".", "None", "na", "n.a.", "N.A.", "Null"}
INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f\u200b\u200e\u200f\ufeff]")
WHOLE_WITH_POINT = re.compile(r"(-?\d+)\.0+")
TRUTH = {"true": "True", "false": "False"}


def tidy(text: str) -> str:
    """Remove the differences that nobody can see: spacing, control codes, split accents."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", INVISIBLE.sub("", text))
    return " ".join(text.split())


def markers(name: str, missing: Iterable[str]) -> set[str]:
    """Return the markers of an empty value in a column. 'smoker=99' gives 99 to that one alone."""
    parts = {tidy(each): each.rpartition("=") for each in missing}
    own = (text for column, _, text in parts.values() if loosely(tidy(column)) == loosely(name))
    return {*parts, *map(tidy, own)}


def loosely(text: str) -> str:
    """Give one form to the spellings that were probably meant as one: 'Yes', 'yes' and 'yes.'."""
    return unicodedata.normalize("NFKC", text).casefold().rstrip(".")


def level(text: str) -> str:
    """Give one spelling to the values that a spreadsheet rewrites on saving: 3.0 and TRUE."""
    whole = WHOLE_WITH_POINT.fullmatch(text)
    return whole[1] if whole else TRUTH.get(text.lower(), text)


def as_text(value: Any) -> str:
    """Text stays as it is written, and the numbers 3 and 3.0 are both '3'."""
    if isinstance(value, str):
        return tidy(value)
    return "" if is_empty(value) else level(tidy(str(value)))


def is_empty(value: Any) -> bool:
    """The empty objects of NumPy and pandas are known by their text, which spares an import."""
    return str(value) in ("None", "nan", "NaN", "NaT", "<NA>")


def levels_of(texts: Collection[str]) -> dict[str, str]:
    """Give each text its level. Codes such as 250.0 and 250.00 stay apart where both occur."""
    codes = [level(text) for text in texts if WHOLE_WITH_POINT.fullmatch(text)]
    keeps_zeros = len(set(codes)) < len(codes)
    return {text: text if keeps_zeros and text[-1:].isdigit() else level(text) for text in texts}
