"""What a user can say about a file when its contents do not settle the matter."""

from dataclasses import dataclass, field
from typing import Any

from tafa.core import TafaError

CHOICES = {"decimal": (".", ","), "header": ("auto", "yes", "no"), "date_order": ("dmy", "mdy")}


def flag(text: str, default: Any = None) -> Any:
    return field(default=default, metadata={"help": text})


@dataclass(frozen=True)
class ReadOptions:
    """Each field is the command-line flag of the same name."""

    sep: str | None = flag("what separates the cells: one character, 'tab' or 'space'")
    decimal: str | None = flag("the decimal mark: '.' or ','")
    encoding: str | None = flag("the text encoding, such as cp1251 or shift_jis")
    sheet: str | None = flag("the workbook's sheet, by name or by number from 1")
    header: str | None = flag("whether a row names the columns: auto, yes or no", "auto")
    skip_rows: int | None = flag("how many lines lie above the table")
    skip_bad_rows: bool = flag("leave out malformed rows instead of stopping", False)
    date_order: str | None = flag("how to read 01/02/2024: dmy or mdy")
    categories: tuple[str, ...] = flag("columns to read as text even if they look like numbers", ())
    numbers: tuple[str, ...] = flag("columns that must be numbers", ())
    dates: tuple[str, ...] = flag("columns that must be dates, even as 20240131 or 45322", ())
    missing: tuple[str, ...] = flag("further markers of an empty value, such as -999", ())

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if (value := getattr(self, name)) not in (None, *choices):
                allowed = " or ".join(map(repr, choices))
                raise TafaError(f"--{name.replace('_', '-')} must be {allowed}, not {value!r}")
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise TafaError(f"--sep must be one character, 'tab' or 'space', not {self.sep!r}")
        if (self.skip_rows or 0) < 0:
            raise TafaError(f"--skip-rows must be 0 or more, not {self.skip_rows}")
        for name in set(self.categories) & {*self.numbers, *self.dates}:
            raise TafaError(f"'{name}' cannot be in --categories and in --numbers or --dates")

    @property
    def separator(self) -> str | None:
        return {"tab": "\t", "\\t": "\t", "space": " "}.get(self.sep or "", self.sep)


DEFAULTS = ReadOptions()
