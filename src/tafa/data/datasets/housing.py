"""California housing, by Pace and Barry, as Géron prepared it."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from tafa.data.datasets.tabular import Tabular
from tafa.data.source import RemoteFile


@dataclass(frozen=True)
class Housing(Tabular):
    shape = 20_640, 9
    files = (
        RemoteFile(
            "regression/housing.csv",
            ("https://github.com/ageron/data/raw/main/housing.tgz",),
            ("housing/housing.csv",),
            "2364609dc48bec7df3ba9dbb7041478e704ecddcee70ef1827ec3fc49d22c0cc",
        ),
    )

    @property
    def is_regression(self) -> bool:
        return True

    def cases(self, folder: Path) -> tuple[pd.DataFrame, pd.Series]:
        frame = pd.read_csv(folder / self.files[0].path)
        return frame, frame.pop("median_house_value")


DATASET = Housing
