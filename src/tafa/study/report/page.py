"""report.html: one file, with no script, that opens offline."""

import base64
from collections.abc import Iterator
from html import escape
from importlib.resources import files
from string import Template

import pandas as pd

from tafa.study.figures.catalogue import FIGURES
from tafa.study.provenance import read_provenance
from tafa.study.report import authors, claims
from tafa.study.report.leaderboard import leaderboard
from tafa.study.report.tables import Table, gap, rounded
from tafa.study.results import Results


def page(results: Results, verdicts: pd.DataFrame, figures: list[str]) -> str:
    boards = (
        f"<h3>{escape(dataset)}</h3>\n{leaderboard(results, dataset).html()}"
        for dataset in results.main["dataset"].unique()
    )
    beside = authors.quality, authors.decision_times, authors.training_times
    return Template(files(__package__).joinpath("page.html").read_text("utf-8")).substitute(
        scope=escape(scope(results)),
        datasets="".join(f"<th>{escape(name)}</th>" for name in results.datasets),
        claims="\n".join(_claim_rows(verdicts, results.datasets, figures)),
        matches=claims.MATCHES,
        keeps=claims.KEEPS,
        substantially=claims.SUBSTANTIALLY,
        leaderboards="\n".join(boards),
        figures="\n".join(_figure(results, name) for name in figures),
        authors="\n".join(table.html() for make in beside if (table := make(results)).filled_rows),
        provenance=_provenance(results).html(),
    )


def scope(results: Results) -> str:
    seeds = results.table("summary").groupby("dataset", sort=False)["seed"].nunique()
    groups = seeds.index.groupby(seeds).items()
    return "; ".join(f"{', '.join(names)} with {n} seed{'s' * (n > 1)}" for n, names in groups)


def evidence(value: float, margin: float) -> str:
    if pd.isna(value):
        return "missing"
    return f"{rounded(value)}×" if pd.isna(margin) else gap((value, margin))


def _claim_rows(verdicts: pd.DataFrame, datasets: list[str], figures: list[str]) -> Iterator[str]:
    for number, claim in claims.CLAIMS.items():
        own = verdicts[verdicts["claim"] == number]
        link = ""
        if claim.figure in figures:
            link = f' <a href="#{claim.figure}">{FIGURES[claim.figure].title}</a>'
        yield f"<tr><th>{number}. {escape(claim.text)}.{link}</th>"
        yield _cell("Verdict", own[own["dataset"].isna()], "not run")
        yield from (_cell(dataset, own[own["dataset"] == dataset]) for dataset in datasets)
        yield "</tr>"


def _cell(label: str, rows: pd.DataFrame, if_empty: str = "") -> str:
    lines: list[str] = []
    for row in rows.itertuples():
        if pd.isna(row.against):
            lines.insert(0, f'<b class="{row.verdict}">{row.verdict}</b>')
        else:
            text = f"{escape(row.against)} <span>{evidence(row.value, row.margin)}</span>"
            lines.append(f'<small class="{row.verdict}">{text}</small>')
    return f'<td data-label="{escape(label)}">{"".join(lines) or if_empty}</td>'


def _figure(results: Results, name: str) -> str:
    entry, png = FIGURES[name], (results.folder / "figures" / f"{name}.png").read_bytes()
    width = int.from_bytes(png[16:20])  # from the PNG's header
    # On a phone it scrolls sideways, sooner than shrink past reading.
    style = f"min-width: {width * 2 // 5}px; max-width: {width * 2 // 3}px"
    source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    return (
        f'<figure id="{name}"><div class="wide">'
        f'<img alt="{entry.title}" style="{style}" src="{source}"></div>'
        f"<figcaption><b>{entry.title}.</b> {escape(entry.caption)}</figcaption></figure>"
    )


def _provenance(results: Results) -> Table:
    found = read_provenance(results.folder)

    def counted(jobs: dict[str, int]) -> str:
        return "; ".join(f"{name}: {count:,}" for name, count in jobs.items())

    hours = ", ".join(f"{step} {rounded(value)}" for step, value in found["core_hours"].items())
    versions = {
        f"{name} {version}": None
        for run in found["runs"]
        for name, version in {"Python": run["python"], **run["packages"]}.items()
    }
    rows = [["Core-hours", hours], ["Jobs by processor", counted(found["jobs_by_processor"])]]
    rows += [
        [f"Jobs of {part} by commit", counted(n)] for part, n in found["jobs_by_commit"].items()
    ]
    return Table(["", ""], [*rows, ["Packages", ", ".join(versions)]])
