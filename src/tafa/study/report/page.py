"""The paper's report.html: one file, with no script, that opens offline."""

from typing import Any

import pandas as pd

from tafa.study.report import authors, claims
from tafa.study.report.frame import framed
from tafa.study.report.leaderboard import leaderboard
from tafa.study.report.tables import gap, rounded
from tafa.study.report.verdicts import SEEDS, TOO_SMALL, UNCLEAR
from tafa.study.results.reading import Results


def page(results: Results, verdicts: pd.DataFrame, figures: list[str]) -> str:
    beside = authors.quality, authors.decision_times, authors.training_times
    return framed(
        "page.html",
        results,
        figures,
        datasets=results.datasets,
        claims=claims,
        verdicts=verdicts.fillna({"dataset": "", "against": ""}).to_dict("records"),
        leaderboards={
            name: leaderboard(results, name) for name in results.main["dataset"].unique()
        },
        beside=[make(results) for make in beside],
        evidence=evidence,
        to_settle=to_settle if results.by_seed["seed"].nunique() > 1 else lambda _: "",
        TOO_SMALL=TOO_SMALL,
    )


def evidence(value: float, margin: float) -> str:
    if pd.isna(value):
        return "missing"
    return f"{rounded(value)}×" if pd.isna(margin) else gap((value, margin))


def to_settle(row: Any) -> str:
    """Return the words that follow an overall verdict, which only an unclear one has."""
    if row["verdict"] != UNCLEAR:
        return ""
    if pd.isna(seeds := row["seeds_needed"]):
        return f" (even {SEEDS[-1]} seeds would not settle it)"
    return f" (about {seeds:.0f} seeds would settle it)"
