"""What a saved model takes to give one answer in a fresh Python, and to give a million."""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.default import scoring
from benchmarks.default.tables import Table

ABSENT = "torch", "sklearn", "pandas", "numba", "scipy", "pyarrow", "lightgbm"
TRAIN_ROWS, FEATURES, MANY_ROWS = 3000, 30, 1_000_000
REPEATS = 9  # The best of them counts, since other work can only slow a start.

ONE_CASE = f"""
import sys
sys.modules.update(dict.fromkeys({ABSENT}))
import tafa.runtime
case = tafa.runtime.load(sys.argv[1]).predict_on_demand(lambda name: 0.1)
assert case.features and case.prediction in (0, 1)
"""
MANY_CASES = f"""
import sys, time, numpy, tafa
model = tafa.load(sys.argv[1])
x = numpy.random.default_rng(1).normal(size=(int(sys.argv[2]), {FEATURES}))
model.predict(x[:20_000])  # Loading the kernels is paid once.
start = time.process_time()
assert len(model.predict(x)) == len(x)
print((time.process_time() - start) / len(x))
"""
# A child starts from its parent's peak of memory, so a small process must stand between.
LAUNCHER = """
import json, resource, subprocess, sys
run = subprocess.run([sys.executable, "-c", *sys.argv[1:]], stdout=subprocess.PIPE, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
megabytes = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
print(json.dumps([used.ru_utime + used.ru_stime, megabytes, run.stdout.decode()]))
"""


def measure(rows: int = MANY_ROWS) -> dict[str, float]:
    with TemporaryDirectory() as folder:
        _model().save(path := Path(folder) / "model.tafa")
        turns = [
            (in_fresh_python(ONE_CASE, path), in_fresh_python("import numpy"))
            for _ in range(REPEATS)
        ]
        ours, numpys = zip(*turns, strict=True)
        _, batch_megabytes, printed = in_fresh_python(MANY_CASES, path, rows)
    return {
        "start_seconds": min(seconds for seconds, _, _ in ours),
        "numpy_seconds": min(seconds for seconds, _, _ in numpys),
        "start_megabytes": max(megabytes for _, megabytes, _ in ours),
        "row_seconds": float(printed),
        "batch_megabytes": batch_megabytes,
    }


def in_fresh_python(code: str, *arguments) -> tuple[float, float, str]:
    """Return the processor time from Python's start, the peak memory in MB, and what it printed."""
    # Idle threads would add the same time to both sides, and so flatter the ratio.
    threads = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
    command = [sys.executable, "-c", LAUNCHER, code, *map(str, arguments)]
    return tuple(json.loads(subprocess.check_output(command, env=os.environ | threads)))


def _model():
    """Every feature matters, each less than the one before, so a case buys several."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(TRAIN_ROWS, FEATURES))
    y = x @ 0.8 ** np.arange(FEATURES) + rng.normal(0, 0.5, TRAIN_ROWS) > 0
    return scoring.fitted(Table(pd.DataFrame(x), y.astype(int)), 0.01)[0]
