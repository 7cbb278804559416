"""A column of panels a dataset, and the lines that go in them."""

from collections.abc import Iterator
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from tafa.study.results.curves import are_near

SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def columns(
    summary: pd.DataFrame, rows: int = 1, **options: Any
) -> tuple[Figure, Iterator[tuple[pd.DataFrame, Any]]]:
    """A figure, and each dataset's rows with its column of axes."""
    datasets = list(summary.groupby("dataset", sort=False))
    size = max(2.2 * len(datasets), 6), 2.3 * rows + 0.9
    figure = Figure(figsize=size, layout="constrained")
    axes = figure.subplots(rows, len(datasets), squeeze=False, **options).T
    for (name, own), column in zip(datasets, axes, strict=True):
        column[0].set_title(name + " (accuracy: 1 − loss)" * bool(own["is_regression"].any()))
    return figure, zip((rows for _, rows in datasets), axes, strict=True)


def line(axes: Axes, rows: pd.DataFrame, x: str, y: str, label: str, **look: Any) -> None:
    """A line, with a 95% band where `y` has a margin. Across a jump in features it is dotted."""
    rows = rows.sort_values([x, y])
    points = rows[[x, y]].to_numpy(float)
    if x == "acquisitions":
        distant = np.flatnonzero(~are_near(points[:-1, 0], points[1:, 0]))
        for first in distant:
            axes.plot(*points[first : first + 2].T, color=look["color"], linestyle=":", lw=1)
        points = np.insert(points, distant + 1, np.nan, axis=0)
    if len(rows):
        axes.plot(*points.T, label=label, **look)
    if f"{y}_margin" in rows:
        margin = rows[f"{y}_margin"]
        axes.fill_between(
            rows[x], rows[y] - margin, rows[y] + margin, color=look["color"], alpha=0.12, lw=0
        )


def plain_log(axis: Any, steps: tuple[float, ...] = (1,)) -> None:
    """Label a log axis without mathtext, which the style turns off."""
    axis.set_major_locator(LogLocator(subs=steps))
    axis.set_major_formatter(FuncFormatter(_tick_label))
    axis.set_minor_formatter(NullFormatter())


def _tick_label(value: float, _: object) -> str:
    if value >= 0.1:
        return f"{value:g}"
    return "10" + str(round(np.log10(value))).translate(SUPERSCRIPTS)


def finish(figure: Figure, x_label: str, *y_labels: str) -> Figure:
    """Label the outer axes, and put one legend above all panels."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
        place: Any = axes.get_subplotspec()
        if place.is_first_col():
            axes.set_ylabel(y_labels[place.rowspan.start])
    figure.supxlabel(x_label, fontsize="medium")
    if entries:
        per_row = max(1, int(figure.get_figwidth() / (0.7 + 0.085 * max(map(len, entries)))))
        evenly = ceil(len(entries) / ceil(len(entries) / per_row))
        figure.legend(entries.values(), entries, loc="outside upper center", ncols=evenly)
    return figure
