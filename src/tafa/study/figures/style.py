"""One style for all figures.

Each method declares its own colour. The papers' methods use Paul Tol's muted scheme, which stays
distinct under the common kinds of colour blindness, and ours use his vibrant one.
"""

from typing import Any

import seaborn

from tafa.core import Look

STYLE: Any = {
    **seaborn.axes_style("ticks"),
    **seaborn.plotting_context("paper", font_scale=1.25),
    "axes.grid": True,
    "grid.color": "#ebebeb",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "lines.markersize": 4,
    "lines.linewidth": 1.3,
    "pdf.fonttype": 42,
    "text.parse_math": False,  # a name with a $ stays text
}


def line_style(look: Look) -> dict[str, Any]:
    """The first method of the legend is drawn on top."""
    return {"color": look.colour, "marker": look.marker, "zorder": 3 if look.place == 1 else 2}


def variant_style(look: Look, dashes: str) -> dict[str, Any]:
    """A variant keeps its method's colour, with a broken line and hollow markers."""
    return line_style(look) | {"linestyle": dashes, "markerfacecolor": "white", "markersize": 5}
