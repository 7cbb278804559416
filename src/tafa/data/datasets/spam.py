"""Spambase, by Hopkins, Reeber, Forman and Suermondt, from the UCI repository."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from tafa.data.datasets.tabular import Tabular
from tafa.data.source import UCI, RemoteFile


@dataclass(frozen=True)
class Spam(Tabular):
    files = (
        RemoteFile(
            "spam/spambase.data",
            (f"{UCI}/94/spambase.zip",),
            ("spambase.data",),
            "6a9d51b4f1a6eea709779499090c38b877e177b71369797a2e939308e737cbbd",
        ),
    )

    def cases(self, folder: Path) -> tuple[pd.DataFrame, pd.Series]:
        """Without repeated rows, which would put copies of test rows among the training rows."""
        names = [*(f"x{j}" for j in range(57)), "spam"]
        frame = pd.read_csv(folder / self.files[0].path, names=names).drop_duplicates()
        return frame, frame.pop("spam")


DATASET = Spam
