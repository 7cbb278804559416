"""Bank Marketing, by Moro, Rita and Cortez, from the UCI repository."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from tafa.data.datasets.tabular import Tabular
from tafa.data.source import UCI, RemoteFile


@dataclass(frozen=True)
class Bank(Tabular):
    shape = 45_211, 15
    files = (
        RemoteFile(
            "bank/bank-full.csv",
            (f"{UCI}/222/bank+marketing.zip",),
            ("bank.zip", "bank-full.csv"),
            "d1513ec63b385506f7cfce9f2c5caa9fe99e7ba4e8c3fa264b3aaf0f849ed32d",
            # The same table, saved with commas.
            copies=("54e6cb6785ce07fa95e8586992fb905166e4e46e68fc02b531ef66823b2b1697",),
        ),
    )

    def cases(self, folder: Path) -> tuple[pd.DataFrame, pd.Series]:
        """Without the call's duration, which is known only once its outcome is."""
        frame = pd.read_csv(folder / self.files[0].path, sep=None, engine="python")
        frame = frame.rename(columns=str.lower).drop(columns="duration")
        return frame, frame.pop("y")


DATASET = Bank
