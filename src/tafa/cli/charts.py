"""Matplotlib's figures as files, and as parts of a page."""

import io
import warnings
from pathlib import Path
from typing import Any

from tafa.cli.output import check_outputs
from tafa.core import TafaError
from tafa.core.files import atomic

FORMATS = ".svg", ".png", ".pdf"


def check_chart(path: Path | None, model: Path) -> None:
    check_outputs([path], [model])
    if path and path.suffix.lower() not in FORMATS:
        raise TafaError(f"cannot draw {path}: its name must end in {' or '.join(FORMATS)}")


def save_chart(figure: Any, path: Path) -> None:
    with atomic(path) as scratch:
        if (suffix := path.suffix.lower()) == ".svg":
            scratch.write_text(svg(figure), encoding="utf-8")
        else:
            try:
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore")
                    warnings.filterwarnings("error", r"Glyph \d+ ")
                    figure.savefig(scratch, format=suffix[1:], dpi=150)
            except UserWarning as warning:
                cure = "save it as SVG, or install such a font and delete Matplotlib's cache"
                letter = chr(int(str(warning).split()[1]))
                cause = f"no installed font has the letter '{letter}'"
                raise TafaError(f"cannot draw {path}: {cause}; {cure}") from None
    print(f"Saved the chart to {path}")


def svg(figure: Any) -> str:
    """Its text stays text, so the viewer's fonts supply the letters that Matplotlib's lack."""
    from matplotlib import rc_context

    text, nothing = io.StringIO(), dict.fromkeys(["Creator", "Date", "Format", "Type"])
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "tafa"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure.savefig(text, format="svg", metadata=nothing)
    return text.getvalue()[text.getvalue().index("<svg") :]
