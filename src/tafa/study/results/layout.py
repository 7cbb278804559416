"""Where each result lives. The rules and the jobs both take their paths from here."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

GRID = "grid-"  # starts the name of each variant that a grid of settings makes


class Point(NamedTuple):
    """A point on the trade-off: a λ, or a cap on each case's cost, below which buying is free."""

    lam: float = 0.0
    cap: float | None = None

    def __str__(self) -> str:
        """Its one spelling in paths, such as `lam=0.001` or `cap=5`."""
        name, value = ("lam", self.lam) if self.cap is None else ("cap", self.cap)
        return f"{name}={np.format_float_positional(value + 0.0, trim='-')}"

    @property
    def protocol(self) -> str:
        """The benchmark's kind of budget. At λ = 0 with no cap there is none."""
        return "hard" if self.cap is not None else "soft" if self.lam else ""

    @classmethod
    def of_row(cls, lam: float, max_cost: float | None) -> Self:
        """From two columns of a table, in which an empty `max_cost` may read as NaN."""
        return cls(lam, None if max_cost is None or np.isnan(max_cost) else max_cost)

    @classmethod
    def parse(cls, text: str) -> Self:
        name, _, value = text.partition("=")
        return cls(**{name: float(value)})


class Cell(NamedTuple):
    """One policy of the study, or with fewer fields set, the work that several share.

    The fields are the rules' wildcards.
    """

    dataset: str = ""
    seed: str = ""
    method: str = ""
    variant: str = ""
    point: str = ""

    @classmethod
    def of_row(cls, row: Mapping[Any, Any]) -> Self:
        """Return the policy that a row of the summary describes."""
        size = int(row["max_leaves"]) if row["in_leaf_sweep"] else None
        variant, point = (
            join_folder(row["variant"], size),
            Point.of_row(row["lam"], row["max_cost"]),
        )
        return cls(row["dataset"], row["seed"], row["method"], variant, str(point))


def join_folder(name: str, size: int | None) -> str:
    """A variant's folder. In a sweep of `max_leaves`, each size has one of its own."""
    return name if size is None else f"{name}-{size}"


def split_folder(folder: str, max_leaves: int | None) -> tuple[str, int | None]:
    """Undoes `join_folder`, for a policy that was fitted with `max_leaves`."""
    name = folder.removesuffix(f"-{max_leaves}")
    return name, None if name == folder else max_leaves


@dataclass(frozen=True)
class Layout:
    root: Path

    @property
    def raw(self) -> Path:
        """The publishers' files, laid out like a mirror."""
        return self.root / "raw"

    def data(self, cell: Cell) -> Path:
        return self.folder(Cell(cell.dataset, cell.seed))

    def folder(self, cell: Cell) -> Path:
        """One level for each field that is set."""
        return self.root / "/".join([cell.dataset, f"seed={cell.seed}", *cell[2:]])
