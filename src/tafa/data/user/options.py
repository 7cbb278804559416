"""What a user can say about a file when its contents do not settle the matter."""

from dataclasses import dataclass, field
from typing import Any

from tafa.core import TafaError
from tafa.data.user.remarks import fault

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
    missing: tuple[str, ...] = flag(
        "markers of an empty value, such as -999, or smoker=9 for one column", ()
    )

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if (value := getattr(self, name)) not in (None, *choices):
                allowed = " or ".join(map(repr, choices))
                raise fault("option", flag=name.replace("_", "-"), allowed=allowed, value=value)
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            allowed = "one character, 'tab' or 'space'"
            raise fault("option", flag="sep", allowed=allowed, value=self.sep)
        if (self.skip_rows or 0) < 0:
            raise fault("option", flag="skip-rows", allowed="0 or more", value=self.skip_rows)
        for name in set(self.categories) & {*self.numbers, *self.dates}:
            raise TafaError(f"'{name}' cannot be in --categories and in --numbers or --dates")

    @property
    def separator(self) -> str | None:
        return {"tab": "\t", "\\t": "\t", "space": " "}.get(self.sep or "", self.sep)


DEFAULTS = ReadOptions()
