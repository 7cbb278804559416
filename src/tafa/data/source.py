"""What a dataset's plug-in provides, and the settings that every dataset has."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from tafa.core import Dataset, Prices, TafaError, setting
from tafa.core.errors import unknown
from tafa.core.sampling import random_stream
from tafa.core.settings import Settings
from tafa.data.table import Table, split, to_dataset

UCI = "https://archive.ics.uci.edu/static/public"


@dataclass(frozen=True)
class RemoteFile:
    path: str  # in a mirror, and in the folder that the source reads from
    urls: tuple[str, ...]
    members: tuple[str, ...] = ()  # the way to it through archives, outermost first
    sha256: str | None = None  # a copy with other line ends or packing passes too
    lines: int | None = None  # stands in where no checksum is published
    copies: tuple[str, ...] = ()  # the checksums of other files that give the same table
    installed: str | None = None  # where a package of the system puts it


@dataclass(frozen=True)
class DataSettings(Settings):
    """The `data` block of a dataset in `config.yaml`, as docs/configuration.md explains it."""

    source: str
    split: tuple[float, ...] = setting((0.7, 0.1, 0.2), exclusiveMinimum=0, minItems=3, maxItems=3)
    split_by_group: bool = False
    rows: int = 20_000
    reverse_keyed: bool = False
    first_feature: int | None = setting(None, minimum=0)
    prices: Any = field(default_factory=dict)
    panels: dict[str, dict[str, Any]] = field(default_factory=dict)
    max_cost: float | None = setting(None, minimum=0)
    path: str | Path = ""
    target: str = ""
    drop: tuple[str, ...] = ()
    task: str | None = None
    read: dict[str, Any] = field(default_factory=dict)
    module: str | None = None  # the import path of a source from outside this package
    # The source's own settings. Those of cube, big5 and table can also be given by name, above.
    options: dict[str, Any] = field(default_factory=dict)


class Source(Settings):
    """A dataset's plug-in. Subclass it as a frozen dataclass, whose fields are its own settings."""

    files: ClassVar[tuple[RemoteFile, ...]] = ()  # the study fetches them before it calls `table`
    # A smaller source that runs in this one's place if the mirror has only its files.
    stand_in: ClassVar[str | None] = None
    # In the form of the config's `prices` and `panels`, which override them.
    real_prices: ClassVar[dict[str, float]] = {}
    real_panels: ClassVar[dict[str, dict[str, Any]]] = {}

    def table(self, folder: Path, rng: np.random.Generator) -> Table:
        """Read the rows from `files`, which lie under `folder`, or generate them."""
        raise NotImplementedError

    def load(self, settings: DataSettings, folder: Path, seed: int) -> Dataset:
        table = self.table(folder, random_stream(seed, "generate"))
        parts = split(table, settings.split, settings.split_by_group, random_stream(seed, "split"))
        return to_dataset(table, parts, self.priced(settings, table.names), settings.first_feature)

    def priced(self, settings: DataSettings, names: list[str]) -> Prices:
        prices, panels = self.real_prices | settings.prices, self.real_panels | settings.panels
        return _prices(replace(settings, prices=prices, panels=panels), names)

    def check(self, settings: DataSettings) -> None:
        """Refuse settings that do not suit this source, before any job starts."""
        if isinstance(settings.prices, str):
            raise TafaError("a price file applies only to the source table")

    def local_files(self, settings: DataSettings) -> list[Path]:
        """Files of the user's own that it reads. A change to one reruns the dataset."""
        return []

    def mean_price(self, settings: DataSettings) -> float | None:
        """If it is known, the config may leave out the dataset's λ."""
        return None

    @property
    def shape(self) -> tuple[int, int] | None:
        """Its rows and features, by which a benchmark sizes its work before any file is fetched."""
        return None

    @property
    def is_regression(self) -> bool:
        """Lets the study skip the methods that cannot predict a number."""
        return False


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
