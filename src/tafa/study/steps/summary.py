"""Gathers the policies' results into the few small files that figures are made from."""

from functools import cache
from pathlib import Path
from typing import Any

import pyarrow as pa

from tafa.core import storage
from tafa.core.tables import read_table, write_table
from tafa.study.results.layout import Cell, split_folder
from tafa.study.results.provenance import this_run, write_provenance
from tafa.study.results.receipts import read_job, read_receipt
from tafa.study.steps import Context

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
    | {"in_leaf_sweep": pa.bool_(), "max_cost": pa.float64()}
    | dict.fromkeys(["auroc", "macro_f1", "shared_auroc", "shared_macro_f1"], pa.float64())
    | dict.fromkeys(["purchases_needed", "complete_share", "valid_reward"], pa.float64())
)
JOBS = (
    {"step": pa.string(), **KEYS, "variant": pa.string()}
    | dict.fromkeys(["wall_seconds", "cpu_seconds", "peak_mb"], pa.float64())
    | dict.fromkeys(["commit", "fingerprint", "processor"], pa.string())
    | {"max_cost": pa.float64()}
)


def summary(job: Context) -> None:
    """`summary.parquet` has a row for each policy, and `jobs.parquet` one for each job."""

    @cache
    def timings(folder: Path) -> dict[tuple[Any, ...], float]:
        path = folder / "timings.parquet"  # a partial summary goes without
        rows = read_table(path).to_pylist() if path in job.inputs else []
        return {_place(row): row["seconds_per_instance"] for row in rows}

    policies, receipts = [], dict[Path, None]()
    for log in (each for each in job.inputs if each.name == "rollouts.parquet"):
        path = log.with_name("rollout.json")
        policy, variant, method, data = path.parents[:4]
        rollout, fit = (read_receipt(each)["facts"] for each in (path, policy / "fit.json"))
        row = read_job(path) | fit | rollout
        row["seconds_per_instance"] = timings(method).get(_place(row))
        row["variant"], size = split_folder(variant.name, row["max_leaves"])
        row["in_leaf_sweep"] = size is not None
        policies.append(row)
        steps = [data / "prepare.json", data / "predictor.json", variant / "share.json"]
        receipts |= dict.fromkeys([*steps, policy / "fit.json", path, method / "timing.json"])
    jobs = [read_job(path) for path in receipts if path.exists()]

    others = {key: pa.float64() for row in policies for key in row if key.endswith("_reward")}
    table = pa.Table.from_pylist(policies, pa.schema(SUMMARY | others))
    write_table(table, job.layout.root / "summary.parquet")
    write_table(pa.Table.from_pylist(jobs, pa.schema(JOBS)), job.layout.root / "jobs.parquet")


def examples(job: Context, cells: dict[str, list[str]]) -> None:
    """Copy what Figs. 1, 7 and 8 show of single policies, so that they can be drawn alone."""
    found: dict[str, Any] = {}
    for name, place in cells.items():
        cell = Cell(*place)
        folder, lam = job.layout.folder(cell), cell.point.removeprefix("lam=")
        found[name] = {"title": f"{cell.dataset}, λ = {lam}"}
        if name == "tree":
            found[name]["policy"] = storage.load(folder / "agent.npz").policy
        else:
            found[name]["templates"] = read_table(folder / "templates.parquet").to_pylist()
    storage.save(found, job.layout.root / "examples.npz", compress=True)


def provenance(job: Context, config: dict[str, Any]) -> None:
    jobs = read_table(job.layout.root / "jobs.parquet").to_pandas()
    write_provenance(job.layout.root, jobs, [this_run(jobs, config)])


def _place(row: dict[str, Any]) -> tuple[Any, ...]:
    return row["variant"], row["lam"], row.get("max_cost")
