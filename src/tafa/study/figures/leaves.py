"""Reward against the size of a readable policy: Figs. 5 and 6."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tafa.methods.tafa import Tafa
from tafa.study.figures.panels import columns, finish, line, plain_log
from tafa.study.figures.style import line_style
from tafa.study.results.reading import Results

LEAVES = "leaves in all trees"


def rivals(results: Results) -> Figure:
    summary = results.policies
    swept = summary["in_leaf_sweep"] & summary["variant"].isin(["leaves", "main"])
    figure, datasets = columns(_by_lam(summary[swept | (summary["variant"] == "frozen")]))
    for rows, (axes,) in datasets:
        trees = rows[rows["variant"] != "frozen"]
        for method in results.in_order(trees["method"]):
            own = trees[trees["method"] == method]
            size = "max_leaves" if own["variant"].eq("main").all() else "leaves"
            line(axes, own, size, "reward", method, **line_style(results.look(method)))
        _teacher_and_scale(axes, rows)
    return finish(figure, "leaves", "test reward")


def ablations(results: Results) -> Figure:
    looks = {
        "leaves": ("tafa-interp", line_style(results.look("tafa-interp"))),
        "global": ("global", {"color": "#555555", "marker": "s", "linestyle": "--"}),
        "feature-act": ("feature-act", {"color": "#882255", "marker": "o", "linestyle": ":"}),
    }
    summary = results.policies
    students = (summary["method"] == "tafa-interp") & summary["variant"].isin(looks)
    figure, datasets = columns(_by_lam(summary[students | (summary["variant"] == "frozen")]))
    for rows, (axes,) in datasets:
        for variant, (label, style) in looks.items():
            # Bars, since three bands would all but coincide.
            own = rows[rows["variant"] == variant].sort_values("leaves")
            points = own["leaves"], own["reward"], own["reward_margin"]
            axes.errorbar(*points, label=label, elinewidth=0.6, **style)
        _teacher_and_scale(axes, rows)
    return finish(figure, LEAVES, "test reward")


def _by_lam(rows: pd.DataFrame) -> pd.DataFrame:
    """Gives each λ of a dataset a panel of its own."""
    return rows.assign(dataset=rows["dataset"] + rows["lam"].map(", λ = {:g}".format))


def _teacher_and_scale(axes: Axes, rows: pd.DataFrame) -> None:
    for reward in rows.loc[rows["variant"] == "frozen", "reward"]:
        axes.axhline(reward, color=Tafa.look.colour, linewidth=1, label="tafa, the teacher")
    axes.set_xscale("log")
    plain_log(axes.xaxis, steps=(1, 3))
