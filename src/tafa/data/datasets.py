"""From a dataset's settings to its rows and prices."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from tafa.core import Dataset, Prices, TafaError
from tafa.core.contracts import random_stream
from tafa.core.errors import unknown
from tafa.data import cube, readers
from tafa.data.own import load_own
from tafa.data.table import Table, split, to_dataset


@dataclass(frozen=True)
class DataSettings:
    """The `data` block of a dataset in `config.yaml`, as docs/configuration.md explains it."""

    source: str
    split: tuple[float, ...] = (0.7, 0.1, 0.2)
    split_by_group: bool = False
    rows: int = 20_000
    reverse_keyed: bool = False
    first_feature: int | None = None
    prices: Any = field(default_factory=dict)
    panels: dict[str, dict[str, Any]] = field(default_factory=dict)
    max_cost: float | None = None
    # For the source `table`.
    path: str = ""
    target: str = ""
    drop: tuple[str, ...] = ()
    task: str | None = None
    read: dict[str, Any] = field(default_factory=dict)


def load_dataset(settings: DataSettings, folder: Path, seed: int) -> Dataset:
    """`folder` holds the publishers' files, laid out like the mirror."""
    if settings.source == "table":
        panels = {title: (each["features"], each["fee"]) for title, each in settings.panels.items()}
        return load_own(settings, panels, random_stream(seed, "split"))
    table = _read(settings, folder, random_stream(seed, "generate"))
    parts = split(table, settings.split, settings.split_by_group, random_stream(seed, "split"))
    return to_dataset(table, parts, _prices(settings, table.names), settings.first_feature)


def _read(settings: DataSettings, folder: Path, rng: np.random.Generator) -> Table:
    match settings.source:
        case "cube":
            return cube.generate(settings.rows, rng)
        case "big5":
            return readers.big5(folder, settings.reverse_keyed)
        case "gas":
            return readers.gas(folder)
        case "gas-extract":
            return readers.gas_extract(folder)
        case "grid":
            return readers.grid(folder)
        case "mnist":
            return readers.mnist(folder)
    raise TafaError(f"there is no reader for the source '{settings.source}'")


def _prices(settings: DataSettings, names: list[str]) -> Prices:
    def number(name: str, key: str) -> int:
        if name not in names:
            raise TafaError(f"{key}: {unknown('feature', name, names)}")
        return names.index(name)

    price = np.ones(len(names))
    for name, amount in settings.prices.items():
        price[number(name, "prices")] = amount
    panels = {
        tuple(number(name, f"panels.{title}") for name in panel["features"]): panel["fee"]
        for title, panel in settings.panels.items()
    }
    return Prices.of(price, panels, settings.max_cost)
