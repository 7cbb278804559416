"""Which policies are compared with which, case by case, for the claims and the leaderboards."""

from collections.abc import Iterator
from itertools import permutations, product
from math import log
from typing import NamedTuple

import pandas as pd

EQUAL_ENOUGH = 2**0.5  # a ratio of leaves: half way between two sizes of ddt or sympol


class Scored(NamedTuple):
    lam: float
    size: int | None  # its `max_leaves`, in a sweep of them
    leaves: int | None
    buys: bool  # anything at all
    row: int  # in the summary


Line = tuple[str, str]  # a method and a variant
Lines = dict[Line, list[Scored]]
Comparison = tuple[Line, Line, list[tuple[Scored, Scored]]]


def lines_of(policies: pd.DataFrame) -> Lines:
    """From one dataset's and seed's rows of the summary. Policies under a cap are left out."""
    lines: Lines = {}
    for row in policies[policies["max_cost"].isna()].itertuples():
        size, leaves = row.max_leaves if row.in_leaf_sweep else None, row.leaves
        scored = Scored(row.lam, size, None if pd.isna(leaves) else leaves, row.cost > 0, row.Index)
        lines.setdefault((row.method, row.variant), []).append(scored)
    return lines


def comparisons(lines: Lines) -> Iterator[Comparison]:
    """Every two methods, and what the sweeps were run to compare. No result affects the pairing."""
    # tafa cannot buy nothing. static does so where validation rows find that nothing pays.
    paying = {each.lam for each in lines.get(("static", "main"), []) if each.buys}
    lines = lines | {
        ("tafa", "paying"): [x for x in lines.get(("tafa", "main"), []) if x.lam in paying]
    }
    mains = [line for line in lines if line[1] == "main"]
    for ours, theirs in [*permutations(mains, 2), *_sweep_pairs(lines)]:
        if ours in lines and theirs in lines:
            yield ours, theirs, list(_at_equal_settings(lines, ours, theirs))
    for rival in (line for line in mains if line[0] in ("ddt", "sympol")):
        yield ("tafa-interp", "leaves"), rival, list(at_equal_leaves(lines, rival))


def _sweep_pairs(lines: Lines) -> Iterator[tuple[Line, Line]]:
    yield ("tafa", "search-mutation"), ("tafa", "search-plain")
    yield ("tafa-plus", "main"), ("tafa-plus", "bare")
    for method, variant in lines:
        if variant == "main" and method != "tafa":
            yield ("tafa", "paying"), (method, variant)
        elif variant.startswith("budget-mutation-"):
            yield (method, variant), (method, f"budget-plain-{2 * int(variant.split('-')[2])}")
        elif variant.startswith("without-"):
            yield (method, "bare"), (method, variant)
        elif variant in ("global", "feature-act"):
            yield (method, "leaves"), (method, variant)


def _at_equal_settings(lines: Lines, ours: Line, theirs: Line) -> Iterator[tuple[Scored, Scored]]:
    """Two methods are not compared at λ = 0, where nothing has a price. A sweep names its own λ."""
    is_sweep = ours[0] == theirs[0]
    for a, b in product(lines[ours], lines[theirs]):
        if (a.lam, a.size) == (b.lam, b.size) and (a.lam > 0 or is_sweep):
            yield a, b


def at_equal_leaves(lines: Lines, rival: Line) -> Iterator[tuple[Scored, Scored]]:
    """Each size of tafa-interp meets the rival that is allowed about its number of leaves."""
    for ours in lines.get(("tafa-interp", "leaves"), []):
        sizes = {
            each.size: each for each in lines.get(rival, []) if each.size and each.lam == ours.lam
        }
        for size, theirs in sizes.items():
            if abs(log(size / (ours.leaves or 1))) < log(EQUAL_ENOUGH):
                yield ours, theirs
