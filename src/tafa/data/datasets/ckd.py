"""Chronic Kidney Disease, by Rubini, Soundarapandian and Eswaran, from the UCI repository."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from tafa.data.datasets.tabular import Tabular
from tafa.data.source import RemoteFile
from tafa.data.user import ReadOptions, read_table

# The publisher packs this file with RAR, which Python cannot open.
COPY = "https://raw.githubusercontent.com/BenArviv/CKD-Classification"
COMMIT, FILE = "d29b4660a6494f50b800d1edf0951c8f128f886a", "chronic_kidney_disease_full.arff"


@dataclass(frozen=True)
class Ckd(Tabular):
    shape = 400, 24
    files = (
        RemoteFile(
            f"ckd/{FILE}",
            (f"{COPY}/{COMMIT}/{FILE}",),
            sha256="02d8ba19c398ce958beacbf5d9698360bbcb3ed359723d6990f0de4175fe739b",
        ),
    )

    def cases(self, folder: Path) -> tuple[pd.DataFrame, pd.Series]:
        frame = read_table(folder / self.files[0].path, ReadOptions()).frame
        frame = frame.astype(dict.fromkeys(["sg", "al", "su"], float))  # graded, so ordered
        return frame, frame.pop("class") == "ckd"


DATASET = Ckd
