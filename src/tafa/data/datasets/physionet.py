"""The PhysioNet Challenge 2012, by Silva, Moody, Mark and Celi, as AFABench tabulates it."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from tafa.data.datasets.tabular import Tabular
from tafa.data.source import RemoteFile

TABLE = "https://raw.githubusercontent.com/Linusaronsson/AFA-Benchmark/a07c8a3b/extra/data/misc"


@dataclass(frozen=True)
class Physionet(Tabular):
    """One row for each stay. A value that was never measured comes back empty, at full price."""

    shape = 12_000, 41
    files = (
        RemoteFile(
            "physionet/physionet.csv",
            (f"{TABLE}/physionet.csv",),
            sha256="daca2ea78d228b93488f68938ab667a31e683adcbe916b77769633bc297aad91",
        ),
    )

    def cases(self, folder: Path) -> tuple[pd.DataFrame, pd.Series]:
        frame = pd.read_csv(folder / self.files[0].path)
        return frame, frame.pop("Outcome")


DATASET = Physionet
