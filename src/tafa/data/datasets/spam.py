"""Spambase, by Hopkins, Reeber, Forman and Suermondt, from the UCI repository."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from tafa.data.datasets.tabular import Tabular
from tafa.data.source import UCI, RemoteFile


@dataclass(frozen=True)
class Spam(Tabular):
    shape = 4210, 57
    files = (
        RemoteFile(
            "spam/spambase.data",
            (f"{UCI}/94/spambase.zip",),
            ("spambase.data",),
            "b1ef93de71f97714d3d7d4f58fc9f718da7bbc8ac8a150eff2778616a8097b12",
        ),
    )

    def cases(self, folder: Path) -> tuple[pd.DataFrame, pd.Series]:
        """Without repeated rows, which would put copies of test rows among the training rows."""
        names = [*(f"x{j}" for j in range(57)), "spam"]
        frame = pd.read_csv(folder / self.files[0].path, names=names).drop_duplicates()
        return frame, frame.pop("spam")


DATASET = Spam
