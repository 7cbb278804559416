"""Differences in test reward between two lines of policies, paired on the same cases."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations, product
from math import log
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from tafa.core import Array
from tafa.core.tables import read_table, write_table
from tafa.evaluation.statistics import paired_mean
from tafa.study.context import Context
from tafa.study.receipts import read_receipt
from tafa.study.sweeps import split_folder

EQUAL_ENOUGH = 2**0.5  # a ratio of leaves: half way between two sizes of ddt or sympol
SCHEMA = pa.schema(
    {"dataset": pa.string(), "seed": pa.int64()}
    | dict.fromkeys(["method", "variant", "reference", "reference_variant"], pa.string())
    | dict.fromkeys(["pairs", "cases"], pa.int64())
    | dict.fromkeys(["difference", "se"], pa.float64())
)


class Scored(NamedTuple):
    lam: float
    size: int | None  # its `max_leaves`, in a sweep of them
    leaves: int | None
    buys: bool  # anything at all
    rewards: Array  # of each test case


Line = tuple[str, str]  # a method and a variant
Lines = dict[Line, list[Scored]]
Comparison = tuple[Line, Line, list[tuple[Scored, Scored]]]


def run(job: Context) -> None:
    parts = defaultdict(list)
    for path in job.inputs_named("rollout.json"):
        cell = read_receipt(path)["job"]
        parts[cell["dataset"], int(cell["seed"])].append((cell, path.parent))
    rows = []
    for part, policies in parts.items():
        for ours, theirs, pairs in comparisons(_read(policies)):
            # A policy with `test_rows` was scored on the first cases only.
            gaps = [a.rewards[: len(b.rewards)] - b.rewards[: len(a.rewards)] for a, b in pairs]
            if gaps:
                values = *part, *ours, *theirs, len(gaps), max(map(len, gaps)), *paired_mean(gaps)
                rows.append(dict(zip(SCHEMA.names, values, strict=True)))
    write_table(pa.Table.from_pylist(rows, SCHEMA), job.layout.root / "differences.parquet")


def comparisons(lines: Lines) -> Iterator[Comparison]:
    """Every two methods, and what the sweeps were run to compare. No result affects the pairing."""
    mains = [line for line in lines if line[1] == "main"]
    for ours, theirs in [*permutations(mains, 2), *_sweep_pairs(lines)]:
        if ours in lines and theirs in lines:
            yield ours, theirs, list(_at_equal_settings(lines, ours, theirs))
    for rival in (line for line in mains if line[0] in ("ddt", "sympol")):
        yield ("tafa-interp", "leaves"), rival, list(_at_equal_leaves(lines, rival))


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


def _at_equal_leaves(lines: Lines, rival: Line) -> Iterator[tuple[Scored, Scored]]:
    """Each size of tafa-interp meets the rival that is allowed about its number of leaves."""
    for ours in lines.get(("tafa-interp", "leaves"), []):
        sizes = {each.size: each for each in lines[rival] if each.size and each.lam == ours.lam}
        for size, theirs in sizes.items():
            if abs(log(size / (ours.leaves or 1))) < log(EQUAL_ENOUGH):
                yield ours, theirs


def _read(policies: list[tuple[dict[str, str], Path]]) -> Lines:
    lines: Lines = defaultdict(list)
    for cell, folder in policies:
        fit = read_receipt(folder / "fit.json")["facts"]
        cases, lam = read_table(folder / "rollouts.parquet"), float(cell["lam"])
        variant, size = split_folder(cell["variant"], fit["max_leaves"])
        rewards = -(cases["loss"].to_numpy() + lam * cases["cost"].to_numpy())
        buys = bool(cases["cost"].to_numpy().any())
        lines[cell["method"], variant].append(Scored(lam, size, fit["leaves"], buys, rewards))
    # tafa cannot buy nothing. static does so where validation rows find that nothing pays.
    paying = {each.lam for each in lines.get(("static", "main"), []) if each.buys}
    lines["tafa", "paying"] = [x for x in lines.get(("tafa", "main"), []) if x.lam in paying]
    return dict(lines)
