"""The benchmark at a glance: mean ranks, and what they cost in time."""

from itertools import product
from math import ceil

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from tafa.study.figures.panels import plain_log
from tafa.study.results.ranks import cliques, differing
from tafa.study.results.reading import Results
from tafa.study.results.standings import PROTOCOLS, Standings

NO_RANKS = "Ranks need two methods on one dataset."
# Where a label may stand, in points from its marker, the nearest first.
LABEL_PLACES = [(x, y) for y, x in product((0, 8, -8, 16, -16, 24, -24), (7, -7))]
POINTER = {"arrowstyle": "-", "color": "grey", "linewidth": 0.6, "shrinkA": 0, "shrinkB": 3}


def mean_ranks(results: Results) -> Figure:
    standings = Standings(results)
    places = list(product(standings.kinds, standings.protocols))
    every = [standings.mean_ranks(protocol, kind=kind) for kind, protocol in places]
    height = (1.2 + 0.13 * max(map(len, every))) * len(standings.kinds)
    figure = Figure(figsize=(6.5 * len(standings.protocols), height), layout="constrained")
    panels = figure.subplots(len(standings.kinds), len(standings.protocols), squeeze=False)
    for (kind, protocol), ranks, axes in zip(places, every, panels.flat, strict=True):
        if ranks.empty:
            axes.set_title(NO_RANKS)
            axes.set_axis_off()
            continue
        votes = standings.votes(protocol, kind=kind)
        count = f"{len(votes)} vote{'s' * (len(votes) > 1)}"
        axes.set_title(f"{PROTOCOLS[protocol]}, on {kind} ({count})")
        _diagram(axes, standings, ranks, cliques(list(ranks.index), differing(votes)))
    return figure


def _diagram(
    axes: Axes, standings: Standings, ranks: pd.Series, bars: list[tuple[int, int]]
) -> None:
    """Demšar's: the better half is named on the left, and the other on the right."""
    count, half, top = len(ranks), ceil(len(ranks) / 2), 0.4 * len(bars) + 1.1
    for row, (first, last) in enumerate(bars):
        ends = ranks.iloc[[first, last]] + [-0.06, 0.06]
        axes.plot(ends, [0.5 + 0.4 * row] * 2, color="black", linewidth=2.5, zorder=4)
    for place, (method, rank) in enumerate(ranks.items()):
        is_left, look = place < half, standings.results.look(method)
        edge, y = (0.8, top + place) if is_left else (count + 0.2, top + count - 1 - place)
        axes.plot([rank, rank, edge], [0, y, y], color=look.colour)
        axes.annotate(
            f"{method}  {rank:.1f}" if is_left else f"{rank:.1f}  {method}",
            (edge, y),
            (-4 if is_left else 4, 0),
            textcoords="offset points",
            ha="right" if is_left else "left",
            va="center",
            weight="bold" if method in standings.newcomers else None,
        )
    axes.set(xlim=(0.8, count + 0.2), ylim=(top + half - 0.3, 0), yticks=[])
    axes.set_xticks(range(1, count + 1, ceil(count / 10)))
    axes.xaxis.tick_top()
    axes.spines[:].set_visible(False)
    axes.spines["top"].set_visible(True)
    axes.grid(False)


def rank_and_time(results: Results) -> Figure:
    standings = Standings(results)
    figure = Figure(figsize=(5.2 * len(standings.protocols), 5), layout="constrained")
    panels, points = figure.subplots(1, len(standings.protocols), squeeze=False)[0], []
    kind = next(iter(standings.kinds))
    for protocol, axes in zip(standings.protocols, panels, strict=True):
        ranks = standings.mean_ranks(protocol)
        times = standings.typical_seconds(protocol, "batch_seconds_per_instance")
        points.append({method: (times[method], rank) for method, rank in ranks.items()})
        for method, point in points[-1].items():
            look = results.look(method)
            axes.plot(*point, color=look.colour, marker=look.marker, markersize=8)
        axes.set(title=PROTOCOLS[protocol] if len(ranks) else NO_RANKS, xscale="log")
        axes.set(xlabel="seconds per case, in a batch", ylabel=f"mean rank on {kind} (1 is best)")
        axes.set_ylim(max(len(ranks), 1) + 0.5, 0.5)
        axes.margins(x=0.25)
        plain_log(axes.xaxis)
    figure.draw_without_rendering()  # labels are placed by where things end up
    for axes, named in zip(panels, points, strict=True):
        _label(axes, named, standings.newcomers)
    return figure


def _label(axes: Axes, points: dict[str, tuple[float, float]], bold: list[str]) -> None:
    """Each name takes the nearest place at which it covers and misleads the least.

    The longest go first, since they have the fewest places.
    """
    points = dict(sorted(points.items(), key=lambda named: -len(named[0])))
    centres, radius = np.array([axes.transData.transform(each) for each in points.values()]), 5
    taken = [Bbox([centre - radius, centre + radius]) for centre in centres]
    for own, (name, point) in enumerate(points.items()):
        label = axes.annotate(name, point, (0, 0), textcoords="offset points", va="center")
        label.set(fontweight="bold" if name in bold else "normal", in_layout=False)
        faults = []
        for x, y in LABEL_PLACES:
            label.set(position=(x, y), ha="left" if x > 0 else "right")
            box = label.get_window_extent()
            is_inside = axes.bbox.containsx(box.x0) and axes.bbox.containsx(box.x1)
            near_end = box.x0 if x > 0 else box.x1, box.intervaly.mean()
            is_misleading = np.linalg.norm(centres - near_end, axis=1).argmin() != own
            faults.append(2 * box.count_overlaps(taken) + is_misleading + 4 * (not is_inside))
        x, y = LABEL_PLACES[np.argmin(faults)]
        label.set(position=(x, y), ha="left" if x > 0 else "right")
        taken.append(label.get_window_extent())
        if y:  # off its marker's line, a name could be read as a neighbour's
            axes.annotate("", point, (x, y), textcoords="offset points", arrowprops=POINTER)
