"""The benchmark's curves: a row for each dataset, and a few methods in each column."""

from math import ceil

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from tafa.study.figures.style import line_style
from tafa.study.results.reading import Results
from tafa.study.results.standings import Standings

LINES_IN_A_PANEL = 4
MOST_NEWCOMERS = 2  # so few are drawn in every column
STRAY_SHARE = 0.1  # of the points, which may lie outside a panel
BACKDROP = {"color": "#dddddd", "linewidth": 0.8, "zorder": 1}
YARDSTICK = {"linestyle": "--", "marker": "", "linewidth": 1}


def soft(results: Results) -> Figure:
    return _multiples(Standings(results), "soft", "cost", "mean cost of a case")


def hard(results: Results) -> Figure:
    return _multiples(Standings(results), "hard", "max_cost", "cap on each case's cost")


def _multiples(standings: Standings, protocol: str, x: str, x_label: str) -> Figure:
    results, rows = standings.results, standings.policies.query("protocol == @protocol")
    groups = _groups(standings, results.in_order(rows["method"]))
    datasets = list(rows.groupby("dataset", sort=False))
    size = max(2.3 * len(groups) + 0.6, 4), 1.7 * len(datasets) + 1.3
    figure = Figure(figsize=size, layout="constrained")
    grid = figure.subplots(len(datasets), len(groups), sharex="row", sharey="row", squeeze=False)
    styles = {
        method: line_style(results.look(method))
        | (YARDSTICK if results.is_yardstick(method) else {})
        for method in rows["method"].unique()
    }
    for (dataset, own), panels in zip(datasets, grid, strict=True):
        name, quality = _quality(own)
        points = own.assign(x=own[x], y=quality).groupby(
            ["method", "lam", "max_cost"], dropna=False
        )
        means = points[["x", "y"]].mean().assign(low=points["y"].min(), high=points["y"].max())
        curves = dict(list(means.sort_values("x").groupby("method")))
        for group, axes in zip(groups, panels, strict=True):
            for method, curve in curves.items():
                axes.plot(curve["x"], curve["y"], **styles[method] if method in group else BACKDROP)
                if method in group and results.only:
                    band = {"color": styles[method]["color"], "alpha": 0.15, "linewidth": 0}
                    axes.fill_between(curve["x"], curve["low"], curve["high"], **band)
            axes.grid(False)
        _zoom(panels[0], pd.concat(curves), zooms_x=protocol == "soft")
        panels[0].set_ylabel(f"{dataset}\n{name}")
        if protocol == "hard":
            panels[0].set_xticks(own[x].unique())
    for group, top, bottom in zip(groups, grid[0], grid[-1], strict=True):
        _legend(top, {method: styles[method] for method in group})
        bottom.set_xlabel(x_label)
    if results.only:
        figure.supxlabel("Bands span the seeds.", fontsize="small")
    figure.align_ylabels()
    return figure


def _groups(standings: Standings, methods: list[str]) -> list[list[str]]:
    """The methods of each column. Yardsticks and a few newcomers are in all of them."""
    newcomers = standings.newcomers if len(standings.newcomers) <= MOST_NEWCOMERS else []
    in_all = [m for m in methods if m in newcomers or standings.results.is_yardstick(m)]
    rest = np.array([method for method in methods if method not in in_all])
    columns = max(ceil(len(rest) / LINES_IN_A_PANEL), 1)
    return [[*group.tolist(), *in_all] for group in np.array_split(rest, columns)]


def _zoom(axes: Axes, points: pd.DataFrame, zooms_x: bool) -> None:
    """A few stray points, such as those that buy nothing, would squeeze the rest together."""
    if len(points) < 1 / STRAY_SHARE:
        return
    low, high = points["y"].quantile([STRAY_SHARE, 1])
    if high > low:
        axes.set_ylim(low - 0.15 * (high - low), high + 0.08 * (high - low))
    least, most = points.loc[points["y"] >= low, "x"].quantile([0, 1 - STRAY_SHARE / 2])
    if zooms_x and most > least:
        axes.set_xlim(least - 0.08 * (most - least), most + 0.15 * (most - least))


def _quality(rows: pd.DataFrame) -> tuple[str, pd.Series]:
    """With two classes one is often rare, and then accuracy hardly tells methods apart."""
    if rows["accuracy"].isna().all():
        return "1 − loss", 1 - rows["loss"]
    return (
        ("AUROC", rows["auroc"]) if rows["classes"].max() == 2 else ("accuracy", rows["accuracy"])
    )


def _legend(axes: Axes, styles: dict[str, dict]) -> None:
    handles = [Line2D([], [], **style) for style in styles.values()]
    spacing = {"handlelength": 1.5, "columnspacing": 0.8, "handletextpad": 0.4}
    axes.legend(handles, styles, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, **spacing)
