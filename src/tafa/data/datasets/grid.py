"""Electrical Grid Stability, by Arzamasov, from the UCI repository."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from tafa.data.source import UCI, RemoteFile, Source, Table

# Without `stab`, which is the label, and `p1`, which the other three powers fix.
FEATURES = ["tau1", "tau2", "tau3", "tau4", "p2", "p3", "p4", "g1", "g2", "g3", "g4"]


@dataclass(frozen=True)
class Grid(Source):
    files = (
        RemoteFile(
            "grid/Data_for_UCI_named.csv",
            (f"{UCI}/471/electrical+grid+stability+simulated+data.zip",),
            ("Data_for_UCI_named.csv",),
            "7afc3154fed9cd65258b3403b60381fe6b0d832bf817a1ea4866395d05a84a83",
        ),
    )

    def table(self, folder: Path, rng: np.random.Generator) -> Table:
        frame = pd.read_csv(folder / self.files[0].path)
        return Table(
            FEATURES, frame[FEATURES].to_numpy(), (frame["stabf"] == "unstable").to_numpy(), 2
        )


DATASET = Grid
