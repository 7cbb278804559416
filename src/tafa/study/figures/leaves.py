"""Reward against the size of a readable policy: Figs. 5 and 6."""

from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tafa.study.figures.panels import columns, finish, line, plain_log, read_summary
from tafa.study.figures.style import in_order, look, variant_look

LEAVES = "leaves in all trees"


def rivals(path: Path) -> Figure:
    summary = read_summary(path)
    swept = summary["in_leaf_sweep"] & summary["variant"].isin(["leaves", "main"])
    figure, datasets = columns(_by_lam(summary[swept | (summary["variant"] == "frozen")]))
    for rows, (axes,) in datasets:
        trees = rows[rows["variant"] != "frozen"]
        for method in in_order(trees["method"]):
            own = trees[trees["method"] == method]
            line(axes, own, "leaves", "reward", method, **look(method))
            if own["soft_reward"].notna().any():
                label = f"{method}, still soft"
                line(axes, own, "leaves", "soft_reward", label, **variant_look(method, ":"))
        _teacher_and_scale(axes, rows)
    return finish(figure, LEAVES, "test reward")


def ablations(path: Path) -> Figure:
    looks: dict[str, tuple[str, Any]] = {
        "leaves": ("tafa-interp", look("tafa-interp")),
        "global": ("global", variant_look("tafa-interp", "--") | {"marker": "s"}),
        "feature-act": ("feature-act", variant_look("tafa-interp", ":") | {"marker": "o"}),
    }
    # Three bands of one colour would hide the lines.
    summary = read_summary(path).drop(columns="reward_se")
    students = (summary["method"] == "tafa-interp") & summary["variant"].isin(looks)
    figure, datasets = columns(_by_lam(summary[students | (summary["variant"] == "frozen")]))
    for rows, (axes,) in datasets:
        for variant, (label, style) in looks.items():
            line(axes, rows[rows["variant"] == variant], "leaves", "reward", label, **style)
        _teacher_and_scale(axes, rows)
    return finish(figure, LEAVES, "test reward")


def _by_lam(rows: pd.DataFrame) -> pd.DataFrame:
    """Gives each λ of a dataset a panel of its own."""
    return rows.assign(dataset=rows["dataset"] + rows["lam"].map(", λ = {:g}".format))


def _teacher_and_scale(axes: Axes, rows: pd.DataFrame) -> None:
    for reward in rows.loc[rows["variant"] == "frozen", "reward"]:
        axes.axhline(reward, color=look("tafa")["color"], linewidth=1, label="tafa, the teacher")
    axes.set_xscale("log")
    plain_log(axes.xaxis, steps=(1, 2, 5))
