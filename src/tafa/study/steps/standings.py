"""`standings.parquet`: all that the benchmark's leaderboard is made from.

It has the summary's row for each policy, with what a later run needs to be paired with it, and a
row with the reason for each method that was skipped.
"""

from collections import defaultdict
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
from tafa.study.results.layout import GRID, Cell, Layout, Point
from tafa.study.results.reading import Results
from tafa.study.results.receipts import read_job
from tafa.study.results.standings import BLOCKS
from tafa.study.steps import Context
from tafa.study.steps.fitting import load_given
from tafa.study.steps.summary import SUMMARY

# In nats. The same training on another processor rounds differently, and ends this close.
PREDICTOR_TOLERANCE = 0.01
SCHEMA = pa.schema(
    SUMMARY
    | {"reward_blocks": pa.list_(pa.float32())}
    | dict.fromkeys(["split", "predictor", "skipped", "commit"], pa.string())
    | {"predictor_loss": pa.float64(), "classes": pa.int64(), "is_borrowed": pa.bool_()}
    | {"chosen": pa.string(), "family": pa.string(), "features": pa.list_(pa.string())}
    | {"bought_by_class": pa.list_(pa.list_(pa.uint8()))}
)


def standings(
    job: Context, entries: dict[str, dict[str, str]], skips: list[list[str]], published: str | None
) -> None:
    """`entries` has each dataset's family, and a digest of its predictor's settings."""
    summary = read_table(job.layout.root / "summary.parquet").to_pandas()
    rows = []
    for (dataset, seed), policies in summary.groupby(["dataset", "seed"], sort=False):
        part = {"dataset": dataset, "seed": seed} | entries[dataset]
        part |= _givens(job.layout, Cell(dataset, seed)) | {"is_borrowed": False}
        own = [_with_cases(job.layout, row | part) for row in policies.to_dict("records")]
        rows += own + _chosen_from_grids(own)
    for dataset, seed, method, reason in skips:
        part = {"dataset": dataset, "seed": int(seed), "is_borrowed": False}
        rows.append(part | {"method": method, "skipped": reason})
    table = pd.DataFrame(rows, columns=SCHEMA.names)
    if published:
        borrowed = _borrowed(table, Results(Path(published)).table("standings"), published)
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
        "features": problem.features.names,
    }


def _probe(problem: Problem, predictor: Predictor) -> float:
    """The loss on validation rows, from random sets that are the same in every run."""
    rng, count = random_stream(0, "probe"), len(problem.features)
    masks = random_subsets(rng.integers(count + 1, size=CHECK_ROWS), count, rng)
    return float(predictor.losses(problem.valid.batch(CHECK_ROWS, rng), masks).mean(dtype=float))


def _with_cases(layout: Layout, row: dict[str, Any]) -> dict[str, Any]:
    """Add what the policy's log says, since the logs are too large to publish."""
    cell = Cell.of_row(row)
    cases = read_table(layout.folder(cell) / "rollouts.parquet")
    rewards = reward(cases["loss"].to_numpy(), cases["cost"].to_numpy(), row["lam"])
    blocks = [each.mean() for each in np.array_split(rewards, min(BLOCKS, len(rewards)))]
    shares = _bought_by_class(cases, row["classes"], len(row["features"]))
    return row | {
        "variant": cell.variant,
        "commit": read_job(layout.folder(cell) / "fit.json").get("commit"),
        "reward_blocks": np.array(blocks, np.float32),
        "bought_by_class": shares,
    }


def _bought_by_class(cases: pa.Table, classes: int, features: int) -> list[Array] | None:
    """Return the percentage of each class's cases that bought each feature."""
    if not classes:
        return None
    labels, purchases = cases["label"].to_numpy(), cases["features"].combine_chunks()
    counts = np.zeros((classes, features))
    np.add.at(counts, (labels[purchases.value_parent_indices()], purchases.flatten()), 1)
    sizes = np.bincount(labels, minlength=classes).clip(1)
    return list((100 * counts / sizes[:, None]).round().astype(np.uint8))


def _chosen_from_grids(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """At each λ or cap, the member of a grid that is best on validation rows becomes `main`."""
    grids = defaultdict(list)
    for row in rows:
        if row["variant"].startswith(GRID):
            grids[row["method"], _point(row)].append(row)
    chosen = []
    for members in grids.values():
        best = max(members, key=lambda row: row["valid_reward"])
        seconds = sum(row["fit_seconds"] for row in members)  # Choosing took all of these fits.
        chosen.append(best | {"variant": "main", "chosen": best["variant"], "fit_seconds": seconds})
    return chosen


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
            if pd.notna(row["skipped"]) or (row["variant"] == "main" and _point(row) in points):
                rows.append(row | {"is_borrowed": True})
    return rows


def _points(rows: pd.DataFrame) -> set[Point]:
    return set(map(_point, rows[rows["variant"] == "main"].to_dict("records")))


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
