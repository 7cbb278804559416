"""Figures and tables as plain text."""

from collections.abc import Sequence

import numpy as np


def aligned(rows: Sequence[Sequence[str]], left: int = 1) -> str:
    """The first `left` columns are flush left, and the others flush right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = (enumerate(zip(row, widths, strict=True)) for row in rows)
    return "\n".join(
        "  ".join(c.ljust(w) if i < left else c.rjust(w) for i, (c, w) in cells).rstrip()
        for cells in lines
    )


def money(amount: float) -> str:
    return f"{amount:,.2f}" if amount >= 0.1 or amount == 0 else f"{amount:.2g}"


def percent(share: float) -> str:
    if 0.0095 <= share <= 0.9905 or share in (0, 1):
        return f"{share:.0%}"
    return "<0.1%" if share < 0.001 else ">99.9%" if share > 0.999 else f"{share:.1%}"


def plain_number(value: float, digits: int = 10) -> str:
    """With no exponent, and no digits from rounding."""
    return np.format_float_positional(value, digits, fractional=False, trim="-")


def rounded(value: float, spread: float) -> str:
    """To the second digit of `spread`."""
    return plain_number(round(value, 1 - int(np.floor(np.log10(spread or 1)))))


def some(items: Sequence[object], shown: int = 5) -> str:
    more = f" and {len(items) - shown:,} more" if len(items) > shown else ""
    return ", ".join(map(str, items[:shown])) + more


def quoted(text: str) -> str:
    return f"'{text}'" if len(text) <= 60 else f"'{text[:57]}...'"
