"""The steps that learn: a dataset's common predictor, then each method's two steps."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tafa.core import Method, Predictor, Problem, Setup, storage
from tafa.core.sampling import random_stream
from tafa.core.tables import write_table
from tafa.methods import registry
from tafa.predictors import PREDICTORS
from tafa.study.results.layout import Cell, Layout, Point
from tafa.study.results.receipts import read_receipt
from tafa.study.steps import Context


def predictor(job: Context, module: str, settings: dict[str, Any]) -> None:
    fitter, rng = (
        PREDICTORS.find(module, module)(**settings),
        random_stream(int(job.cell.seed), "predictor"),
    )
    fitted = fitter.fit(storage.load(job.folder / "problem.npz"), rng, job.device)
    storage.save(fitted, job.folder / "predictor.npz")


def share(job: Context, module: str, settings: dict[str, Any]) -> dict[str, Any]:
    """The part of a method's fit that all λ share."""
    method = registry.create(job.cell.method, module, **settings)
    with _fitting(job, method) as (setup, facts):
        method.save_shared(method.prepare(setup), job.folder / method.shared_file)
    return facts


def fit(
    job: Context, module: str, settings: dict[str, Any], parent: list[str] | None = None
) -> dict[str, Any]:
    """One policy. `parent` is the cell of its teacher, or of the work that it shares."""
    method, point = (
        registry.create(job.cell.method, module, **settings),
        Point.parse(job.cell.point),
    )
    shared, inherited_seconds, prepare_seconds = None, 0.0, 0.0
    shared_file = None
    if parent and method.taught_by():
        folder = job.layout.folder(Cell(*parent))
        shared, taught = (
            storage.load(folder / "agent.npz"),
            read_receipt(folder / "fit.json")["facts"],
        )
        inherited_seconds, prepare_seconds = taught["fit_seconds"], taught["prepare_seconds"]
    elif parent:
        folder = job.layout.folder(Cell(*parent))
        shared = method.load_shared(file := folder / method.shared_file)
        shared_file = file if type(method).save_shared is Method.save_shared else None
        inherited_seconds = prepare_seconds = read_receipt(folder / "share.json")["facts"][
            "own_seconds"
        ]
    with _fitting(job, method) as (setup, facts):
        if not parent:
            shared = method.prepare(setup)
        elif point.cap is not None and not method.taught_by():
            shared = method.under_cap(setup, shared)
        agent = method.fit(setup, shared, point.lam)
        storage.save(agent, job.folder / "agent.npz", shared=shared_file)
    facts |= {
        "fit_seconds": facts.pop("own_seconds") + inherited_seconds,
        "prepare_seconds": prepare_seconds,
        "max_leaves": getattr(method, "max_leaves", None),
        "leaves": agent.policy.leaves,
    }
    if "templates" in setup.tables:
        facts["objective"] = setup.tables["templates"][-1]["objective"]
    return facts


def load_given(layout: Layout, cell: Cell) -> tuple[Problem, Predictor]:
    """The cell's problem, under its cap if it has one, and the common predictor."""
    problem, common = (
        storage.load(layout.data(cell) / f"{name}.npz") for name in ("problem", "predictor")
    )
    return problem.capped(Point.parse(cell.point).cap if cell.point else None), common


@contextmanager
def _fitting(job: Context, method: Method) -> Iterator[tuple[Setup, dict[str, Any]]]:
    """Yield a fit's setup and facts. After it, write its tables and drop its checkpoints."""
    # The variant is left out, so that a sweep's members differ in their settings and no more.
    purpose = job.cell.method, job.cell.point.removeprefix("lam=")
    seed = int(random_stream(int(job.cell.seed), *purpose).integers(2**62))
    # A job whose settings or code have changed must not resume from an old checkpoint.
    checkpoints = job.folder / "checkpoints" / job.fingerprint
    setup = Setup(*load_given(job.layout, job.cell), seed, job.device, checkpoints)
    registry.check_support(method, setup.problem)
    facts: dict[str, Any] = {}
    started = time.process_time()
    yield setup, facts
    facts["own_seconds"] = time.process_time() - started
    for name, rows in setup.tables.items():
        write_table(rows, job.folder / f"{name}.parquet")
    shutil.rmtree(checkpoints.parent, ignore_errors=True)
