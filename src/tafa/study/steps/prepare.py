"""Splits a dataset. The test rows get a file of their own, which no fitting job is given."""

from typing import Any

from tafa.core import storage
from tafa.data.datasets import DataSettings, load_dataset
from tafa.study.context import Context


def run(job: Context, settings: dict[str, Any]) -> None:
    layout, cell = job.layout, job.cell
    dataset = load_dataset(DataSettings(**settings), layout.raw, int(cell.seed))
    storage.save(dataset.problem, layout.data(cell) / "problem.npz")
    storage.save(
        {"rows": dataset.test, "index": dataset.test_index}, layout.data(cell) / "test.npz"
    )
