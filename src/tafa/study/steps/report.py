"""Draws the figures, and writes the report: on the paper's claims, or the benchmark's."""

import importlib
import io
from collections.abc import Callable
from functools import partial
from pathlib import Path

import matplotlib
import pyarrow as pa
from matplotlib.figure import Figure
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
    | {"verdict": pa.string(), "seeds_needed": pa.int64()}
)


def figure(job: Context, name: str, guests: dict[str, str]) -> None:
    draw(Results(job.layout.root, guests), name)


def report(job: Context, figures: list[str], guests: dict[str, str]) -> None:
    write(Results(job.layout.root, guests), figures)


def leaderboard(job: Context, figures: list[str], guests: dict[str, str]) -> None:
    write_leaderboard(Results(job.layout.root, guests), figures)


def draw(results: Results, name: str, folder: Path | None = None) -> None:
    """Draw a figure of the catalogue, by default into the folder of its results."""
    entry = ENTRIES[name]
    function = getattr(importlib.import_module(entry.module), entry.function.partition(".")[2])
    save_figure(partial(function, results), (folder or results.folder) / "figures", name)


def save_figure(make: Callable[[], Figure], folder: Path, name: str) -> None:
    """Make the figure in the common style, and save it as PDF and PNG."""
    picture = io.BytesIO()
    with matplotlib.rc_context(STYLE):
        drawn = make()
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
