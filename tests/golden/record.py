"""Runs the golden study, compares it with the record, and with `make golden` records it anew.

The record has each policy's purchases and losses, the size of its learnt weights, and
its fingerprint.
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
from tests.golden.inputs import write_inputs

FOLDER = Path(__file__).parent
# Another processor rounds differently, which moves numbers a little and may break a near tie.
SAME_CASES, LOSS_TOLERANCE, WEIGHT_TOLERANCE = 0.95, 5e-5, 1e-4
ADVICE = """
If you did not mean to change any result, this is a bug in your change. If you did mean to:
- For a change to shared code, raise REVISION in src/tafa/study/planning/fingerprints.py, so that
  stored results count as stale. A change to a plug-in's own module or settings needs no such step.
- Then run `make golden`, and commit tests/golden/."""


def run_study(folder, **overrides):
    """The study's own jobs, in this process. It returns the three tables of the record."""
    write_inputs(folder)
    with chdir(folder), sefa_in_double_precision():
        graph = JobGraph(plan_of(FOLDER / "study.yaml", **overrides))
        jobs = [job for job in graph.experiments() if job.step != "timing"]
        run_in_process(graph, jobs)
    fingerprints = [
        (job.folder.relative_to("results").as_posix(), job.fingerprint)
        for job in jobs
        if job.step == "rollout"
    ]
    return {
        "cases": cases(folder / "results"),
        "weights": weights(folder / "results"),
        "fingerprints": pd.DataFrame(sorted(fingerprints), columns=["policy", "fingerprint"]),
    }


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
    """By policy, how its results differ by more than rounding can explain."""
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
    return found


def unexplained(old, new):
    """The policies that moved, though their fingerprints say that stored results are current."""
    unchanged = set(old["fingerprints"].merge(new["fingerprints"])["policy"])
    return {policy: how for policy, how in moved(old, new).items() if policy in unchanged}


def describe(policies):
    lines = [f"  {policy}: {how}" for policy, how in sorted(policies.items())]
    return "\n".join([f"The results of {len(lines)} policies have moved:", *lines[:10], ADVICE])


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


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        tables = run_study(Path(scratch))
    if policies_moved := unexplained(recorded(), tables):
        sys.exit(f"Not recorded, since no fingerprint has changed.\n{describe(policies_moved)}")
    for name, table in tables.items():
        table.to_parquet(FOLDER / f"{name}.parquet", index=False, compression="zstd")
