"""The publishers' files as tables. Each reader takes a folder laid out like the mirror."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd

from tafa.core import Array
from tafa.data.table import Table

GRID_FEATURES = ["tau1", "tau2", "tau3", "tau4", "p2", "p3", "p4", "g1", "g2", "g3", "g4"]
BIG5_ITEMS = [f"{trait}{number}" for trait in "ENACO" for number in range(1, 11)]
BIG5_REVERSED = ["C2", "C4", "C6", "C8"]
BIG5_QUARTILE_ENDS = [29, 32, 34]
GAS_FEATURES = [*(f"R{number}" for number in range(1, 9)), "Temp.", "Humidity"]
GAS_CLASSES = {"background": 0, "banana": 1, "wine": 2}
MNIST_SIDE = 16


def grid(folder: Path) -> Table:
    """Leaves out `stab`, which is the label, and `p1`, which the other three powers fix."""
    frame = pd.read_csv(folder / "grid/Data_for_UCI_named.csv")
    unstable = (frame["stabf"] == "unstable").to_numpy()
    return Table(GRID_FEATURES, frame[GRID_FEATURES].to_numpy(), unstable, 2)


def big5(folder: Path, reverse_keyed: bool = False) -> Table:
    """The label is the quartile of the sum of the ten conscientiousness items."""
    answers = pd.read_csv(folder / "big5/data.csv", sep="\t", usecols=BIG5_ITEMS)[BIG5_ITEMS]
    answers = answers[(answers > 0).all(axis=1)]
    items = answers.filter(regex="^C").copy()
    if reverse_keyed:
        items[BIG5_REVERSED] = 6 - items[BIG5_REVERSED]
    score = items.sum(axis=1).to_numpy()
    ends = np.quantile(score, [0.25, 0.5, 0.75]) if reverse_keyed else BIG5_QUARTILE_ENDS
    return Table(BIG5_ITEMS, answers.to_numpy(), np.searchsorted(ends, score), 4)


def gas(folder: Path) -> Table:
    readings = pd.read_csv(folder / "gas/HT_Sensor_dataset.dat", sep=r"\s+")
    recordings = pd.read_csv(folder / "gas/HT_Sensor_metadata.dat", sep=r"\s+")
    return _gas_table(readings.merge(recordings[["id", "class"]], on="id", validate="m:1"))


def gas_extract(folder: Path) -> Table:
    return _gas_table(pd.read_csv(folder / "gas/HT_Sensor_per_minute_derived.csv"))


def _gas_table(frame: pd.DataFrame) -> Table:
    y = frame["class"].map(GAS_CLASSES).to_numpy()
    return Table(GAS_FEATURES, frame[GAS_FEATURES].to_numpy(), y, 3, groups=frame["id"].to_numpy())


def mnist(folder: Path) -> Table:
    def read(name: str, header: int) -> Array:
        return np.frombuffer(gzip.decompress((folder / "mnist" / name).read_bytes()), np.uint8)[
            header:
        ]

    images = np.concatenate([read(f"{p}-images-idx3-ubyte.gz", 16) for p in ("train", "t10k")])
    labels = [read(f"{part}-labels-idx1-ubyte.gz", 8) for part in ("train", "t10k")]
    shrink = _bilinear_weights(28, MNIST_SIDE)
    pixels = shrink @ (images.reshape(-1, 28, 28) / np.float32(255)) @ shrink.T
    return Table(
        names=[f"r{row}c{column}" for row in range(MNIST_SIDE) for column in range(MNIST_SIDE)],
        x=pixels.reshape(len(pixels), -1).clip(0, 1),
        y=np.concatenate(labels),
        n_classes=10,
        standardise=False,
        official_test=len(labels[1]),
    )


def _bilinear_weights(source: int, target: int) -> Array:
    """(target, source) weights of a triangle filter, widened so that shrinking does not alias."""
    step = source / target
    distance = np.abs(np.arange(source) + 0.5 - step * (np.arange(target)[:, None] + 0.5))
    weights = np.maximum(1 - distance / step, 0)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
