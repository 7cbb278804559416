"""Each method's test reward minus a reference's on the same cases and λ, with an interval."""

from collections import defaultdict
from itertools import product

import numpy as np
import pyarrow as pa

from tafa.core import Array
from tafa.core.contracts import random_stream
from tafa.core.tables import read_table, write_table
from tafa.evaluation.statistics import paired_interval
from tafa.study.context import Context
from tafa.study.receipts import read_receipt

REFERENCES = ("tafa", "tafa-plus", "planner")
SCHEMA = pa.schema(
    dict.fromkeys(["dataset", "method", "reference"], pa.string())
    | dict.fromkeys(["lams", "cases"], pa.int64())
    | dict.fromkeys(["difference", "low", "high"], pa.float64())
)


def run(job: Context) -> None:
    # (dataset, method) → seed → λ → the reward of each test case
    rewards: dict[tuple[str, str], dict[str, dict[float, Array]]] = defaultdict(dict)
    for path in job.inputs_named("rollout.json"):
        cell, log = read_receipt(path)["job"], read_table(path.with_name("rollouts.parquet"))
        lam = float(cell["lam"])
        by_lam = rewards[cell["dataset"], cell["method"]].setdefault(cell["seed"], {})
        by_lam[lam] = -(log["loss"].to_numpy() + lam * log["cost"].to_numpy())

    rows = []
    for ((dataset, method), by_seed), name in product(rewards.items(), REFERENCES):
        reference = rewards.get((dataset, name), {})
        seeds = [seed for seed in by_seed if seed in reference and method != name]
        lams = [lam for lam in by_seed[seeds[0]] if lam in reference[seeds[0]]] if seeds else []
        if lams:
            cases = np.concatenate([_per_case(by_seed[s], reference[s], lams) for s in seeds])
            interval = paired_interval(cases, random_stream(0, dataset, method))
            values = dataset, method, name, len(lams), len(cases), float(cases.mean()), *interval
            rows.append(dict(zip(SCHEMA.names, values, strict=True)))
    write_table(pa.Table.from_pylist(rows, SCHEMA), job.layout.root / "differences.parquet")


def _per_case(ours: dict[float, Array], theirs: dict[float, Array], lams: list[float]) -> Array:
    """The mean over λ. A method with `test_rows` was scored on the first cases only."""
    count = min(len(ours[lams[0]]), len(theirs[lams[0]]))
    return np.mean([ours[lam][:count] - theirs[lam][:count] for lam in lams], axis=0)
