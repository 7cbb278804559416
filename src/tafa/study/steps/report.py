"""Judges the paper's claims, and writes the report."""

import pyarrow as pa

from tafa.core.files import write_text
from tafa.core.tables import write_table
from tafa.study.context import Context
from tafa.study.report.claims import judge
from tafa.study.report.page import page
from tafa.study.results import Results

CLAIMS = pa.schema(
    dict.fromkeys(["claim", "dataset", "against"], pa.string())
    | dict.fromkeys(["value", "margin"], pa.float64())
    | {"verdict": pa.string()}
)


def run(job: Context, figures: list[str]) -> None:
    write(Results(job.layout.root), figures)


def write(results: Results, figures: list[str]) -> None:
    verdicts = judge(results)
    write_table(pa.Table.from_pandas(verdicts, CLAIMS), results.folder / "claims.parquet")
    write_text(results.folder / "report.html", page(results, verdicts, figures))
