"""How a column wrote its values. A model keeps this, and reads later values in the same way."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from tafa.core import TafaError, storable
from tafa.core.text import quoted
from tafa.runtime.values.dates import DAY, EPOCH, HOUR

UNITS = {"date": DAY, "time": HOUR, "duration": DAY}  # in seconds


@storable("spelling")
@dataclass(frozen=True)
class Spelling:
    # "number", "category", "date" (days since 1970), "time" (hours) or "duration" (days).
    # A model that did not keep its spellings has "any".
    kind: str = "number"
    unit: str = ""
    decimal: str | None = None
    date_order: str | None = None
    order: Sequence[str] = ()  # the levels of a category that was declared to be ordered


def number_in(given: Any) -> tuple[str, float]:
    """Return the kind of a value that is neither text nor empty, and its number."""
    if isinstance(given, np.datetime64):
        return "date", number_in(given - np.datetime64(0, "s"))[1]
    if isinstance(given, datetime):
        return "date", given.replace(tzinfo=given.tzinfo or UTC).timestamp() / DAY
    if isinstance(given, date):
        return "date", float((given - EPOCH.date()).days)
    if isinstance(given, np.timedelta64):
        return "duration", float(given / np.timedelta64(1, "s")) / DAY
    if isinstance(given, timedelta):
        return "duration", given.total_seconds() / DAY
    if isinstance(given, time):
        zone = (given.utcoffset() or timedelta()).total_seconds()
        return "time", (given.hour * HOUR + given.minute * 60 + given.second - zone) / HOUR
    if isinstance(given, Real | np.bool_ | Decimal):
        is_huge = isinstance(given, int) and given.bit_length() > 1023  # `float` would fail
        return "number", np.inf if is_huge else float(given)
    raise TafaError(f"{quoted(repr(given))} is not a number, a date or text", "wrong_kind")
