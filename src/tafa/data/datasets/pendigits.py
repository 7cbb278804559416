"""Pen-Based Recognition of Handwritten Digits, by Alpaydin and Alimoglu."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tafa.data.source import RemoteFile, Source, Table

FOLDER = "https://archive.ics.uci.edu/ml/machine-learning-databases/pendigits"


@dataclass(frozen=True)
class Pendigits(Source):
    shape = 10_992, 16
    files = tuple(
        RemoteFile(f"pendigits/{name}", (f"{FOLDER}/{name}",), sha256=sha256)
        for name, sha256 in {
            "pendigits.tra": "e2b9eb9f0d0467e2b64a4816a3420edf2b8043447576f4b84337aba44a9f97d3",
            "pendigits.tes": "8bd03229c5c5291fefe43e45465dd948d2645bf23328b9d993e0b777666b2015",
        }.items()
    )

    def table(self, folder: Path, rng: np.random.Generator) -> Table:
        """The publisher's test rows are kept apart, since they have other writers."""
        train, test = (np.loadtxt(folder / file.path, delimiter=",") for file in self.files)
        rows = np.vstack([train, test])
        classes, y = np.unique(rows[:, -1], return_inverse=True)
        names = [f"{axis}{point}" for point in range(8) for axis in "xy"]
        return Table(names, rows[:, :-1], y, len(classes), official_test=len(test))


DATASET = Pendigits
