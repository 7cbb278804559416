"""A user's own file as a dataset of the study."""

import logging
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from tafa.core import Dataset, TafaError, setting
from tafa.core.validation import block_of, validated
from tafa.data.datasets.tabular import encoded, stratified_parts
from tafa.data.source import DataSettings, Source
from tafa.data.user import PriceList, ReadOptions, encoding, read_prices
from tafa.data.user.labelled import TASKS, Labelled, read_labelled
from tafa.data.user.names import match_prices
from tafa.data.user.suspects import suspects

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class OwnTable(Source):
    path: str | Path = ""
    target: str = ""
    drop: tuple[str, ...] = ()
    task: str | None = setting(None, enum=TASKS)
    read: dict[str, Any] = field(default_factory=dict)  # the fields of ReadOptions

    def load(self, settings: DataSettings, folder: Path, seed: int) -> Dataset:
        """The encoding is learnt from the training rows alone."""
        cases = self._cases
        frame, y, others = cases.frame, cases.y, [cases.target, *cases.dropped]
        for note in (*cases.notes, *suspects(frame, y, cases.is_regression)):
            log.warning("%s: %s", self.path, note)
        parts = stratified_parts(y, cases.is_regression, settings.split, seed)
        features = encoding.describe(frame.iloc[parts[0]])
        panels = {title: (each["features"], each["fee"]) for title, each in settings.panels.items()}
        prices = match_prices(
            features.names, self._prices(settings) or None, panels, settings.max_cost, others
        )
        return encoded(frame, y, cases.is_regression, parts, features, prices, settings)

    def check(self, settings: DataSettings) -> None:
        for key in {"path", "target"} - self.given:
            raise TafaError(f"a table needs '{key}'")
        if settings.split_by_group:
            raise TafaError("a table's rows have no groups to split by")
        self._options()

    def local_files(self, settings: DataSettings) -> list[Path]:
        paths = self.path, settings.prices
        return [Path(path).expanduser() for path in paths if isinstance(path, str | Path)]

    def mean_price(self, settings: DataSettings) -> float:
        prices, fees = self._prices(settings), [panel["fee"] for panel in settings.panels.values()]
        if isinstance(prices, PriceList):
            fees, prices = fees + [fee for _, fee in prices.panels.values()], prices.prices
        return (sum([*prices.values(), *fees]) / len(prices) if prices else 1) or 1

    @property
    def shape(self) -> tuple[int, int]:
        return self._cases.frame.shape

    @property
    def is_regression(self) -> bool:
        return self._cases.is_regression

    @cached_property
    def _cases(self) -> Labelled:
        path = Path(self.path).expanduser()
        return read_labelled(path, self._options(), self.target, self.drop, self.task)

    def _prices(self, settings: DataSettings) -> Any:
        given = settings.prices
        return read_prices(given, hints=self._options()) if isinstance(given, str | Path) else given

    def _options(self) -> ReadOptions:
        flags = dict(self.read)
        if isinstance(flags.get("header"), bool):  # as YAML reads a bare yes or no
            flags["header"] = "yes" if flags["header"] else "no"
        return ReadOptions(**validated(block_of(ReadOptions), flags, "read"))


DATASET = OwnTable
