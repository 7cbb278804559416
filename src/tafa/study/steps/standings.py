"""`standings.parquet`: all that the benchmark's leaderboard is made from.

It has the summary's row for each policy, with what a later run needs to be paired with it, and a
row with the reason for each method that was skipped.
"""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from tafa.core import Array, Predictor, Problem, storage
from tafa.core.objective import reward
from tafa.core.sampling import CHECK_ROWS, random_stream, random_subsets
from tafa.core.tables import read_table, write_table
from tafa.study.figures.catalogue import STANDINGS
from tafa.study.planning.comparison import refusal
from tafa.study.planning.fingerprints import digest
from tafa.study.results.layout import Cell, Layout, Point
from tafa.study.results.standings import BLOCKS
from tafa.study.steps import Context
from tafa.study.steps.fitting import load_given
from tafa.study.steps.summary import SUMMARY

# In nats. The same training on another processor rounds differently, and ends this close.
PREDICTOR_TOLERANCE = 0.01
SCHEMA = pa.schema(
    SUMMARY
    | {"reward_blocks": pa.list_(pa.float32())}
    | dict.fromkeys(["split", "predictor", "skipped"], pa.string())
    | {"predictor_loss": pa.float64(), "classes": pa.int64(), "is_borrowed": pa.bool_()}
)


def standings(
    job: Context, predictors: dict[str, str], skips: list[list[str]], published: str | None
) -> None:
    """`predictors` has a digest of each dataset's predictor settings."""
    summary = read_table(job.layout.root / "summary.parquet").to_pandas()
    summary = summary.query("variant == 'main' and not in_leaf_sweep")
    rows = []
    for (dataset, seed), policies in summary.groupby(["dataset", "seed"], sort=False):
        part = {"dataset": dataset, "seed": seed, "predictor": predictors[dataset]}
        part |= _givens(job.layout, Cell(dataset, seed)) | {"is_borrowed": False}
        for row in policies.to_dict("records"):
            rows.append(row | part | {"reward_blocks": _blocks(job.layout, row)})
    for dataset, seed, method, reason in skips:
        part = {"dataset": dataset, "seed": int(seed), "is_borrowed": False}
        rows.append(part | {"method": method, "skipped": reason})
    table = pd.DataFrame(rows, columns=SCHEMA.names)
    if published:
        borrowed = _borrowed(table, read_table(Path(published, STANDINGS)).to_pandas(), published)
        table = pd.DataFrame([*rows, *borrowed], columns=SCHEMA.names)
    write_table(pa.Table.from_pandas(table, SCHEMA), job.layout.root / STANDINGS)


def _givens(layout: Layout, cell: Cell) -> dict[str, Any]:
    """What all methods were given. Values are left out of the digest, since rounding moves them."""
    (problem, common), test = load_given(layout, cell), storage.load(layout.data(cell) / "test.npz")
    parts, prices = (problem.train, problem.valid, test["rows"]), problem.prices
    labels = [len(rows) if problem.task.is_regression else rows.y.tolist() for rows in parts]
    tariff = [each.tolist() for each in (prices.price, prices.alone, prices.panel)], prices.cap
    return {
        "split": digest(test["index"].tolist(), labels, problem.features.names, tariff),
        "predictor_loss": _probe(problem, common),
        "classes": problem.task.n_classes,
    }


def _probe(problem: Problem, predictor: Predictor) -> float:
    """The loss on validation rows, from random sets that are the same in every run."""
    rng, count = random_stream(0, "probe"), len(problem.features)
    masks = random_subsets(rng.integers(count + 1, size=CHECK_ROWS), count, rng)
    return float(predictor.losses(problem.valid.batch(CHECK_ROWS, rng), masks).mean(dtype=float))


def _blocks(layout: Layout, row: dict[str, Any]) -> Array:
    """The mean reward in each of a few runs of test cases."""
    point = str(_point(row))
    folder = layout.folder(Cell(row["dataset"], row["seed"], row["method"], "main", point))
    cases = read_table(folder / "rollouts.parquet")
    rewards = reward(cases["loss"].to_numpy(), cases["cost"].to_numpy(), row["lam"])
    blocks = np.array_split(rewards, min(BLOCKS, len(rewards)))
    return np.array([each.mean() for each in blocks], np.float32)


def _point(row: dict[str, Any]) -> Point:
    return Point.of_row(row["lam"], row["max_cost"])


def _borrowed(own: pd.DataFrame, published: pd.DataFrame, folder: str) -> list[dict[str, Any]]:
    """The published rows of the methods that this run leaves out, at the points that it has."""
    rows = []
    for (dataset, seed), ours in own.groupby(["dataset", "seed"], sort=False):
        known = published[published["dataset"] == dataset]
        if ours["lam"].isna().all() or set(known["method"]) <= set(ours["method"]):
            continue
        theirs = known[known["seed"] == seed]
        if difference := _difference(ours, theirs):
            raise refusal(dataset, seed, folder, difference)
        points = _points(ours)
        for row in theirs[~theirs["method"].isin(ours["method"])].to_dict("records"):
            if pd.notna(row["skipped"]) or _point(row) in points:
                rows.append(row | {"is_borrowed": True})
    return rows


def _points(rows: pd.DataFrame) -> set[Point]:
    return set(map(_point, rows.dropna(subset="lam").to_dict("records")))


def _difference(ours: pd.DataFrame, theirs: pd.DataFrame) -> str | None:
    """Return what differs that the settings, which were compared at the start, could not show."""
    own, other = (rows.dropna(subset="lam").iloc[0] for rows in (ours, theirs))
    if own["split"] != other["split"]:
        return "the rows, their split or the prices differ"
    if own["n_test"] != other["n_test"]:
        return f"its split has {other['n_test']:.0f} test rows, and this one {own['n_test']:.0f}"
    if abs(own["predictor_loss"] - other["predictor_loss"]) > PREDICTOR_TOLERANCE:
        losses = f"{own['predictor_loss']:.3f} here, and {other['predictor_loss']:.3f} there"
        return f"the common predictor differs, with a validation loss of {losses}"
    return None
