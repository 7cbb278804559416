"""Matching what a user names, such as prices and columns, to the features."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

import numpy as np

from tafa.core import Array, Prices, TafaError
from tafa.core.errors import naming, unknown
from tafa.core.prices import NO_PANEL
from tafa.core.text import some
from tafa.data.user import PriceList, read_prices
from tafa.runtime.values.names import amount, find, number_of

Panels = Mapping[str, tuple[Sequence[str], float]]  # name -> members, fee


def positions(given: Iterable[Any], names: Sequence[str], what: str) -> list[int]:
    """Where each of `names` stands in `given`, which must hold each once and nothing else."""
    given, places = list(given), dict[int, int]()
    absent = [name for name in names if find(name, [str(each) for each in given]) is None]
    for place, name in enumerate(given):
        try:
            feature = number_of(name, names)
        except TafaError:
            raise TafaError(f"{what}: {unknown('feature', name, absent or names)}") from None
        if places.setdefault(feature, place) != place:
            raise TafaError(f"{what}: '{names[feature]}' is given twice")
    if lacking := [f"'{name}'" for j, name in enumerate(names) if j not in places]:
        raise TafaError(f"{what}: nothing is given for {some(lacking)}")
    return [places[feature] for feature in range(len(names))]


def match_prices(
    names: Sequence[str],
    prices: Any,
    panels: Panels | None,
    cap: float | None,
    ignored: Sequence[str] = (),
    requires: Any = None,
) -> Prices:
    """`prices` is a mapping, a list in the order of `names`, a price file, or None for 1 each.

    Entries for `ignored` columns are passed over.
    """
    what, prices, panels, listed = _opened(prices, panels)

    def counts(name: Any) -> bool:
        return name in names or find(str(name), ignored) is None

    if prices is None:
        amounts = [1.0] * len(names)
    elif hasattr(prices, "items"):
        kept = [(name, price) for name, price in prices.items() if counts(name)]
        amounts = [kept[place][1] for place in positions((name for name, _ in kept), names, what)]
    elif np.shape(prices) == (len(names),):
        amounts = list(prices)
    else:
        raise TafaError(f"prices must name the features, or list one for each of the {len(names)}")
    amounts = [amount(f"the price of '{n}'", a) for n, a in zip(names, amounts, strict=True)]
    fees = _fees(names, panels or {}, counts)
    cap = None if cap is None else amount("max_cost", cap)
    if not hasattr(requires := {} if requires is None else requires, "items"):
        raise TafaError("requires must map each test to the list of those that it must wait for")
    with naming("requires"):
        waits = _prerequisites(
            names, {x: y for x, y in (listed | dict(requires)).items() if counts(x)}
        )
    checked = Prices.of(amounts, dict(fees.values()), cap)
    return replace(checked, titles=list(map(str, fees)) or None, requires=waits)


def _prerequisites(names: Sequence[str], requires: Mapping[Any, Any]) -> Array | None:
    waits = np.zeros((len(names), len(names)), bool)
    for name, others in requires.items():
        for other in others if np.iterable(others) and not isinstance(others, str) else [others]:
            waits[number_of(name, names), number_of(other, names)] = True
    try:
        TopologicalSorter(
            {j: np.flatnonzero(row).tolist() for j, row in enumerate(waits)}
        ).prepare()
    except CycleError as error:
        circle = " requires ".join(f"'{names[j]}'" for j in reversed(error.args[1]))
        raise TafaError(f"{circle}, which is a circle") from None
    return waits if waits.any() else None


def _opened(prices: Any, panels: Panels | None) -> tuple[str, Any, Panels | None, dict[str, Any]]:
    """Return what errors should call the prices, and the prices, panels and prerequisites."""
    if isinstance(prices, str | Path):
        prices = read_prices(prices)
    if isinstance(prices, PriceList):
        return prices.source, prices.prices, {**prices.panels, **(panels or {})}, prices.requires
    return "prices", prices, panels, {}


def questions_of(names: Sequence[str], prices: Any) -> dict[str, str]:
    """Return the wording that a price file gives for features. Other prices give none."""
    listed = read_prices(prices) if isinstance(prices, str | Path) else prices
    questions = listed.questions if isinstance(listed, PriceList) else {}
    return {found: text for name, text in questions.items() if (found := find(name, names))}


def price_parameters(names: Sequence[str], prices: Prices) -> dict[str, Any]:
    """The arguments of an estimator that give these prices."""
    titles = prices.titles or [f"panel{number}" for number in range(len(prices.fee))]
    panels = {
        title: ([names[j] for j in np.flatnonzero(members).tolist()], float(fee))
        for title, members, fee in zip(titles, prices.members.T, prices.fee, strict=True)
    }
    waits = {
        name: [names[j] for j in np.flatnonzero(row).tolist()]
        for name, row in zip(
            names, () if prices.requires is None else prices.requires, strict=False
        )
        if row.any()
    }
    return {
        "requires": waits or None,
        "prices": dict(zip(names, prices.price.tolist(), strict=True)),
        "panels": panels or None,
        "max_cost": prices.cap if np.isfinite(prices.cap) else None,
    }


def changed_prices(
    names: Sequence[str], old: Prices, prices: Any, panels: Panels | None, ignored: Sequence[str]
) -> Prices:
    """As `match_prices`, but what is not named stays as it was."""
    before, (place, prices, panels, waits) = price_parameters(names, old), _opened(prices, panels)
    if prices is None or hasattr(prices, "items"):
        given = {} if prices is None else dict(prices.items())
        counted = [name for name in given if name in names or not find(str(name), ignored)]
        with naming(place):
            prices = before["prices"] | {names[number_of(x, names)]: given[x] for x in counted}
    new = match_prices(names, prices, panels, None, ignored)
    taken = {names[feature] for feature in np.flatnonzero(new.panel != NO_PANEL).tolist()}
    kept = {
        title: ([name for name in members if name not in taken], fee)
        for title, (members, fee) in (before["panels"] or {}).items()
    }
    panels, requires = kept | dict(panels or {}), (before["requires"] or {}) | waits
    changed = match_prices(names, prices, panels, before["max_cost"], ignored, requires)
    if price_parameters(names, changed)["requires"] != before["requires"]:
        raise TafaError(f"{place}: what a test requires can be changed only by a new fit")
    return changed


def _fees(names: Sequence[str], panels: Panels, counts: Any) -> dict[str, Any]:
    """Return each panel's members by number, and its fee."""
    fees, homes = {}, dict[int, str]()
    for title, panel in panels.items():
        if not (isinstance(panel, list | tuple) and len(panel) == 2 and np.ndim(panel[0]) == 1):
            raise TafaError(f"panel '{title}' must be a pair: a list of features, and a fee")
        members = {number_of(name, names, "panel member") for name in panel[0] if counts(name)}
        for member in members:
            if homes.setdefault(member, title) != title:
                raise TafaError(f"'{names[member]}' is in panels '{homes[member]}' and '{title}'")
        if members:
            fees[title] = tuple(sorted(members)), amount(f"the fee of panel '{title}'", panel[1])
    return fees
