"""Draws the figures, and writes the report: on the paper's claims, or the benchmark's."""

import importlib
import io

import matplotlib
import pyarrow as pa
from PIL import Image

from tafa.core.files import atomic, write_text
from tafa.core.tables import write_table
from tafa.study.figures.catalogue import ENTRIES
from tafa.study.figures.style import STYLE
from tafa.study.report import benchmark, boards
from tafa.study.report.claims import judge
from tafa.study.report.page import page
from tafa.study.results.reading import Results
from tafa.study.results.standings import Standings
from tafa.study.steps import Context

CLAIMS = pa.schema(
    dict.fromkeys(["claim", "dataset", "against"], pa.string())
    | dict.fromkeys(["value", "margin"], pa.float64())
    | {"verdict": pa.string()}
)


def figure(job: Context, name: str, guests: dict[str, str]) -> None:
    draw(Results(job.layout.root, guests), name)


def report(job: Context, figures: list[str], guests: dict[str, str]) -> None:
    write(Results(job.layout.root, guests), figures)


def leaderboard(job: Context, figures: list[str], guests: dict[str, str]) -> None:
    write_leaderboard(Results(job.layout.root, guests), figures)


def draw(results: Results, name: str) -> None:
    entry = ENTRIES[name]
    function = getattr(importlib.import_module(entry.module), entry.function.partition(".")[2])
    folder, picture = results.folder / "figures", io.BytesIO()
    with matplotlib.rc_context(STYLE):
        drawn = function(results)
        drawn.savefig(picture, format="png", dpi=150)
        drawn.set_layout_engine("none")  # laying it out is the slow part, and once is enough
        with atomic(folder / f"{name}.pdf") as scratch:
            drawn.savefig(scratch, format="pdf", dpi=150, metadata={"CreationDate": None})
    with atomic(folder / f"{name}.png") as scratch:
        # With a palette of 256 colours it is under half the size, and so is the report.
        Image.open(picture).convert("RGB").quantize().save(scratch, format="png")


def write(results: Results, figures: list[str]) -> None:
    verdicts = judge(results)
    write_table(pa.Table.from_pandas(verdicts, CLAIMS), results.folder / "claims.parquet")
    write_text(results.folder / "report.html", page(results, verdicts, figures))


def write_leaderboard(results: Results, figures: list[str]) -> None:
    standings = Standings(results)
    tables = boards.every_table(standings)
    boards.write_tables(standings, tables, results.folder / "tables")
    write_text(results.folder / "report.html", benchmark.page(standings, tables, figures))
