# The validated config, and what all rules share.

import os
import re
import shlex
import sys
from itertools import product
from pathlib import Path

from tafa.core import TafaError
from tafa.data.sources import FILES
from tafa.study.code import commit_of, drop_stale_kernels
from tafa.study.config import validate
from tafa.study.figures.catalogue import FIGURES
from tafa.study.layout import Cell
from tafa.study.lock import lock_results
from tafa.study.outputs import Outputs
from tafa.study.plan import Plan
from tafa.study.wiring import STAGES, Wiring

try:
    plan = Plan(validate(config, Path(workflow.basedir, "workflow/schemas/config.schema.yaml")))
except TafaError as error:
    print(f"error: {error}", file=sys.stderr, flush=True)
    os._exit(1)  # Snakemake would bury the message under a traceback
for notice in plan.notices:
    print(notice, file=sys.stderr)

wiring, outputs = Wiring(plan), Outputs(plan)

# Passed by environment and not as params, since none changes what a finished result means.
os.environ["TAFA_DEVICE"] = plan.config["device"]
os.environ["TAFA_DATA_MIRROR"] = str(plan.mirror or "")
os.environ["TAFA_COMMIT"] = commit_of(workflow.basedir)
# Lets `.venv/bin/snakemake` work without activation. A conda environment still comes first.
os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])

ROOT = plan.layout.root
DATA = plan.layout.data(Cell.pattern())
METHOD = plan.layout.method(Cell.pattern())
VARIANT = plan.layout.variant(Cell.pattern())
POLICY = plan.layout.policy(Cell.pattern())

RESULTS_DIR = shlex.quote(str(ROOT))
ENVIRONMENT = str(Path(workflow.basedir, "envs/tafa.yaml"))
# One thread a job, whatever it reserves: results must not depend on `--cores`.
ONE_THREAD = " ".join(f"{name}_NUM_THREADS=1" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA"))
JOB = (
    "{ONE_THREAD} python -m tafa.study.job "
    "{RESULTS_DIR} {output.receipt:q} {params.call:q} {input:q} >{log:q} 2>&1"
)


def needs(rule, trains=False):
    """A rule's resources. Memory and time double with each retry."""
    given = plan.config["resources"]
    first = given["others"] | given.get(rule, {})
    doubling = {
        name: lambda wildcards, attempt, amount=amount: amount * 2 ** (attempt - 1)
        for name, amount in first.items()
    }
    return doubling | {"gpu": int(trains and plan.config["device"].startswith("cuda"))}


def one_of(names):
    return "|".join(map(re.escape, names))


def drop_local_rate_limit():
    """Snakemake 9.27's limiter gains a repeating timer with each job, until they fill a core."""
    if workflow.local_exec:
        workflow.scheduler.job_rate_limiter = None


wildcard_constraints:
    dataset=one_of(plan.defined),
    seed=r"0|[1-9]\d*",
    method=r"[^/]+",
    variant=r"[^/]+",
    lam=r"(0|[1-9]\d*)(\.\d*[1-9])?",
