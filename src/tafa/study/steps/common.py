"""What the steps after the predictor share."""

import importlib
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tafa.predictors.cube
import tafa.predictors.gaussian
import tafa.predictors.mlp  # noqa: F401  Each registers a kind of common predictor for storage.
from tafa.core import Agent, Predictor, Problem, Setup, storage
from tafa.core.contracts import random_stream
from tafa.core.tables import write_table
from tafa.study.context import Context
from tafa.study.layout import Cell, Layout


def load_given(layout: Layout, cell: Cell) -> tuple[Problem, Predictor]:
    folder = layout.data(cell)
    return storage.load(folder / "problem.npz"), storage.load(folder / "predictor.npz")


def load_agent(layout: Layout, cell: Cell, module: str) -> Agent:
    importlib.import_module(module)
    return storage.load(layout.policy(cell) / "agent.npz")


@contextmanager
def fitting(job: Context, folder: Path) -> Iterator[tuple[Setup, dict[str, Any]]]:
    """Yield a fit's setup and facts. After it, write its tables and drop its checkpoints."""
    # The variant is left out, so that a sweep's members differ in their settings and no more.
    seed = int(random_stream(int(job.cell.seed), job.cell.method, job.cell.lam).integers(2**62))
    checkpoints = folder / "checkpoints" / job.digest
    setup = Setup(*load_given(job.layout, job.cell), seed, job.device, checkpoints)
    facts: dict[str, Any] = {}
    started = time.process_time()
    yield setup, facts
    facts["own_seconds"] = time.process_time() - started
    for name, rows in setup.tables.items():
        write_table(rows, folder / f"{name}.parquet")
    shutil.rmtree(folder / "checkpoints", ignore_errors=True)
