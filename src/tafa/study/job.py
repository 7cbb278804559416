"""Runs one step and leaves a receipt with its time and peak memory.

    python -m tafa.study.job RESULTS_DIR RECEIPT '{"step": "predictor", ...}' [INPUT ...]

`snakemake -np` prints each job's command, which can then be run or debugged alone.
"""

import gc
import importlib
import json
import logging
import os
import resource
import sys
import time
from importlib.abc import MetaPathFinder
from pathlib import Path

from tafa.core import TafaError
from tafa.study.context import Context
from tafa.study.layout import Cell, Layout
from tafa.study.receipts import write_receipt


def main(results_dir: str, receipt: str, call: str, *inputs: str) -> None:
    started = time.perf_counter()
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    logging.getLogger("tafa").setLevel(logging.INFO)
    arguments = json.loads(call)
    step, place = arguments.pop("step"), arguments.pop("cell", {})
    arguments.pop("code", None)
    if place.get("method"):
        _keep_pandas_unloaded()
    context = Context(Layout(Path(results_dir)), Cell(**place), call, list(map(Path, inputs)))
    try:
        run = importlib.import_module(f"tafa.study.steps.{step}").run
        facts = run(context, **arguments)
    except TafaError as error:
        sys.exit(f"error: {error}")
    usage = resource.getrusage(resource.RUSAGE_SELF)
    job = {
        "step": step,
        **place,
        "wall_seconds": time.perf_counter() - started,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "peak_mb": _peak_mb(usage.ru_maxrss),
    }
    write_receipt(Path(receipt), job, facts or {})


def _peak_mb(max_rss: int) -> float:
    """Linux counts the parent's peak into `max_rss`, and not into VmHWM."""
    status = Path("/proc/self/status")
    if status.exists():
        return int(status.read_text().split("VmHWM:")[1].split()[0]) / 2**10
    return max_rss / 2**20


def _keep_pandas_unloaded() -> None:
    """Arrow imports pandas at its first array if it can, which would double a short job's time."""
    import pyarrow

    class NoPandas(MetaPathFinder):
        def find_spec(self, name: str, *_: object, **__: object) -> None:
            if name == "pandas":
                raise ModuleNotFoundError(name)

    sys.meta_path.insert(0, NoPandas())
    pyarrow.array([0])
    sys.meta_path.pop(0)


if __name__ == "__main__":
    # Collecting garbage during imports, and unloading them at the end, is a third of a short job.
    gc.set_threshold(500_000)
    main(*sys.argv[1:])
    sys.stdout.flush()
    os._exit(0)
