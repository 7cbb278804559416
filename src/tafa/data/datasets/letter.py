"""Letter Recognition, by Slate, from the UCI repository."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from tafa.data.datasets.tabular import Tabular
from tafa.data.source import UCI, RemoteFile


@dataclass(frozen=True)
class Letter(Tabular):
    shape = 18_668, 16
    files = (
        RemoteFile(
            "letter/letter-recognition.data",
            (f"{UCI}/59/letter+recognition.zip",),
            ("letter-recognition.data",),
            "2b89f3602cf768d3c8355267d2f13f2417809e101fc2b5ceee10db19a60de6e2",
        ),
    )

    def cases(self, folder: Path) -> tuple[pd.DataFrame, pd.Series]:
        """Without repeated rows, which would put copies of test rows among the training rows."""
        names = ["letter", *(f"x{j}" for j in range(16))]
        frame = pd.read_csv(folder / self.files[0].path, names=names).drop_duplicates()
        return frame, frame.pop("letter")


DATASET = Letter
