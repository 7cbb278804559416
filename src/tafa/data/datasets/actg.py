"""AIDS Clinical Trials Group Study 175, by Hammer and others, from the UCI repository."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from tafa.data.datasets.tabular import Tabular
from tafa.data.source import UCI, RemoteFile


@dataclass(frozen=True)
class Actg(Tabular):
    shape = 2139, 21
    files = (
        RemoteFile(
            "actg/AIDS_Classification.csv",
            (f"{UCI}/890/data.csv",),
            sha256="cf58638c7687764ccb32d037938142518293d505eec349ccec406d4d42ba9532",
            # It lacks pidnum and zprior, and calls the label `infected`.
            copies=("e09bdc076fac644c1cf72e5318634cafffc0d15883fd232bafe33735abe1cb8f",),
        ),
    )

    def cases(self, folder: Path) -> tuple[pd.DataFrame, pd.Series]:
        """Without the time to the event, which gives much of the label away."""
        frame = pd.read_csv(folder / self.files[0].path).rename(columns={"infected": "cid"})
        frame = frame.drop(columns=["time", "pidnum", "zprior"], errors="ignore")
        return frame, frame.pop("cid")


DATASET = Actg
