"""Tables of plain text, and the way numbers are written in them."""

from typing import NamedTuple

# Cells hold numbers and names, and the only special character that a name may have is _.
TO_LATEX = str.maketrans({"_": r"\_", "µ": r"$\mu$", "−": "$-$", "±": r"$\pm$"})


class Table(NamedTuple):
    head: list[str]
    rows: list[list[str]]

    @property
    def filled_rows(self) -> list[list[str]]:
        """Those with more than a label."""
        return [row for row in self.rows if any(row[1:])]

    def latex(self) -> str:
        """A `tabular` with the rules of the booktabs package."""
        head, *rows = (" & ".join(x).translate(TO_LATEX) + r" \\" for x in [self.head, *self.rows])
        start = rf"\begin{{tabular}}{{l{'r' * (len(self.head) - 1)}}}"
        lines = [start, r"\toprule", head, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}"]
        return "\n".join(lines) + "\n"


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
