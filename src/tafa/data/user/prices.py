"""A user's price list."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from tafa.core import TafaError
from tafa.core.errors import naming
from tafa.core.text import quoted, some
from tafa.data.user.cells import Cells
from tafa.data.user.columns import ColumnReader
from tafa.data.user.files import read_cells
from tafa.data.user.options import DEFAULTS, ReadOptions
from tafa.data.user.remarks import Remark, fault
from tafa.runtime.values.text import EMPTY_AMONG_NUMBERS, loosely

REQUIRED = ("feature", "price")
COLUMNS = (*REQUIRED, "panel", "panel_fee")
OPTIONAL = ("requires", "question")
OTHER_NAMES = {"name": "feature", "test": "feature", "cost": "price", "fee": "panel_fee"}


@dataclass(frozen=True)
class PriceList:
    prices: dict[str, float]
    panels: dict[str, tuple[list[str], float]]  # name -> members, fee
    notes: list[Remark] = field(default_factory=list, compare=False)
    source: str = field(default="prices", compare=False)  # for errors
    requires: dict[str, list[str]] = field(default_factory=dict)
    questions: dict[str, str] = field(default_factory=dict)  # the wording for a form


def read_prices(
    path: str | Path, options: ReadOptions = DEFAULTS, *, hints: ReadOptions = DEFAULTS
) -> PriceList:
    """Read the columns feature and price, and optionally panel, panel_fee, requires and question.

    `hints` are the flags of the table. They settle what this file leaves open.
    """
    options = replace(options, categories=(), numbers=REQUIRED, dates=())
    cells = Cells(is_price_list=True, options=options, expected=COLUMNS, hints=hints)
    with naming(path):
        read_cells(path, cells).check_rows()
        keep_known_columns(cells)
        cells.check_formulas(cells.names)
        reader = ColumnReader(cells)
        prices = price_of_features(reader)
        panels = panels_of(reader) if "panel" in cells.names else {}
        wordings = zip(prices, reader.texts.get("question", ()), strict=False)
        questions = {name: text for name, text in wordings if text not in EMPTY_AMONG_NUMBERS}
        requires = prerequisites_of(reader)
        return PriceList(prices, panels, cells.notes, str(path), requires, questions)


def keep_known_columns(cells: Cells) -> None:
    """Takes 'Panel fee (€)' as panel_fee."""
    keys = ["_".join(re.findall("[a-z]+", re.sub(r"[(\[].*", "", n).lower())) for n in cells.names]
    keys = [{"panelfee": "panel_fee"}.get(key, key) for key in keys]
    keys = [key if OTHER_NAMES.get(key) in keys else OTHER_NAMES.get(key, key) for key in keys]
    needed: tuple[str, ...] = COLUMNS if {"panel", "panel_fee"} & set(keys) else REQUIRED
    needed = (*needed, *(name for name in OPTIONAL if name in keys))
    for name in needed:
        if keys.count(name) != 1:
            found = some([quoted(name) for name in cells.names])
            raise TafaError(f"needs one column named '{name}'; it has {found}")
    if ignored := [n for n, key in zip(cells.names, keys, strict=True) if key not in needed]:
        cells.note("ignored", columns=ignored)
    cells.names, cells.columns = list(needed), [cells.columns[keys.index(n)] for n in needed]


def amounts(reader: ColumnReader, name: str) -> list[float | None]:
    cells, texts = reader.cells, reader.texts[name]
    values = reader.as_numbers(name, list(dict.fromkeys(texts))).values
    for line, text in zip(cells.lines, texts, strict=True):
        if text not in values and text not in EMPTY_AMONG_NUMBERS:
            raise cells.error(line, fault("amount", column=name, text=text))
        if values.get(text, 0) < 0:
            raise cells.error(line, f"the {name} {quoted(text)} is negative")
    return [values.get(text) for text in texts]


def price_of_features(reader: ColumnReader) -> dict[str, float]:
    cells, features = reader.cells, reader.texts["feature"]
    prices: dict[str, float] = {}
    for line, feature, price in zip(cells.lines, features, amounts(reader, "price"), strict=True):
        if not feature:
            raise cells.error(line, "the feature has no name")
        if feature in prices:
            first = cells.lines[features.index(feature)]
            raise cells.error(line, f"'{feature}' already has a price, on {cells.place} {first}")
        if price is None:
            raise cells.error(line, f"'{feature}' has no price; write 0 if it is free")
        prices[feature] = price
    return prices


def prerequisites_of(reader: ColumnReader) -> dict[str, list[str]]:
    """A cell names one feature, or several with semicolons or commas between them."""
    names = reader.texts["feature"]
    return {
        name: [text] if text in names else [x.strip() for x in re.split("[;,]", text) if x.strip()]
        for name, text in zip(names, reader.texts.get("requires", ()), strict=False)
        if text in names or not (text in EMPTY_AMONG_NUMBERS or text.lower() == "none")
    }


def panels_of(reader: ColumnReader) -> dict[str, tuple[list[str], float]]:
    cells, texts = reader.cells, reader.texts
    members, fees, spellings = dict[str, list[str]](), dict[str, float](), dict[str, str]()
    rows = cells.lines, texts["feature"], texts["panel"], amounts(reader, "panel_fee")
    for line, feature, written, fee in zip(*rows, strict=True):
        if written in EMPTY_AMONG_NUMBERS or written.lower() == "none":
            if fee:
                raise cells.error(line, f"'{feature}' has a panel_fee but no panel")
            continue
        panel = spellings.setdefault(loosely(written), written)
        members.setdefault(panel, []).append(feature)
        if fee is not None and fees.setdefault(panel, fee) != fee:
            raise cells.error(line, f"panel '{panel}' has two fees, {fees[panel]:g} and {fee:g}")
    for panel in members:
        if panel not in fees:
            line = cells.lines[texts["panel"].index(panel)]
            raise cells.error(line, f"panel '{panel}' has no panel_fee; write 0 if it has none")
    return {panel: (features, fees[panel]) for panel, features in members.items()}
