"""Times all the policies of one method on one dataset, one case at a time."""

from dataclasses import replace

from tafa.core import storage
from tafa.core.tables import write_table
from tafa.evaluation.timing import seconds_per_case
from tafa.study.context import Context
from tafa.study.steps.common import load_agent


def run(job: Context, module: str, policies: list[list[str]], seconds: float) -> None:
    layout, cell = job.layout, job.cell
    problem = storage.load(layout.data(cell) / "problem.npz")
    x = storage.load(layout.data(cell) / "test.npz")["rows"].x
    rows = []
    for variant, lam in policies:
        agent = load_agent(layout, replace(cell, variant=variant, lam=lam), module)
        mean, cases = seconds_per_case(agent, problem, x, seconds)
        rows.append(
            {"variant": variant, "lam": float(lam), "cases": cases, "seconds_per_instance": mean}
        )
    write_table(rows, layout.method(cell) / "timings.parquet")
