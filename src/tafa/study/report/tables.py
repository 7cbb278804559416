"""Tables of plain text, and the way numbers are written in them."""

from html import escape
from typing import NamedTuple


class Table(NamedTuple):
    head: list[str]
    rows: list[list[str]]

    def html(self) -> str:
        rows = [_row("th", self.head), *(_row("td", row) for row in self.filled_rows)]
        return '<div class="wide"><table>\n' + "\n".join(rows) + "\n</table></div>"

    @property
    def filled_rows(self) -> list[list[str]]:
        """Those with more than a label."""
        return [row for row in self.rows if any(row[1:])]


def _row(tag: str, cells: list[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"


def fixed(value: float, digits: int = 3) -> str:
    return f"{value:z.{digits}f}".replace("-", "−")


def rounded(value: float) -> str:
    """To two figures, without an exponent."""
    return f"{float(f'{value:.2g}'):,f}".rstrip("0").rstrip(".")


def gap(estimate: tuple[float, float] | None) -> str:
    """A difference and its margin."""
    return "{:+z.3f} ± {:.3f}".format(*estimate).replace("-", "−") if estimate else ""


def duration(seconds: float) -> str:
    for unit, size, limit in (("s", 1, 100), ("min", 60, 100), ("h", 3600, 48)):
        if seconds < size * limit:
            return f"{rounded(seconds / size)} {unit}"
    return f"{rounded(seconds / 86400)} days"
