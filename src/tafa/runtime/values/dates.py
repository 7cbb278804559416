"""Dates as days since 1970-01-01, and times of day as hours."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache

EPOCH = datetime(1970, 1, 1)
HOUR, DAY = 3600, 86400  # in seconds
SPREADSHEET_EPOCH = 25569  # the serial number of EPOCH
MOMENT = re.compile(
    r"(?P<day>\d{1,4}(?P<mark>[-/.]) ?\d\d?(?P=mark) ?\d{1,4}|\d{4}-\d\d"
    r"|\d\d?\.?[- /]?[a-z]{3,9}\.?[- /]?\d{2,4}|[a-z]{3,9}\.? \d\d?,? \d{4})"
    r"(?:(?:T|,? )(?P<clock>.+))?",
    re.IGNORECASE,
)
CLOCK = re.compile(
    r"([01]?\d|2[0-4])(?::|\.(?=\d\d\.))([0-5]\d)(?:[:.]([0-5]\d(?:\.\d+)?))?"
    r" ?([ap]m)? ?(?:Z|UTC|([-+])(\d\d):?(\d\d)?)?",
    re.IGNORECASE,
)
DURATION = re.compile(r"(-?)(?:(\d+) days?,? \+?)?(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")
MOST_DAYS = 100_000  # from 1970, for a date
UNAMBIGUOUS = ("%Y %m %d", "%Y %m", "%d %b %Y", "%d %B %Y", "%d %b %y", "%b %d %Y", "%B %d %Y")
ORDERS = {"dmy": ("%d %m %Y", "%d %m %y"), "mdy": ("%m %d %Y", "%m %d %y")}


def parse_date(text: str, order: str | None = None) -> float | None:
    """Without an `order`, only the forms that need none are read."""
    moment = MOMENT.fullmatch(text)
    if moment is None:
        return None
    day = parse_day(moment["day"], order or ("dmy" if moment["mark"] == "." else None))
    seconds = parse_clock(moment["clock"]) if moment["clock"] else 0
    return None if day is None or seconds is None else (day * DAY + seconds) / DAY


@lru_cache(maxsize=2**16)
def parse_day(text: str, order: str | None) -> int | None:
    words = " ".join(re.findall(r"\d+|[A-Za-z]+", text))
    for form in (*UNAMBIGUOUS, *ORDERS.get(order or "", ())):
        with suppress(ValueError):
            return (datetime.strptime(words, form) - EPOCH).days
    return None


def parse_clock(text: str) -> float | None:
    """Return a time of day in seconds. Sums of those are exact, so each form gives one float."""
    clock = CLOCK.fullmatch(text)
    if clock is None:
        return None
    hour, minute, second, half, sign, zone_hour, zone_minute = clock.groups("0")
    hours = int(hour) if half == "0" else int(hour) % 12 + 12 * (half.lower() == "pm")
    zone = (int(zone_hour) * HOUR + int(zone_minute) * 60) * (-1 if sign == "-" else 1)
    return hours * HOUR + int(minute) * 60 + float(second) - zone


def parse_seconds(text: str) -> float | None:
    """Read a time of day, or a duration such as 26:30."""
    if (duration := DURATION.fullmatch(text)) is None:
        return parse_clock(text)
    sign, days, hours, minutes, seconds = duration.groups("0")
    clock = int(hours) * HOUR + int(minutes) * 60 + float(seconds)
    # Python writes an hour less than nothing as '-1 day, 23:00:00'.
    return int(sign + days) * DAY + (-clock if sign and days == "0" else clock)


def show_seconds(seconds: float) -> str:
    """Write hours and minutes, and then as much more as it takes to read back the same time."""
    minutes, rest = divmod(round(min(abs(seconds), MOST_DAYS * DAY) * 1e6), 60_000_000)
    tail = f":{rest / 1e6:09.6f}".rstrip("0").rstrip(".") if rest else ""
    return f"{'-' * (seconds < 0)}{minutes // 60}:{minutes % 60:02}{tail}"


def show_date(days: float) -> str:
    day, seconds = divmod(round(min(max(days, -700_000), 2_900_000) * DAY, 5), DAY)
    clock = f" {'0' * (seconds < 10 * HOUR)}{show_seconds(seconds)}" if seconds else ""
    return f"{(EPOCH + timedelta(day)).date()}{clock}"


def evident_order(texts: Collection[str]) -> str | None:
    """The order of day and month, if one of the two reads more of the texts."""
    dmy, mdy = (len(parse_dates(texts, order)) for order in ORDERS)
    return None if dmy == mdy else "dmy" if dmy > mdy else "mdy"


def parse_dates(texts: Iterable[str], order: str | None) -> dict[str, float]:
    return {text: day for text in texts if (day := parse_date(text, order)) is not None}


def parse_day_number(text: str) -> float | None:
    """20240131, or a spreadsheet's serial number."""
    if re.fullmatch(r"\d{8}", text):
        return parse_day(f"{text[:4]} {text[4:6]} {text[6:]}", None)
    if re.fullmatch(r"\d{5}([.,]\d+)?", text):
        return float(text.replace(",", ".")) - SPREADSHEET_EPOCH
    return None
