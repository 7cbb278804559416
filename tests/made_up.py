"""Results with chosen rewards and times, for the tests of what is made from them."""

import pyarrow as pa

from tafa.core import storage
from tafa.core.tables import write_table
from tafa.study.results.provenance import this_run, write_provenance
from tafa.study.results.reading import Results
from tafa.study.steps.differences import DIFFERENCES
from tafa.study.steps.summary import JOBS, SUMMARY

ERROR = 0.01  # of every difference, so that one seed's margin is 0.0196


def results(folder, gaps=None, seconds=None, seeds=(0,), curves=None, accuracy_se=None):
    """`gaps` is by (dataset, ours, theirs), and `seconds` and `curves` by (dataset, method).

    A curve maps numbers of features to accuracies.
    """
    gaps, differences = gaps or {}, []
    lines = {
        (dataset, *f"{side}/main".split("/")[:2]): None
        for dataset, *sides in gaps
        for side in sides
    } | {(dataset, method, "main"): time for (dataset, method), time in (seconds or {}).items()}
    for (dataset, *sides), values in gaps.items():
        names = [part for side in sides for part in f"{side}/main".split("/")[:2]]
        for seed, value in zip(seeds, values if len(seeds) > 1 else [values], strict=True):
            row = dataset, seed, *names, 1, 100, value, ERROR, accuracy_se
            differences.append(dict(zip(DIFFERENCES.names, row, strict=True)))
    alike = {"lam": 0.1, "in_leaf_sweep": False, "n_test": 100, "acquisitions": 3, "reward": -1}
    alike |= {"accuracy": 0.9, "fit_seconds": 1}
    policies = [
        dict(zip(["dataset", "method", "variant"], line, strict=True))
        | alike
        | {"seed": seed, "seconds_per_instance": time or 1}
        for line, time in lines.items()
        for seed in seeds
    ]
    for row in differences:
        if row["variant"] == "leaves" and row["reference_variant"] == "main":
            policies += _trees(alike | {"dataset": row["dataset"], "seed": row["seed"]}, row)
    for (dataset, method), curve in (curves or {}).items():
        line = alike | {"dataset": dataset, "method": method, "variant": "main", "n_test": 5000}
        policies += [
            line
            | {"seed": seed, "lam": 1 / (1 + count), "acquisitions": count, "accuracy": accuracy}
            for count, accuracy in curve.items()
            for seed in seeds
        ]
    jobs = pa.Table.from_pylist(
        [row | {"step": "fit", "cpu_seconds": 36} for row in policies], pa.schema(JOBS)
    )
    write_table(pa.Table.from_pylist(policies, pa.schema(SUMMARY)), folder / "summary.parquet")
    write_table(pa.Table.from_pylist(differences, DIFFERENCES), folder / "differences.parquet")
    write_table(jobs, folder / "jobs.parquet")
    write_provenance(folder, jobs.to_pandas(), [this_run(jobs.to_pandas(), {})])
    storage.save({}, folder / "examples.npz")
    return Results(folder)


def _trees(alike, row):
    """Return a tree of each side, with that gap in reward. Each rival has a size of its own."""
    size = {"ddt": 8, "sympol": 32}[row["reference"]]
    alike = alike | {"in_leaf_sweep": True, "max_leaves": size, "leaves": size}
    return [
        alike | {"method": "tafa-interp", "variant": "leaves"},
        alike | {"method": row["reference"], "variant": "main", "reward": -1 - row["difference"]},
    ]
