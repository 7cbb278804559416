"""Runs the golden study, compares it with the record, and with `make golden` records it anew.

The record has each policy's purchases and losses, and the size of its learnt weights. It also has
the built-in datasets in outline, the fingerprint of each result, and each plug-in's identity.
"""

import json
import sys
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd

from tafa.methods import sefa
from tafa.networks.torch_tools import tensor, torch
from tafa.study.planning.graph import JobGraph
from tests.checkout import plan_of, run_in_process
from tests.golden import datasets, plugins
from tests.golden.inputs import write_inputs

FOLDER = Path(__file__).parent
# Another processor rounds differently, which moves numbers a little and may break a near tie.
SAME_CASES, LOSS_TOLERANCE, WEIGHT_TOLERANCE = 0.95, 5e-5, 1e-4
FINGERPRINTS = "result", "fingerprint", "plugins"
ADVICE = """
If you did not mean to change any result, this is a bug in your change. If you did mean to:
- For a change to shared code, raise REVISION in src/tafa/study/planning/fingerprints.py, so that
  stored results count as stale. A change to a plug-in's own module or settings needs no such step.
- Then run `make golden`, and commit tests/golden/."""


def run_study(folder, **overrides):
    """The study's own jobs, in this process. It returns the tables that are about policies."""
    write_inputs(folder)
    with chdir(folder), sefa_in_double_precision():
        graph = JobGraph(plan_of(FOLDER / "study.yaml", **overrides))
        jobs = [job for job in graph.experiments() if job.step != "timing"]
        run_in_process(graph, jobs)
    fingerprints = [
        (job.folder.relative_to("results").as_posix(), job.fingerprint, sorted(_plugins_of(job)))
        for job in jobs
        if job.step == "rollout"
    ]
    return {
        "cases": cases(folder / "results"),
        "weights": weights(folder / "results"),
        "fingerprints": pd.DataFrame(sorted(fingerprints), columns=FINGERPRINTS),
    }


def run_all():
    """Every table of the record, as the code gives it today."""
    with TemporaryDirectory() as scratch:
        tables = run_study(Path(scratch))
        tables["outlines"], fingerprints = datasets.outlines(Path(scratch, "fetched"))
    both = tables["fingerprints"], pd.DataFrame(fingerprints, columns=FINGERPRINTS)
    return tables | {"fingerprints": pd.concat(both), "plugins": plugins.table()}


@contextmanager
def sefa_in_double_precision():
    """In single precision, sefa's training follows the way that the processor rounds.

    The gradient of a bias before a batch normalisation is zero but for rounding. Adam divides it
    by its own size plus 1e-8, and so takes a whole step on noise, unless the noise is far smaller.
    """
    learn = sefa.Sefa.learn

    def learn_in_doubles(self, setup):
        torch.set_default_dtype(torch.float64)
        try:
            return learn(self, setup)
        finally:
            torch.set_default_dtype(torch.float32)

    def doubles(array, device):
        values = tensor(array, device)
        return values.double() if values.is_floating_point() else values

    with patch.object(sefa.Sefa, "learn", learn_in_doubles), patch.object(sefa, "tensor", doubles):
        yield


def recorded():
    return {path.stem: pd.read_parquet(path) for path in FOLDER.glob("*.parquet")}


def moved(old, new):
    """By policy or dataset, how it differs by more than rounding can explain."""
    found, now = {}, dict(list(new["cases"].groupby("policy")))
    sizes = old["weights"].merge(new["weights"], on=["policy", "array"])
    for row in sizes[
        ~np.isclose(sizes["size_x"], sizes["size_y"], WEIGHT_TOLERANCE, 1e-5)
    ].itertuples():
        found[row.policy] = (
            f"the mean size of {row.array} went from {row.size_x:g} to {row.size_y:g}"
        )
    for policy, before in old["cases"].groupby("policy"):
        after = now.get(policy, before[:0])
        if len(after) != len(before):
            found[policy] = f"it has {len(after)} test cases, not {len(before)}"
            continue
        same = before["features"].to_numpy() == after["features"].to_numpy()
        close = np.isclose(before["loss"], after["loss"], LOSS_TOLERANCE, LOSS_TOLERANCE)
        if same.mean() < SAME_CASES or not close[same].all():
            found[policy] = (
                f"{(~(same & close)).sum()} of {len(same)} cases have other purchases or losses"
            )
    return found | datasets.moved(old["outlines"], new["outlines"])


def unexplained(old, new):
    """The results that moved, though their fingerprints say that stored ones are current."""
    both = old["fingerprints"].merge(new["fingerprints"], on=["result", "fingerprint"])
    unchanged = set(both["result"])
    return {result: how for result, how in moved(old, new).items() if result in unchanged}


def describe(results):
    lines = [f"  {result}: {how}" for result, how in sorted(results.items())]
    return "\n".join([f"{len(lines)} results have moved:", *lines[:10], ADVICE])


def policies(results):
    folders = sorted(path.parent for path in results.rglob("agent.npz"))
    return {folder.relative_to(results).as_posix(): folder for folder in folders}


def cases(results):
    """One row for each test case of each policy in a results folder."""
    logs = {
        name: pd.read_parquet(folder / "rollouts.parquet")[["features", "loss"]]
        for name, folder in policies(results).items()
    }
    found = pd.concat(logs, names=["policy", None]).reset_index("policy")
    return found.assign(features=[" ".join(map(str, each)) for each in found["features"]])


def weights(results):
    """The mean size of each agent's arrays. A few updates move these before any purchase."""
    rows = []
    for name, folder in policies(results).items():
        with np.load(folder / "agent.npz") as arrays:
            for place, key in _arrays(json.loads(arrays["manifest"].tobytes())["value"]):
                array = arrays[key]
                if array.dtype.kind == "f" and array.size and np.isfinite(array).all():
                    rows.append((name, place, float(np.abs(array).mean())))
    return pd.DataFrame(rows, columns=["policy", "array", "size"])


def _arrays(node, place="agent"):
    if isinstance(node, dict) and "array" in node:
        yield place, node["array"]
    elif isinstance(node, dict):
        for key, child in (node.get("fields") or node.get("dict") or {}).items():
            yield from _arrays(child, f"{place}.{key}")
    elif isinstance(node, list):
        for index, child in enumerate(node):
            yield from _arrays(child, f"{place}.{index}")


def _plugins_of(job):
    """The modules of the plug-ins that a job and its ancestors run."""
    own = job.arguments["settings"] if job.step == "prepare" else job.arguments
    return {own.get("module")}.union(*map(_plugins_of, job.parents)) - {None}


def main():
    old, new = recorded(), run_all()
    if results := unexplained(old, new):
        sys.exit(f"Not recorded, since no fingerprint has changed.\n{describe(results)}")
    # A dataset whose files are not at hand keeps its record.
    absent = set(old["outlines"]["result"]) - set(new["outlines"]["result"])
    for name in ("outlines", "fingerprints"):
        new[name] = pd.concat([new[name], old[name][old[name]["result"].isin(absent)]])
    for name, table in new.items():
        table.to_parquet(FOLDER / f"{name}.parquet", index=False, compression="zstd")
    if edited := plugins.edited(old["plugins"], new["plugins"]):
        print(f"Recorded as changed, so their stored results are stale: {', '.join(edited)}")


if __name__ == "__main__":
    main()
