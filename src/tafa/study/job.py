"""Runs one step and leaves a receipt with its cost and origin.

    python -m tafa.study.job RESULTS_DIR RECEIPT '{"step": "predictor", ...}' [INPUT ...]

`snakemake -np` prints each job's command, which can then be run or debugged alone.
"""

import gc
import importlib
import json
import logging
import os
import platform
import resource
import sys
import time
from importlib.abc import MetaPathFinder
from pathlib import Path

from tafa.core import TafaError
from tafa.study.context import Context
from tafa.study.layout import Cell, Layout
from tafa.study.receipts import fingerprint, write_receipt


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
        job = {"step": step, **place, **_cost(started), **_origin(call)}
        write_receipt(Path(receipt), job, facts or {})
    except TafaError as error:
        sys.exit(f"error: {error}")


def _cost(started: float) -> dict[str, float]:
    usage = resource.getrusage(resource.RUSAGE_SELF)
    # Linux counts the parent's peak into `ru_maxrss`, and not into VmHWM.
    peak = _system_says("/proc/self/status", "VmHWM")
    return {
        "wall_seconds": time.perf_counter() - started,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "peak_mb": int(peak.split()[0]) / 2**10 if peak else usage.ru_maxrss / 2**20,
    }


def _origin(call: str) -> dict[str, str]:
    return {
        "commit": os.environ.get("TAFA_COMMIT", ""),
        "fingerprint": fingerprint(call),
        "processor": _system_says("/proc/cpuinfo", "model name") or platform.machine(),
    }


def _system_says(file: str, key: str) -> str | None:
    lines = Path(file).read_text().splitlines() if Path(file).exists() else []
    return next((line.partition(":")[2].strip() for line in lines if line.startswith(key)), None)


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
