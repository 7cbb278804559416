"""When a case should leave the cascade, found by backward induction over some rows."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from tafa.core import Array

MOST_ENDS = 14  # about so many places are tried for the end of a round


class Stops(NamedTuple):
    total: float  # the rows' mean of loss and charges
    bars: Array  # (stages, groups) the uncertainty above which a case goes on
    rounds: Array  # (stages,) the round of each, in rising order


def best_stops(uncertainty: Array, groups: Array, width: int, totals: Array) -> Stops:
    """The arrays are (stages + 1, rows). `totals` is a row's loss and charges if it stops there.

    It is multiplied by the row's weight, if there are any. Each of `width` groups of rows has a
    bar of its own.
    """
    bars, ahead = np.empty((len(totals) - 1, width)), totals[-1]
    for stage in reversed(range(len(bars))):
        given = uncertainty[stage], groups[stage], width, totals[stage]
        _, bars[stage], ahead = _best_step(*given, ahead[None])
    return Stops(float(ahead.mean()), bars, np.arange(len(bars)))


def stops_in_rounds(
    uncertainty: Array, groups: Array, width: int, totals: Array, prices: Array, max_rounds: int
) -> Stops:
    """A round is a run of stages that share a bar. It ends only before a stage that has a price."""
    ends = np.unique([0, *np.flatnonzero(prices), len(prices)])
    if len(ends) > MOST_ENDS:
        ends = ends[np.unique(np.geomspace(1, len(ends), MOST_ENDS + 3).round().astype(int)) - 1]
    ahead, tables, rounds = totals[ends], [], min(max_rounds, len(ends) - 1)
    for left in range(1, rounds + 1):
        steps = [
            _best_step(uncertainty[stage], groups[stage], width, totals[stage], ahead[place + 1 :])
            for place, stage in enumerate(ends[: 1 if left == rounds else -1])
        ]
        ahead = np.array([*(step[2] for step in steps), totals[-1]])
        tables.append(steps)
    # The stages that no case reaches make one more round, so that they add to no other's price.
    bars, numbers, place = np.full((len(prices), width), np.inf), np.full(len(prices), rounds), 0
    for number, steps in enumerate(reversed(tables)):
        if place < len(steps):
            further, bar, _ = steps[place]
            stages = slice(ends[place], ends[place := place + further + 1])
            bars[stages], numbers[stages] = bar, number
    return Stops(float(ahead[0].mean()), bars, numbers)


def held_to_mean(
    stops: Stops,
    uncertainty: Array,
    groups: Array,
    prices: Array,
    mean: float,
    weights: Array | None = None,
) -> Stops:
    """Raises the lowest bars until the rows cost at most `mean`, so the surest cases stop first."""
    # A case decides at the start of each round, by its uncertainty there.
    starts = np.searchsorted(stops.rounds, stops.rounds)
    uncertainty = uncertainty[starts]
    passes = uncertainty > np.take_along_axis(stops.bars, groups[starts], axis=1)
    is_free = (prices == 0)[:, None]

    def is_cheap_enough(floor: float) -> bool:
        goes_on = np.logical_and.accumulate(passes & ((uncertainty > floor) | is_free))
        return bool(prices @ np.average(goes_on, axis=1, weights=weights) <= mean)

    floors = [-np.inf, *np.unique(uncertainty)]
    floor = floors[bisect_left(floors, True, key=is_cheap_enough)]
    return stops._replace(bars=np.maximum(stops.bars, floor))


def _best_step(
    uncertainty: Array, groups: Array, width: int, here: Array, options: Array
) -> tuple[int, Array, Array]:
    """The best of some ways to go on, the bars for it, and each row's total under those."""
    found, savings = [], np.zeros(len(options))
    for group in np.flatnonzero(np.bincount(groups)):
        rows = np.flatnonzero(groups == group)
        rows = rows[np.argsort(uncertainty[rows])]
        levels, firsts = np.unique(uncertainty[rows].round(6), return_index=True)
        by_level = np.add.reduceat(options.take(rows, axis=1) - here[rows], firsts, axis=1)
        saved = np.column_stack([np.zeros(len(options)), by_level.cumsum(axis=1)])  # by stopping
        edges = np.concatenate([[-np.inf], (levels[1:] + levels[:-1]) / 2, [np.inf]])
        found.append((group, edges[saved.argmax(axis=1)]))
        savings += saved.max(axis=1)
    best = int((options.sum(axis=1) - savings).argmin())
    # A group that no row is in here, as after known values, is as hard to stop as any.
    bars = np.full(width, min(each[best] for _, each in found))
    for group, each in found:
        bars[group] = each[best]
    return best, bars, np.where(uncertainty <= bars[groups], here, options[best])
