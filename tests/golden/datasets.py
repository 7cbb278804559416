"""Each built-in dataset in outline: a few numbers that move with its split or any cell."""

import os
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from tafa.data.datasets import SOURCES, DataSettings, load_dataset
from tafa.data.download import fetch
from tafa.study.planning.fingerprints import REVISION, digest
from tests.golden import plugins

TOLERANCE = 0.01  # in a sum over all cells, of which mnist has 18 million to round


def outlines(folder):
    """The outlines and the fingerprints of the datasets that need no download."""
    mirror = Path(os.environ.get("TAFA_DATA_MIRROR") or folder)
    stored, rows, fingerprints = plugins.table().set_index("name")["stored"], [], []
    for name, module in SOURCES.builtin.items():
        files = SOURCES.find(name).files
        if name == "table" or not all(_is_at_hand(file, mirror) for file in files):
            continue  # the golden study itself reads a user's table
        for file in files:
            fetch(replace(file, urls=()), folder, mirror)
        parts = _parts(load_dataset(DataSettings(name, rows=300), folder, seed=0))
        rows += [(name, part, weighted_sum(values)) for part, values in parts.items()]
        uses = [module, *(file.path for file in files)]
        fingerprints.append((name, digest(list(stored[uses]), REVISION), uses))
    return pd.DataFrame(rows, columns=["result", "part", "sum"]), fingerprints


def moved(old, new):
    both = old.merge(new, on=["result", "part"])
    other = both[~np.isclose(both["sum_x"], both["sum_y"], rtol=0, atol=TOLERANCE)]
    parts = other.groupby("result")["part"].agg(", ".join)
    return {name: f"the dataset has other {which}" for name, which in parts.items()}


def _is_at_hand(file, mirror):
    return (mirror / file.path).exists() or (file.installed and Path(file.installed).exists())


def _parts(data):
    problem, features = data.problem, data.problem.features
    rows = problem.train, problem.valid, data.test
    words = repr([features.names, features.levels, features.has_blanks, problem.task.n_classes])
    return {
        "values": np.concatenate([each.x for each in rows]),
        "labels": np.concatenate([each.y for each in rows]),
        "sizes": [*map(len, rows), *features.starts],
        "test rows": data.test_index,
        "units": [features.offset, features.scale],
        "prices": [problem.prices.price, problem.prices.alone],
        "relevant features": [] if data.relevant is None else data.relevant,
        "names": zlib.crc32(words.encode()),
    }


def weighted_sum(values):
    """Each row and column has its own weight, so that the order counts. A blank counts as 99."""
    cells, rng = np.nan_to_num(np.atleast_2d(values), nan=99), np.random.default_rng(0)
    # The signs are mixed, so that rounding cancels.
    weights = (rng.choice([-1, 1], size) * (1 + rng.random(size)) for size in cells.shape)
    return float(np.einsum("ij,i,j", cells, *weights))
