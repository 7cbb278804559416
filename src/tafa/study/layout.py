"""Where each result lives. The rules and the jobs both take their paths from here."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np


def lam_text(lam: float | str) -> str:
    """The one spelling of a λ in paths."""
    return np.format_float_positional(float(lam) + 0.0, trim="-")


@dataclass(frozen=True)
class Cell:
    """One policy of the study, or with fewer fields set, the work that several share."""

    dataset: str = ""
    seed: str = ""
    method: str = ""
    variant: str = ""
    lam: str = ""

    @classmethod
    def pattern(cls) -> Self:
        return cls("{dataset}", "{seed}", "{method}", "{variant}", "{lam}")

    @classmethod
    def of(cls, wildcards: Any) -> Self:
        return cls(**dict(wildcards.items()))


@dataclass(frozen=True)
class Layout:
    root: Path

    @property
    def raw(self) -> Path:
        """The publishers' files, laid out like a mirror."""
        return self.root / "raw"

    def data(self, cell: Cell) -> Path:
        return self.root / cell.dataset / f"seed={cell.seed}"

    def method(self, cell: Cell) -> Path:
        return self.data(cell) / cell.method

    def variant(self, cell: Cell) -> Path:
        return self.method(cell) / cell.variant

    def policy(self, cell: Cell) -> Path:
        return self.variant(cell) / f"lam={cell.lam}"
