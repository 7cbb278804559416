"""The generator of Syn1 to Syn3, from the SEFA paper (Norcliffe and others, 2025).

All eleven features are standard normal. The sign of the last says which of two branches sets the
label's odds, and each branch reads a few features of its own.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np

from tafa.core import Array, setting
from tafa.data.source import Source, Table

N_FEATURES, SWITCH = 11, 10


class Branch(NamedTuple):
    features: list[int]  # the one that matters most comes first
    logit: Callable[..., Array]  # of class 0, from those features

    def chance(self, x: Array) -> Array:
        """Of class 1, for (..., features) values."""
        logit = self.logit(*(x[..., feature] for feature in self.features))
        return (1 - np.tanh(logit / 2)) / 2


A = Branch([0, 1], lambda x0, x1: 4 * x0 * x1)
B = Branch([2, 3, 4, 5], lambda x2, x3, x4, x5: 1.2 * (x2**2 + x3**2 + x4**2 + x5**2) - 4.2)
C = Branch(
    [6, 9, 8, 7], lambda x6, x9, x8, x7: -10 * np.sin(0.2 * x6) + abs(x7) + x8 + np.exp(-x9) - 2.4
)


@dataclass(frozen=True)
class Syn(Source):
    rows: int = setting(80_000, minimum=10)

    branches: ClassVar[tuple[Branch, Branch]]  # for a negative switch, and for a positive one

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, N_FEATURES

    def table(self, folder: Path, rng: np.random.Generator) -> Table:
        x = rng.normal(size=(self.rows, N_FEATURES))
        side = (x[:, SWITCH] >= 0).astype(int)
        y = rng.random(self.rows) < np.choose(side, [each.chance(x) for each in self.branches])
        needed = [np.isin(range(N_FEATURES), [SWITCH, *each.features]) for each in self.branches]
        names = [f"x{j}" for j in range(N_FEATURES)]
        return Table(names, x, y, 2, standardise=False, relevant=np.array(needed)[side])
