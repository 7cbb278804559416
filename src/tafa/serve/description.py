"""What a form or a client needs to know of a model: its questions, prices and answers."""

import re
from itertools import compress
from typing import Any

import numpy as np

from tafa.core.prices import NO_PANEL
from tafa.runtime.model import Model
from tafa.runtime.reasons import FEW_VALUES, USUAL_KNOTS
from tafa.runtime.values import NumberReading
from tafa.runtime.values.spelling import UNITS

CALENDARS = (
    "january february march april may june july august september october november december",
    "monday tuesday wednesday thursday friday saturday sunday",
)


def describe(model: Model) -> dict[str, Any]:
    """Return what `GET /model` gives, and what a module exports as `description`."""
    return {
        "model": model.identity,
        "target": model.columns.target or None,
        "classes": model.target.classes,
        "further_answers": model.target.further,
        "max_rounds": model.max_rounds,
        "max_cost": float(model.prices.cap) if model.prices.cap < np.inf else None,
        "features": [_feature(model, j) for j in range(len(model.features))],
    }


def knots_of(model: Model, feature: int) -> Any:
    """Return the original values and their encodings, for each column of a number."""
    assert model.features.knots is not None
    return model.features.knots[slice(*model.features.starts[feature : feature + 2])]


def _feature(model: Model, feature: int) -> dict[str, Any]:
    names, prices = model.features.names, model.prices
    levels, panel = model.features.levels[feature], int(prices.panel[feature])
    named = [level for level in levels if level is not None]
    described = {
        "name": names[feature],
        "question": model.columns.questions.get(names[feature]),
        "kind": "category",
        "levels": named if feature in model.features.ordered else _arranged(named),
        "takes_other_levels": None in levels,
        **dict.fromkeys(["unit", "usual", "hint", "panel"]),
        "price": float(prices.price[feature]),
        "requires": [],
    }
    if isinstance(reading := model.columns.readings[feature], NumberReading):
        described |= _of_number(reading, knots_of(model, feature)[:, 0])
    if panel != NO_PANEL:
        title = prices.titles[panel] if prices.titles else f"panel{panel}"
        described["panel"] = {"name": title, "fee": float(prices.fee[panel])}
    if prices.requires is not None:
        described["requires"] = list(compress(names, prices.requires[feature]))
    return described


def _arranged(levels: list[str]) -> list[str]:
    """Put months and weekdays in the calendar's order, and otherwise 2 before 10."""
    for names in CALENDARS:
        places = {name[:end]: at for at, name in enumerate(names.split()) for end in (3, None)}
        if all(level.lower() in places for level in levels):
            return sorted(levels, key=lambda level: places[level.lower()])
    return sorted(levels, key=lambda x: re.sub(r"\d+", lambda n: n[0].zfill(20), x.casefold()))


def _of_number(reading: NumberReading, knots: Any) -> dict[str, Any]:
    kind, values = reading.spelling.kind, np.unique(knots).tolist()
    if not (is_few := len(values) <= FEW_VALUES):
        middle = knots[0, USUAL_KNOTS.start : USUAL_KNOTS.stop]
        ends = middle[[0, -1]] if np.ptp(middle) else knots[0, [0, -1]]
        # Three digits of the range's width are as many as a person takes in.
        values = ends.round(2 - int(np.log10(np.ptp(ends)) // 1)).tolist()
        if kind in UNITS:
            steps = 1 if kind == "date" and np.ptp(ends) > 1 else UNITS[kind] / 60
            values = (np.round(ends * steps) / steps).tolist()
    *first, last = shown = list(map(reading.show, values))
    return {
        "kind": kind if kind in UNITS else "number",
        "unit": reading.spelling.unit or None,
        "usual": [shown[0], last] if kind in UNITS else [values[0], values[-1]],
        "hint": f"{', '.join(first)} {'or' if is_few else 'to'} {last}" if first else last,
    }
