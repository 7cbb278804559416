"""Finds the feature that a user names, and checks the amounts that a user gives."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tafa.core.errors import TafaError, unknown
from tafa.runtime.values.text import tidy


def find(name: str, among: Sequence[str]) -> str | None:
    """Return the name itself, or else the only one that differs by case or spacing alone."""
    if name in among:
        return name
    alike = [other for other in among if tidy(other).casefold() == tidy(name).casefold()]
    return alike[0] if len(alike) == 1 else None


def number_of(name: Any, names: Sequence[str], what: str = "feature") -> int:
    """Find it by name, where letter case need not match, or by position."""
    if (found := find(str(name), names)) is not None:
        return names.index(found)
    if isinstance(name, int | np.integer) and not isinstance(name, bool) and 0 <= name < len(names):
        return int(name)
    cause = unknown(what, name, names)
    raise TafaError(cause, "unknown_name", feature=str(name), cause=cause)


def amount(what: str, value: Any) -> float:
    try:
        if math.isfinite(number := float(value)) and number >= 0:
            return number
    except (TypeError, ValueError):
        pass
    raise TafaError(f"{what} is {value!r}; it must be a number, 0 or more")
