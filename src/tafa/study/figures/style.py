"""One look for all figures, and one colour and marker a method."""

import zlib
from typing import Any

import seaborn

STYLE: Any = {
    **seaborn.axes_style("ticks"),
    **seaborn.plotting_context("paper", font_scale=1.1),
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

# Paul Tol's muted scheme, which stays distinct under the common kinds of colour blindness. This
# project's own two methods are from his vibrant one.
METHODS = {
    "tafa": ("#332288", "o"),
    "tafa-plus": ("#0077BB", "h"),
    "planner": ("#EE7733", "*"),
    "tafa-interp": ("#88CCEE", "^"),
    "tafa-student": ("#44AA99", "v"),
    "aaco": ("#CC6677", "s"),
    "dime": ("#DDCC77", "D"),
    "jafa": ("#117733", "P"),
    "static": ("#000000", "x"),
    "static-anova": ("#999999", "+"),
    "ddt": ("#AA4499", "X"),
    "sympol": ("#999933", "p"),
    "exact-greedy": ("#555555", "1"),
}
GUEST_COLOUR, GUEST_MARKERS = "#882255", "<>dH8"


def look(method: str) -> dict[str, Any]:
    guest = GUEST_COLOUR, GUEST_MARKERS[zlib.crc32(method.encode()) % len(GUEST_MARKERS)]
    colour, marker = METHODS.get(method, guest)
    return {"color": colour, "marker": marker, "zorder": 3 if method == "tafa" else 2}


def variant_look(method: str, dashes: str) -> dict[str, Any]:
    """A variant keeps its method's colour, with a broken line and hollow markers."""
    return look(method) | {"linestyle": dashes, "markerfacecolor": "white", "markersize": 5}


def in_order(methods: Any) -> list[str]:
    present = set(methods)
    return [method for method in METHODS if method in present] + sorted(present - set(METHODS))
