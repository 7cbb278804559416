"""Compares lines of policies on the same test cases, which only their logs allow."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
import pyarrow as pa

from tafa.core import Array
from tafa.core.objective import reward
from tafa.core.tables import read_table, write_table
from tafa.evaluation.statistics import paired_mean
from tafa.study.report.pairs import comparisons, lines_of
from tafa.study.results.curves import weights_in_lead
from tafa.study.results.layout import Cell, Layout
from tafa.study.results.reading import Results
from tafa.study.steps import Context

DIFFERENCES = pa.schema(
    {"dataset": pa.string(), "seed": pa.int64()}
    | dict.fromkeys(["method", "variant", "reference", "reference_variant"], pa.string())
    | dict.fromkeys(["pairs", "cases"], pa.int64())
    | dict.fromkeys(["difference", "se", "accuracy_se"], pa.float64())
)


def differences(job: Context) -> None:
    results = Results(job.layout.root)
    rows = [
        dict(zip(DIFFERENCES.names, (*part, *values), strict=True))
        for part, policies in results.by_seed.groupby(["dataset", "seed"], sort=False)
        for values in _of_one_seed(job.layout, policies, results.curves)
    ]
    write_table(pa.Table.from_pylist(rows, DIFFERENCES), job.layout.root / "differences.parquet")


def _of_one_seed(layout: Layout, policies: pd.DataFrame, curves: pd.DataFrame) -> Iterator[Any]:
    curves = curves[curves.index.isin(policies.index)]
    scores = {index: _scores(layout, row) for index, row in policies.to_dict("index").items()}
    for ours, theirs, pairs in comparisons(lines_of(policies)):
        # A policy with `test_rows` was scored on the first cases only.
        sides = [(scores[a.row][0], scores[b.row][0]) for a, b in pairs]
        if gaps := [a[: len(b)] - b[: len(a)] for a, b in sides]:
            error = None
            if ours[1] == theirs[1] == "main":
                weights = weights_in_lead(curves, ours[0], theirs[0])
                if rights := [scores[row][1] for row in weights.index]:
                    error = paired_mean(rights, weights.to_numpy())[1]
            yield *ours, *theirs, len(gaps), max(map(len, gaps)), *paired_mean(gaps), error


def _scores(layout: Layout, policy: dict[Any, Any]) -> tuple[Array, Array]:
    """Return each case's reward, and whether its answer was right."""
    cases = read_table(layout.folder(Cell.of_row(policy)) / "rollouts.parquet")
    loss, cost, answer, label = (
        cases[x].to_numpy() for x in ("loss", "cost", "prediction", "label")
    )
    return reward(loss, cost, policy["lam"]), answer == label
