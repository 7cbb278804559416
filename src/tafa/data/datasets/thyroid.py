"""Thyroid Disease (ann-thyroid), from the Garavan Institute and Quinlan, with Turney's prices."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from tafa.data.datasets.tabular import Tabular
from tafa.data.source import UCI, RemoteFile

QUESTIONS = [
    *("age", "sex", "on_thyroxine", "query_on_thyroxine", "on_antithyroid_medication", "sick"),
    *("pregnant", "thyroid_surgery", "I131_treatment", "query_hypothyroid", "query_hyperthyroid"),
    *("lithium", "goitre", "tumor", "hypopituitary", "psych"),
]
# In Canadian dollars, without the fee for drawing blood, which all four share.
BLOOD_TESTS = {"TSH": 20.68, "T3": 9.31, "TT4": 12.41, "T4U": 9.31}


@dataclass(frozen=True)
class Thyroid(Tabular):
    shape = 7200, 20
    files = tuple(
        RemoteFile(f"thyroid/{name}", (f"{UCI}/102/thyroid+disease.zip",), (name,), sha256)
        for name, sha256 in {
            "ann-train.data": "3da53a156bda36cb0c97e9f4b6b111c9226c54c4aa00230de5604b787c47e3a6",
            "ann-test.data": "c649ea19416e78c7996cfaaa2a9e281cb597d4b075aaa68c494fc3e4ee3aa30b",
        }.items()
    )
    real_prices = dict.fromkeys(QUESTIONS, 1.0) | BLOOD_TESTS
    real_panels = {"blood": {"features": [*BLOOD_TESTS], "fee": 2.1}}

    def cases(self, folder: Path) -> tuple[pd.DataFrame, pd.Series]:
        """Without FTI, which is computed from TT4 and T4U and has no price."""
        names = [*self.real_prices, "FTI", "class"]
        parts = [pd.read_csv(folder / file.path, sep=r"\s+", names=names) for file in self.files]
        frame = pd.concat(parts, ignore_index=True).drop(columns="FTI")
        return frame, frame.pop("class")


DATASET = Thyroid
