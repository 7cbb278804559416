"""When adapting pays: the cost saved over the best fixed set, and where the saving comes from."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from tafa.study.figures.style import line_style
from tafa.study.results.reading import Results
from tafa.study.results.savings import savings
from tafa.study.results.standings import Standings

# Both tune the common predictor, as the fixed sets do, so what they save is due to adapting. One
# only stops early along a fixed order, and the other also chooses for each case.
STOPS, CHOOSES = "cascade", "planner"
COMPARED = [CHOOSES, STOPS, "auto"]
SHOWN = -0.5, 1  # A few datasets have far wider intervals.
NO_SAVINGS = "A saving needs a method that adapts, and one that buys a fixed set."


def over_fixed_sets(results: Results) -> Figure:
    standings = Standings(results)
    table = savings(standings, COMPARED)
    datasets, methods = (list(table.index.unique(level)) for level in ("dataset", "method"))
    has_sources = {STOPS, CHOOSES} <= set(methods)
    size = 5 + 4.5 * has_sources, 1.7 + 0.32 * len(datasets)
    figure = Figure(figsize=size, layout="constrained")
    panels = figure.subplots(1, 1 + has_sources, sharey=True, squeeze=False)[0]
    if table.empty:
        panels[0].set_title(NO_SAVINGS)
        panels[0].set_axis_off()
        return figure

    # The datasets of one kind stand together, with the largest saving first.
    shares = table["saving"].unstack().reindex(datasets)
    kinds = pd.Series({name: kind for kind, names in standings.kinds.items() for name in names})
    places = kinds.map(list(standings.kinds).index)[datasets] - shares[methods[0]].fillna(-9) / 100
    shares = shares.loc[places.sort_values().index]
    _savings(panels[0], results, table, shares.drop(columns=STOPS) if has_sources else shares)
    if has_sources:
        is_known = table["margin"].xs(CHOOSES, level="method").reindex(shares.index) <= 1
        _sources(panels[1], results, shares.where(is_known, axis=0))
    firsts = kinds[shares.index].reset_index(drop=True).drop_duplicates()
    for axes in panels:
        axes.axvline(0, color="black", linewidth=0.8)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.set(xlim=SHOWN, xticks=np.linspace(*SHOWN, 7), ylim=(len(shares) - 0.5, -0.5))
        axes.grid(False, axis="y")
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, 0), borderaxespad=2, ncols=3)
        axes.hlines(firsts.index - 0.5, *SHOWN, color="grey", linewidth=0.6)
    for first, kind in firsts.items():
        panels[0].text(SHOWN[0] + 0.02, first - 0.35, kind, va="top", color="grey", size="small")
    panels[0].set_yticks(range(len(shares)), shares.index)
    return figure


def _savings(axes: Axes, results: Results, table: pd.DataFrame, shares: pd.DataFrame) -> None:
    axes.set_title("Cost saved over the best fixed set, at equal loss")
    offsets = np.linspace(-0.5, 0.5, len(shares.columns) + 2)[1:-1]
    for method, offset in zip(shares, offsets, strict=True):
        own, look = table.xs(method, level="method").reindex(shares.index), results.look(method)
        style = line_style(look) | dict[str, Any](markersize=6, linestyle="")
        places = np.arange(len(shares)) + offset
        axes.errorbar(own["saving"], places, xerr=own["margin"], label=method, **style)


def _sources(axes: Axes, results: Results, shares: pd.DataFrame) -> None:
    axes.set_title(f"Where the {CHOOSES}'s saving comes from")
    parts = {
        "stopping early": (STOPS, shares[STOPS], -0.18),
        "choosing differently": (CHOOSES, shares[CHOOSES] - shares[STOPS], 0.18),
    }
    for label, (method, lengths, offset) in parts.items():
        places, colour = np.arange(len(shares)) + offset, results.look(method).colour
        axes.barh(places, lengths, 0.36, color=colour, label=label, linewidth=0)
