"""Heart Disease (Cleveland), by Janosi, Steinbrunn, Pfisterer and Detrano, with Turney's prices."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from tafa.data.datasets.tabular import Tabular
from tafa.data.source import UCI, RemoteFile

# In Canadian dollars. A member of a panel is listed at what it adds to the panel's fee.
PRICES = {
    **dict.fromkeys(["age", "sex", "cp", "trestbps"], 1.0),
    **{"chol": 5.17, "fbs": 3.1, "restecg": 15.5},
    **dict.fromkeys(["thalach", "exang", "oldpeak", "slope"], 1.0),
    **{"ca": 100.9, "thal": 1.0},
}
CATEGORIES = ["cp", "restecg", "slope", "thal"]


@dataclass(frozen=True)
class Heart(Tabular):
    """The label is whether there is any disease."""

    shape = 303, 13
    files = (
        RemoteFile(
            "heart/processed.cleveland.data",
            (f"{UCI}/45/heart+disease.zip",),
            ("processed.cleveland.data",),
            "a74b7efa387bc9d108d7d0115d831fe9b414b29ae7124f331b622b4efa0427c8",
        ),
    )
    real_prices = PRICES
    real_panels = {
        "blood": {"features": ["chol", "fbs"], "fee": 2.1},
        "thallium scan": {"features": ["thalach", "thal"], "fee": 101.9},
        "exercise test": {"features": ["exang", "oldpeak", "slope"], "fee": 86.3},
    }

    def cases(self, folder: Path) -> tuple[pd.DataFrame, pd.Series]:
        path, types = folder / self.files[0].path, dict.fromkeys(CATEGORIES, str)
        frame = pd.read_csv(path, names=[*PRICES, "num"], dtype=types, na_values="?")
        return frame, frame.pop("num") > 0


DATASET = Heart
