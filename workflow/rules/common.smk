# The checked config, its graph of jobs, and what all rules share.

import atexit
import gc
import inspect
import os
import re
import shlex
import sys
import tempfile
from itertools import product
from pathlib import Path

from snakemake.exceptions import WorkflowError
from snakemake.settings.types import DeploymentMethod

from tafa.core import TafaError
from tafa.study import cluster
from tafa.study.figures.catalogue import ENTRIES
from tafa.study.planning.config import RULES
from tafa.study.planning.graph import JobGraph
from tafa.study.planning.plan import Plan
from tafa.study.planning.priorities import Priorities
from tafa.study.results.layout import Cell
from tafa.study.run import Run, commit_of
from tafa.study.workarounds import drop_local_rate_limit

# Planning makes millions of objects that all stay alive, so the garbage collector waits until the
# jobs start, and need not go through them at the exit either.
gc.disable()
atexit.register(gc.freeze)

try:
    plan = Plan(config)
    graph = JobGraph(plan)
except TafaError as error:
    raise WorkflowError(str(error)) from None
this_run = Run(graph)
for notice in plan.notices:
    print(notice, file=sys.stderr)

# Passed by environment and not as params, since none changes what a finished result means.
os.environ["TAFA_DEVICE"] = plan.config["device"]
os.environ["TAFA_DATA_MIRROR"] = str(plan.mirror or "")
os.environ["TAFA_COMMIT"] = commit_of(workflow.basedir)
os.environ["TAFA_CHECKOUT"] = str(workflow.basedir)

ROOT = plan.layout.root
DATA = plan.layout.folder(Cell("{dataset}", "{seed}"))
METHOD = DATA / "{method}"
VARIANT = METHOD / "{variant}"
POLICY = VARIANT / "{point}"
PUBLISHED = Path(workflow.basedir, "results/published", "benchmark" if plan.is_benchmark else "")
PRIORITIES = Priorities(PUBLISHED / "jobs.parquet")

# Naming the environment slows the planning, so it is named only where it is used.
USES_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
ENVIRONMENT = str(Path(workflow.basedir, "envs/tafa.yaml")) if USES_CONDA else None
if not USES_CONDA:  # lets `.venv/bin/snakemake` work without activation
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
# Several checkouts may share one conda environment, and each must run its own code.
SOURCE = shlex.quote(str(Path(workflow.basedir, "src")))
PYTHON = f'PYTHONPATH={SOURCE}:"$(printenv PYTHONPATH)" "$CONDA_PREFIX/bin/python"' if USES_CONDA else "python"
WANTS_GPUS = cluster.wants_gpus(plan.config["device"], bool(workflow.resource_settings.nodes))
# One thread a job, whatever it reserves: results must not depend on `--cores`.
ONE_THREAD = " ".join(f"{name}_NUM_THREADS=1" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA"))
RESULTS_DIR = shlex.quote(str(ROOT))
JOB = f"{ONE_THREAD} {PYTHON} -m tafa.study.job {RESULTS_DIR} " + "{params.call:q} >{log:q} 2>&1"


def job_of(step, wildcards):
    if "dataset" in wildcards.keys():
        return graph.job(step, Cell(**wildcards))
    return graph.job(step, *wildcards)


def per_job(function):
    """Snakemake inspects a function for every job, which is quick if it carries its signature."""
    function.__signature__ = inspect.signature(function)
    return function


def inputs_of(step):
    return per_job(lambda wildcards: job_of(step, wildcards).inputs)


def call_of(step):
    return per_job(lambda wildcards: job_of(step, wildcards).call)


def priority_of(step):
    return per_job(lambda wildcards: PRIORITIES.of(step, Cell(**wildcards)))


def needs(rule, trains=False):
    """A rule's resources. Memory and time double with each retry."""
    given, limits = plan.config["resources"], workflow.resource_settings
    if not limits.nodes and not {"mem_mb", "runtime", "gpu"} & set(limits.resources.keys()):
        # Nothing would read them, and each one that is worked out per job slows the planning.
        return {"tmpdir": tempfile.gettempdir()}
    doubling = {
        name: lambda wildcards, attempt, first=first: first * 2 ** (attempt - 1)
        for name, first in (given["others"] | given.get(rule, {})).items()
    }
    return doubling | cluster.gpu_needs(rule, trains, WANTS_GPUS, plan.config.get("gpu_partition"))


def one_of(names):
    return "|".join(map(re.escape, names))


wildcard_constraints:
    dataset=one_of(plan.defined),
    seed=r"0|[1-9]\d*",
    method=one_of(plan.classes),
    variant=r"[^/]+",
    point=r"(lam|cap)=(0|[1-9]\d*)(\.\d*[1-9])?",
