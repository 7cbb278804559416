"""A copy of the repository, to run the real DAG in."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import pandas as pd

from tafa.study import job as runner
from tafa.study.planning.graph import JobGraph
from tafa.study.planning.plan import Plan
from tests.warm_start import CLIENT
from tools.published import ROOT, config_of

SNAKEMAKE = Path(sys.executable).with_name("snakemake")
SMOKE = ROOT / "workflow/presets/smoke.yaml"
NO_FIGURES = "--omit-from", "figure", "examples", "provenance"  # most of a short run's time


class Checkout:
    """A test may edit its workflow, and put modules of its own in its `src`."""

    prefix = ()  # a command that Snakemake runs under

    def __init__(self, folder, warm_start=""):
        self.folder, self.results = folder, folder / "results/smoke"
        (folder / "src").mkdir()
        for name in ("workflow", "profiles", "envs"):
            shutil.copytree(ROOT / name, folder / name)
        for name in ("Snakefile", "config.yaml", "pyproject.toml", "README.md"):
            shutil.copy(ROOT / name, folder)
        self.environment = os.environ | {"PYTHONPATH": str(folder / "src"), "TAFA_DATA_MIRROR": ""}
        self.environment["WARM_START"] = warm_start
        if warm_start:
            (folder / "src/sitecustomize.py").write_text(CLIENT)

    @contextmanager
    def own_source(self):
        """For a while it runs a copy of the package, which may be edited."""
        copy = shutil.copytree(ROOT / "src/tafa", self.folder / "src/tafa")
        try:
            yield copy
        finally:
            shutil.rmtree(copy)

    def start(self, *arguments, cores=2, preset="smoke"):
        """In a process group of its own, so that it can be killed with its jobs."""
        options = "--cores", str(cores), "--configfile", Path("workflow/presets", f"{preset}.yaml")
        return subprocess.Popen(
            [*self.prefix, SNAKEMAKE, *options, *arguments],
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def snakemake(self, *arguments, succeeds=True, **options):
        with self.start(*arguments, **options) as run:
            try:
                output = run.communicate(timeout=1800)[0]
            finally:
                if run.returncode is None:
                    os.killpg(run.pid, signal.SIGKILL)
        assert (run.returncode == 0) == succeeds, output[-6000:]
        return output

    def due(self, *arguments):
        """The files that a run would make again."""
        table = self.snakemake(*arguments, "--summary").splitlines()
        due = [line.split("\t")[0] for line in table if line.endswith("update pending")]
        return {path.removeprefix("results/smoke/") for path in due}


def plan_of(preset, **overrides):
    with patch.dict(os.environ, TAFA_DATA_MIRROR=""):
        return Plan(config_of(preset, **overrides))


def summarise_in_process(plan):
    """The quick way to the results that an unbroken run of Snakemake must give."""
    graph = JobGraph(plan)
    run_in_process(graph, [*graph.experiments(), graph.job("summary"), graph.job("differences")])
    return plan.layout.root


def run_in_process(graph, jobs):
    for job in jobs:
        runner.run(graph.layout.root, job.call, *job.inputs)


def assert_same_results(one, other):
    """Every number but the times, and every case's log, to the last bit."""
    logs = [path.relative_to(one) for path in one.rglob("rollouts.parquet")]
    assert logs
    for name in ("summary.parquet", "differences.parquet", *logs):
        tables = (pd.read_parquet(folder / name) for folder in (one, other))
        untimed = (table.drop(columns=table.filter(like="seconds").columns) for table in tables)
        pd.testing.assert_frame_equal(*untimed, check_exact=True, obj=str(name))
