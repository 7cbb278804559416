"""Plain search against mutation, at equal budgets: Figs. 3 and 4."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tafa.methods.tafa import BUDGET_ROUNDS, Tafa
from tafa.study.figures.panels import columns, finish, line
from tafa.study.figures.style import line_style, variant_style
from tafa.study.results.reading import Results

SEARCHES = {"mutation": line_style(Tafa.look), "plain": variant_style(Tafa.look, "--")}


def budget(results: Results) -> Figure:
    rows = _sweep(results, "budget")
    first = rows.iloc[0]
    rows = rows[(rows["dataset"] == first["dataset"]) & (rows["lam"] == first["lam"])]
    rows = rows.assign(budget=rows["variant"].str.split("-").str[2].astype(int))
    figure = Figure(figsize=(11, 3.4), layout="constrained")
    diagram, *panels = figure.subplots(1, 3, width_ratios=[1.25, 1, 1])
    _budget_diagram(diagram)
    for axes, measure in zip(panels, ["accuracy", "reward"], strict=True):
        _both_searches(axes, rows, "budget", measure)
        axes.set(xlabel="distinct candidates scored", ylabel=f"test {measure}")
        axes.set_xticks(sorted(set(rows["budget"])))
    panels[0].set_title(f"(b) {first['dataset']}, λ = {first['lam']:g}", loc="left")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return figure


def plain_and_mutation(results: Results) -> Figure:
    figure, datasets = columns(_sweep(results, "search"))
    for rows, (axes,) in datasets:
        _both_searches(axes, rows, "acquisitions", "accuracy")
    return finish(figure, "acquisitions per case", "test accuracy")


def _sweep(results: Results, name: str) -> pd.DataFrame:
    summary = results.policies
    return summary[summary["variant"].str.startswith(f"{name}-")]


def _both_searches(axes: Axes, rows: pd.DataFrame, x: str, y: str) -> None:
    for search, style in SEARCHES.items():
        line(axes, rows[rows["variant"].str.contains(search)], x, y, f"{search} search", **style)


def _budget_diagram(axes: Axes) -> None:
    colour, gap = Tafa.look.colour, 0.1
    width = (1 - gap * (BUDGET_ROUNDS - 1)) / BUDGET_ROUNDS
    axes.barh(1, 1, height=0.5, color="white", edgecolor=colour, linestyle="--")
    axes.text(0.5, 1, "S random candidates", ha="center", va="center")
    for index in range(BUDGET_ROUNDS):
        left = index * (width + gap)
        axes.barh(0, width, left=left, height=0.5, color=colour)
        label = f"S/{BUDGET_ROUNDS}\n{'mutated' if index else 'random'}"
        axes.text(left + width / 2, 0, label, color="white", ha="center", va="center", size=10)
        if index:
            axes.annotate(
                "", (left, 0), (left - gap, 0), arrowprops={"arrowstyle": "->", "color": "k"}
            )
    axes.text(0, 1.32, "plain search: one round")
    axes.text(0, 0.32, "mutation: each round breeds the next")
    axes.set(xlim=(-0.02, 1.05), ylim=(-0.5, 1.6))
    axes.set_title("(a) One budget, spent two ways", loc="left")
    axes.set_axis_off()
