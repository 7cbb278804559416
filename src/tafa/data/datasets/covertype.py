"""Covertype, by Blackard, in Kaggle's balanced part of 15,120 rows."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from tafa.data.datasets.tabular import Tabular
from tafa.data.source import RemoteFile

COPY = "https://raw.githubusercontent.com/adomasb/forest-cover-type"
COMMIT = "e05c9ed479464039f717f92c4aa8c1a823bebb66"


@dataclass(frozen=True)
class Covertype(Tabular):
    shape = 15_120, 12
    files = (
        RemoteFile(
            "covertype/train.csv",
            (f"{COPY}/{COMMIT}/train.csv",),
            sha256="45d9949029e81059332efa1dcb22af082f7ad344859984b5dc761d1f328d88f5",
        ),
    )

    def cases(self, folder: Path) -> tuple[pd.DataFrame, pd.Series]:
        """The 44 indicator columns are turned back into the two features that they stand for."""
        frame = pd.read_csv(folder / self.files[0].path).drop(columns="Id")
        for name in ("Wilderness_Area", "Soil_Type"):
            indicators = frame.filter(like=name)
            frame = frame.drop(columns=indicators.columns).assign(
                **{name: indicators.idxmax(axis=1)}
            )
        return frame, frame.pop("Cover_Type")


DATASET = Covertype
