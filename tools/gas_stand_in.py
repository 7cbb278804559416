"""Writes a mirror whose gas table has the real one's size, to measure what a run on it costs.

    python -m tools.gas_stand_in MIRROR NEW_MIRROR

The rows are interpolated between those of the extract, with a little noise. Scores on them say
nothing about gas.
"""

import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from tafa.data.datasets.gas import FEATURES, Gas
from tafa.data.datasets.gas_extract import GasExtract

NOISE = 0.01  # of a feature's spread


def main(mirror, folder):
    readings, recordings = Gas.files
    extract = pd.read_csv(mirror / GasExtract.files[0].path)
    minutes = np.arange(len(extract))
    times = np.linspace(0, minutes[-1], readings.lines - 1)
    table = pd.DataFrame({name: np.interp(times, minutes, extract[name]) for name in FEATURES})
    table += np.random.default_rng(0).normal(0, NOISE * table.std(), table.shape)
    table.insert(0, "id", extract["id"].to_numpy()[times.round().astype(int)])
    (folder / "gas").mkdir(parents=True)
    table.to_csv(folder / readings.path, sep=" ", index=False, float_format="%.4f")
    shutil.copyfile(mirror / recordings.path, folder / recordings.path)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
