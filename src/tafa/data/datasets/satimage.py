"""Statlog Landsat Satellite, from Srinivasan and the UCI repository."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tafa.data.source import UCI, RemoteFile, Source, Table


@dataclass(frozen=True)
class Satimage(Source):
    shape = 6435, 36
    files = tuple(
        RemoteFile(
            f"satimage/{name}", (f"{UCI}/146/statlog+landsat+satellite.zip",), (name,), sha256
        )
        for name, sha256 in {
            "sat.trn": "e896dc88a960fa2404160fc4c3cb3dc53fcf4afd80ba920bf2d261bd42d12613",
            "sat.tst": "4b9167b8a92baafafed7c8809aef86d0683a5e685c19d98d119fa6974f0f2479",
        }.items()
    )

    def table(self, folder: Path, rng: np.random.Generator) -> Table:
        """The publisher's split is kept, since neighbouring rows share pixels."""
        train, test = (np.loadtxt(folder / file.path) for file in self.files)
        rows = np.vstack([train, test])
        classes, y = np.unique(rows[:, -1], return_inverse=True)
        names = [f"pixel{pixel}_band{band}" for pixel in range(9) for band in range(4)]
        return Table(names, rows[:, :-1], y, len(classes), official_test=len(test))


DATASET = Satimage
