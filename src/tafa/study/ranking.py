"""The benchmark for one method, in this process and without a clone of the repository."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from uuid import uuid4

from threadpoolctl import threadpool_limits

from tafa.core import Method
from tafa.networks.torch_tools import isolated
from tafa.study import job as runner
from tafa.study.planning.config import read_config
from tafa.study.planning.graph import Job, JobGraph
from tafa.study.planning.plan import Plan
from tafa.study.results.reading import Results
from tafa.study.results.standings import Standings
from tafa.study.run import Run

# These are links in the repository, and copies in a wheel.
SHIPPED = Path(__file__).with_name("shipped")


def rank(
    method: Method,
    name: str,
    datasets: Sequence[str] | None = None,
    folder: Path | str = "results/ranking",
) -> Standings:
    """Fit the method on these datasets of the benchmark, or on all, and write the report.

    The name seeds its fits, as in the workflow. Every other method is taken as it was published.
    """
    config = read_config(SHIPPED / "config.yaml", SHIPPED / "benchmark.yaml")
    config |= {"methods": [name], "results_dir": str(folder), "compare_with": str(SHIPPED)}
    config["datasets"] = config["datasets"] if datasets is None else list(datasets)
    for entry in (*config["size_settings"].values(), *config["dataset_settings"].values()):
        entry["methods"] = {k: v for k, v in entry.get("methods", {}).items() if k != name}

    with _importable(type(method)) as module, threadpool_limits(1), isolated():
        settings = {key: getattr(method, key) for key in method.given}
        config["method_settings"][name] = settings | {"module": module}
        graph = JobGraph(Plan(config))
        with Run(graph).lock():
            for job in graph.leading_to(graph.job("report")):
                if not _is_downloaded(job):
                    runner.run(str(graph.layout.root), job.call, *job.inputs)
    return Standings(Results(graph.layout.root))


@contextmanager
def _importable(kind: type[Method]) -> Iterator[str]:
    """Lend a notebook's class a module that jobs can import.

    Its code cannot be fingerprinted, so a new name keeps it from an earlier call's checkpoints.
    """
    name = f"guest_{uuid4().hex}"
    sys.modules[name] = module = module_from_spec(ModuleSpec(name, None))
    vars(module)["METHOD"] = kind
    try:
        yield name
    finally:
        del sys.modules[name]


def _is_downloaded(job: Job) -> bool:
    return job.step == "fetch" and (job.folder / job.arguments["path"]).exists()
