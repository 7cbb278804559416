"""Numbers as people write them: 1,234.5 or 1.234,5 or (€12) or 71 kg."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice

from tafa.runtime.values.text import markers

CURRENCY = r"[A-Z]{0,3}[$¢£¥\u20a0-\u20bf]|USD|EUR|GBP|CAD|AUD|CHF|JPY|CNY|INR|Rs\.?|kr\.?"
UNIT = r"%|(?!st$|nd$|rd$|th$)°?[^\W\d_]{1,10}(?:/[^\W\d_]{1,5})?"
EXPONENT = r"(?:[eE][-+]?\d+)?"
FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
TO_ASCII = FULL_WIDTH | {ord("−"): ord("-"), ord("–"): ord("-"), 0x2019: ord("'")}
BOUND = re.compile("^(?:[<>]=?|[≤≥]) ?")
SAMPLE = 1000
FEW_VOTES, ENOUGH_VOTES = 3, 25
UNCLEAR = "?"


def amount_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:(?:,\d\d)+(?=,))?(?:[{thousands} ']\d{{3}})+"
    return re.compile(
        rf"(?P<bracket>\()?(?P<sign>[-+])?(?:(?P<before>{CURRENCY}) ?(?P<inner>-)?)?"
        rf"(?P<whole>{grouped}|\d+|(?=[{decimal}]\d))"
        rf"(?:[{decimal}](?P<fraction>\d+)|[{decimal}]-)?(?P<exponent>{EXPONENT})(?P<trailing>-)?"
        rf"(?: ?(?P<after>{CURRENCY}|{UNIT}))?(?(bracket)\))"
    )


AMOUNT = {".": amount_pattern(".", ","), ",": amount_pattern(",", ".")}
PLAIN = {
    ".": re.compile(rf"-?\d+\.?\d*{EXPONENT}"),
    ",": re.compile(rf"-?\d+(?:,\d+)?{EXPONENT}"),
}


def parse_amount(text: str, decimal: str) -> tuple[float, str] | None:
    """The number, and its currency or unit."""
    if PLAIN[decimal].fullmatch(text):
        value, unit = float(text.replace(",", ".")), ""
    elif parts := AMOUNT[decimal].fullmatch(text.translate(TO_ASCII)):
        whole = re.sub(r"\D", "", parts["whole"])
        value = float(f"{whole}.{parts['fraction'] or 0}{parts['exponent']}")
        if parts["bracket"] or "-" in parts.group("sign", "inner", "trailing"):
            value = -value
        unit = (parts["before"] or "") + (parts["after"] or "")
    else:
        return None
    return (value / 100 if unit == "%" else value, unit) if math.isfinite(value) else None


def parse_numbers(texts: Iterable[str], decimal: str) -> tuple[dict[str, float], str]:
    """The texts that are numbers in the commonest unit, and that unit."""
    amounts = {text: amount for text in texts if (amount := parse_amount(text, decimal))}
    units = Counter(unit for _, unit in amounts.values())
    if any(is_currency(unit) for unit in units):
        del units[""]  # A currency sign is often left off; the k of 10k cannot be.
    common = max(units, key=units.__getitem__, default="")
    allowed = {common, ""} if is_currency(common) else {common}
    return {text: x for text, (x, unit) in amounts.items() if unit in allowed or x == 0}, common


def marked_empty(name: str, missing: Iterable[str]) -> set[float]:
    """Markers that are numbers count by their value, so that -200 also covers -200,0."""
    return set(parse_numbers(markers(name, missing), ".")[0].values())


def without_bound(text: str) -> str:
    """A laboratory writes <0.5 for what it cannot measure."""
    return BOUND.sub("", text, count=1)


def is_currency(unit: str) -> bool:
    return re.fullmatch(CURRENCY, unit) is not None


def readings(text: str) -> dict[str, float]:
    """The value under each decimal mark that fits."""
    return {mark: amount[0] for mark in ".," if (amount := parse_amount(text, mark))}


def is_ambiguous(text: str) -> bool:
    return len(set(readings(text).values())) > 1


def evident_decimal(texts: Iterable[str]) -> str | None:
    """The decimal mark of a column, if some cell can be read in one way only."""
    votes = _votes(texts)
    return max(votes, key=votes.__getitem__, default=None)


def decimal_among(texts: Iterable[str], remembered: str | None) -> str | None:
    """Several cells that agree overrule the mark that a model remembers. Fewer make it UNCLEAR."""
    votes = _votes(texts)
    if votes.keys() <= {remembered}:
        return remembered
    is_clear = len(votes) == 1 and (not remembered or votes.total() >= FEW_VOTES)
    return next(iter(votes)) if is_clear else UNCLEAR


def _votes(texts: Iterable[str]) -> Counter[str]:
    marked = islice((text for text in texts if "." in text or "," in text), SAMPLE)
    evident = (next(iter(found)) for text in marked if len(found := readings(text)) == 1)
    return Counter(islice(evident, ENOUGH_VOTES))
