"""From the publishers' files to a dataset's split."""

import os
from pathlib import Path
from typing import Any

from tafa.core import storage
from tafa.data import download
from tafa.data.datasets import SOURCES, DataSettings, load_dataset
from tafa.study.steps import Context


def fetch(job: Context, module: str, path: str) -> None:
    (file,) = (each for each in SOURCES.find(module, module).files if each.path == path)
    mirror = os.environ.get("TAFA_DATA_MIRROR")
    download.fetch(file, job.layout.raw, Path(mirror) if mirror else None)


def prepare(job: Context, settings: dict[str, Any]) -> None:
    """The test rows get a file of their own, which no fitting job is given."""
    dataset = load_dataset(DataSettings(**settings), job.layout.raw, int(job.cell.seed))
    storage.save(dataset.problem, job.folder / "problem.npz")
    test = {"rows": dataset.test, "index": dataset.test_index, "relevant": dataset.relevant}
    storage.save(test, job.folder / "test.npz")
