"""Gathers the receipts: `summary.parquet` has a row a policy, and `jobs.parquet` a row a job."""

from functools import cache
from pathlib import Path
from typing import Any

import pyarrow as pa

from tafa.core.tables import read_table, write_table
from tafa.study.context import Context
from tafa.study.receipts import read_receipt
from tafa.study.sweeps import split_folder

KEYS = {"dataset": pa.string(), "method": pa.string(), "seed": pa.int64(), "lam": pa.float64()}
MEASURES = [
    *("accuracy", "loss", "acquisitions", "cost", "reward", "shared_accuracy", "shared_loss"),
    *("fit_seconds", "seconds_per_instance", "batch_seconds_per_instance", "prepare_seconds"),
    *("reward_se", "objective", "soft_reward"),
]
SUMMARY = (
    KEYS
    | {"max_leaves": pa.int64(), "leaves": pa.int64(), "variant": pa.string(), "n_test": pa.int64()}
    | dict.fromkeys(MEASURES, pa.float64())
    | {"in_leaf_sweep": pa.bool_()}
)
JOBS = (
    {"step": pa.string(), **KEYS, "variant": pa.string()}
    | dict.fromkeys(["wall_seconds", "cpu_seconds", "peak_mb"], pa.float64())
    | dict.fromkeys(["commit", "fingerprint", "processor"], pa.string())
)


def run(job: Context) -> None:
    @cache
    def timings(folder: Path) -> dict[tuple[str, float], float]:
        path = folder / "timings.parquet"  # a partial summary goes without
        rows = read_table(path).to_pylist() if path in job.inputs else []
        return {(row["variant"], row["lam"]): row["seconds_per_instance"] for row in rows}

    policies, receipts = [], dict[Path, None]()
    for path in job.inputs_named("rollout.json"):
        policy, variant, method, data = path.parents[:4]
        rollout, fit = read_receipt(path), read_receipt(policy / "fit.json")
        row = _typed(rollout["job"]) | fit["facts"] | rollout["facts"]
        row["seconds_per_instance"] = timings(method).get((variant.name, row["lam"]))
        row["variant"], size = split_folder(variant.name, row["max_leaves"])
        row["in_leaf_sweep"] = size is not None
        policies.append(row)
        steps = [data / "prepare.json", data / "predictor.json", variant / "share.json"]
        receipts |= dict.fromkeys([*steps, policy / "fit.json", path, method / "timing.json"])
    jobs = [_typed(read_receipt(path)["job"]) for path in receipts if path.exists()]

    others = {key: pa.float64() for row in policies for key in row if key.endswith("_reward")}
    summary = pa.Table.from_pylist(policies, pa.schema(SUMMARY | others))
    write_table(summary, job.layout.root / "summary.parquet")
    write_table(pa.Table.from_pylist(jobs, pa.schema(JOBS)), job.layout.root / "jobs.parquet")


def _typed(job: dict[str, Any]) -> dict[str, Any]:
    """A receipt has its cell as the wildcards had it: text, and empty where it does not apply."""
    row = {key: value for key, value in job.items() if value != ""}
    return row | {
        key: kind(row[key]) for key, kind in (("seed", int), ("lam", float)) if key in row
    }
