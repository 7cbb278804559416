"""Draws one figure as PNG and PDF."""

import importlib

import matplotlib

from tafa.core.files import atomic
from tafa.study.context import Context
from tafa.study.figures.catalogue import FIGURES
from tafa.study.figures.style import STYLE
from tafa.study.results import Results


def run(job: Context, name: str) -> None:
    draw(Results(job.layout.root), name)


def draw(results: Results, name: str) -> None:
    entry = FIGURES[name]
    function = getattr(importlib.import_module(entry.module), entry.function.partition(".")[2])
    with matplotlib.rc_context(STYLE):
        figure = function(results)
        for kind, metadata in {"png": None, "pdf": {"CreationDate": None}}.items():
            with atomic(results.folder / "figures" / f"{name}.{kind}") as scratch:
                figure.savefig(scratch, format=kind, dpi=150, metadata=metadata)
