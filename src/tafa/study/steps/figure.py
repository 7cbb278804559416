"""Draws one figure as PNG and PDF."""

import importlib

import matplotlib

from tafa.core.files import atomic
from tafa.study.context import Context
from tafa.study.figures.style import STYLE


def run(job: Context, name: str, module: str, function: str, **options: str) -> None:
    draw = getattr(importlib.import_module(module), function)
    with matplotlib.rc_context(STYLE):
        figure = draw(job.inputs[0], **options)
        for kind, metadata in {"png": None, "pdf": {"CreationDate": None}}.items():
            with atomic(job.layout.root / "figures" / f"{name}.{kind}") as scratch:
                figure.savefig(scratch, format=kind, dpi=150, metadata=metadata)
