"""Dermatology, by Ilter and Güvenir, from the UCI repository."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from tafa.data.datasets.tabular import Tabular
from tafa.data.source import RemoteFile

FOLDER = "https://archive.ics.uci.edu/ml/machine-learning-databases/dermatology"


@dataclass(frozen=True)
class Dermatology(Tabular):
    shape = 366, 34
    files = (
        RemoteFile(
            "dermatology/dermatology.data",
            (f"{FOLDER}/dermatology.data",),
            sha256="455eba77f72cd087ce54a5a266c514c5f34e85000c8689ad09e796d68ad45742",
        ),
    )

    def cases(self, folder: Path) -> tuple[pd.DataFrame, pd.Series]:
        names = [*(f"x{j}" for j in range(33)), "age", "class"]
        frame = pd.read_csv(folder / self.files[0].path, names=names, na_values="?")
        return frame, frame.pop("class")


DATASET = Dermatology
