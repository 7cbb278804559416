"""CUBE as AFABench generates it: the features that do not show the class are normal too."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tafa.core import setting
from tafa.data.datasets import cube
from tafa.data.source import Source, Table

BACKGROUND = 0.5
MEANS = np.nan_to_num(cube.MEANS, nan=BACKGROUND)


@dataclass(frozen=True)
class CubeNoisy(Source):
    rows: int = setting(20_000, minimum=10)

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, cube.N_FEATURES

    def table(self, folder: Path, rng: np.random.Generator) -> Table:
        y = rng.integers(cube.N_CLASSES, size=self.rows)
        names = [f"x{j}" for j in range(cube.N_FEATURES)]
        return Table(names, rng.normal(MEANS[y], cube.SIGMA), y, cube.N_CLASSES)


DATASET = CubeNoisy
