"""What jobs do. A step is a function of its name, which `tafa.study.job` calls with a `Context`."""

import os
from pathlib import Path
from typing import NamedTuple

from tafa.study.results.layout import Cell, Layout

# The module of each step.
STEPS = {
    step: f"{__name__}.{module}"
    for module, steps in {
        "data": ["fetch", "prepare"],
        "fitting": ["predictor", "share", "fit"],
        "evaluation": ["rollout", "timing"],
        "summary": ["summary", "examples", "provenance"],
        "differences": ["differences"],
        "standings": ["standings"],
        "report": ["figure", "report", "leaderboard"],
    }.items()
    for step in steps
}


class Context(NamedTuple):
    layout: Layout
    cell: Cell
    fingerprint: str
    inputs: list[Path]  # given only to the summary

    @property
    def folder(self) -> Path:
        return self.layout.folder(self.cell)

    @property
    def device(self) -> str:
        return os.environ.get("TAFA_DEVICE", "cpu")
