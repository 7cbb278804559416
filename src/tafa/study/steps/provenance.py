"""Records where this run's results came from."""

from typing import Any

from tafa.core.tables import read_table
from tafa.study.context import Context
from tafa.study.provenance import this_run, write_provenance


def run(job: Context, config: dict[str, Any]) -> None:
    jobs = read_table(job.layout.root / "jobs.parquet").to_pandas()
    write_provenance(job.layout.root, jobs, [this_run(jobs, config)])
