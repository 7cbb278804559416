"""AFABench's non-myopic CUBE. A context says which of five blocks of features shows the class.

The context says nothing of the class by itself, so a greedy policy never opens with it.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tafa.core import setting
from tafa.data.datasets.cube import N_CLASSES, SIGMA
from tafa.data.datasets.cube_noisy import BACKGROUND, MEANS
from tafa.data.source import Source, Table

BLOCKS, BLOCK_SIZE, CONTEXT_SIGMA = 5, 10, 0.1


@dataclass(frozen=True)
class CubeNm(Source):
    rows: int = setting(20_000, minimum=10)

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, 1 + BLOCKS * BLOCK_SIZE

    def table(self, folder: Path, rng: np.random.Generator) -> Table:
        y, block = rng.integers(N_CLASSES, size=self.rows), rng.integers(BLOCKS, size=self.rows)
        means = np.full((self.rows, BLOCKS, BLOCK_SIZE), BACKGROUND)
        means[np.arange(self.rows), block] = MEANS[y, :BLOCK_SIZE]
        context = rng.normal(np.eye(BLOCKS)[block], CONTEXT_SIGMA)
        x = np.hstack([context, rng.normal(means.reshape(self.rows, -1), SIGMA)])
        names = [f"b{b}x{j}" for b in range(BLOCKS) for j in range(BLOCK_SIZE)]
        return Table(["context", *names], x, y, N_CLASSES, widths=[BLOCKS] + [1] * len(names))


DATASET = CubeNm
