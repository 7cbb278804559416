"""Real interruptions of the real DAG. After each, the same command must finish the study."""

import hashlib
import json
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tafa.data.datasets import grid
from tests.archives import zipped
from tests.checkout import (
    NO_FIGURES,
    SMOKE,
    Checkout,
    assert_same_results,
    plan_of,
    summarise_in_process,
)

SMALL = {
    "sweeps": [],
    "method_settings": {"fragile": {"module": "fragile"}},
    "dataset_settings": {"cube": {"methods": {"tafa": {"lams": [0.06]}}}},
}
FRAGILE = """
import os
from dataclasses import dataclass
from tafa.methods.static import Static

@dataclass(frozen=True)
class Fragile(Static):
    def fit(self, setup, shared, lam):
        if os.environ.get("BREAK_THE_METHOD"):
            raise RuntimeError("the method broke")
        return super().fit(setup, shared, lam)

METHOD = Fragile
"""
LOCAL_GRID = """
from dataclasses import replace
from tafa.data.datasets.grid import Grid

class LocalGrid(Grid):
    files = (replace(Grid.files[0], **{}),)

DATASET = LocalGrid
"""
# It kills the whole run when half of a file is on disk.
KILLER = """
import os, pathlib, signal

replace = pathlib.Path.replace

def die_or_replace(scratch, target):
    for victim in filter(pathlib.Path(target).match, os.environ.get("DIE_WRITING", "").split()):
        if not target.match("checkpoints/*/*") or target.exists():
            os.truncate(scratch, scratch.stat().st_size // 2)
            pathlib.Path("died_writing").write_text(victim)
            os.killpg(int(os.environ["CALLERS_GROUP"]), signal.SIGKILL)
            os.killpg(0, signal.SIGKILL)
    return replace(scratch, target)

pathlib.Path.replace = die_or_replace
"""


def selection(results_dir, methods, omit=NO_FIGURES):
    """The arguments for some methods at one λ. `fragile` is static, until it is told to break."""
    settings = {"results_dir": str(results_dir), "methods": methods, **SMALL}
    return *omit, "--config", *(f"{key}={json.dumps(value)}" for key, value in settings.items())


@pytest.fixture(scope="module")
def study(tmp_path_factory, warm_start):
    checkout = Checkout(tmp_path_factory.mktemp("failures"), warm_start)
    (checkout.folder / "src/fragile.py").write_text(FRAGILE)
    (checkout.folder / "src/killer.py").write_text(KILLER)
    return checkout


@pytest.fixture
def unbroken(study, tmp_path_factory, monkeypatch):
    monkeypatch.syspath_prepend(study.folder / "src")
    folder = str(tmp_path_factory.mktemp("unbroken"))
    return lambda methods: summarise_in_process(
        plan_of(SMOKE, results_dir=folder, methods=methods, **SMALL)
    )


def stamps(folder, pattern):
    found = {path: path.stat().st_mtime_ns for path in folder.glob(pattern)}
    assert found
    return found


def assert_every_file_is_whole(folder):
    for path in folder.rglob("*.parquet"):
        pd.read_parquet(path)
    for path in folder.rglob("*.npz"):
        with np.load(path) as arrays:
            assert all(arrays[name] is not None for name in arrays)


def test_a_kill_in_the_middle_of_a_write(study, unbroken, monkeypatch):
    methods = ["tafa", "dime"]
    results, kept = study.folder / "killed", {}
    finished_before = {
        "loss_cache.parquet": "cube/seed=0/pr*.npz",
        "checkpoints/*/joint.npz": "cube/seed=0/pr*.npz",
        "tafa/main/lam=0.06/rollouts.parquet": "cube/seed=0/tafa/main/loss_cache.parquet",
        "summary.parquet": "cube/**/rollouts.parquet",
    }
    monkeypatch.setitem(study.environment, "IMPORT_FIRST", "killer")
    # Snakemake takes independent jobs in no fixed order, so each run dies at the first it reaches.
    while finished_before:
        monkeypatch.setitem(study.environment, "DIE_WRITING", " ".join(finished_before))
        study.snakemake(*selection("killed", methods), succeeds=False, cores=1)
        victim = (study.folder / "died_writing").read_text()
        assert list(results.rglob(".*.part"))
        assert "checkpoints" in victim or not list(results.rglob(victim))
        assert_every_file_is_whole(results)
        kept = stamps(results, finished_before.pop(victim)) | kept
    monkeypatch.delitem(study.environment, "DIE_WRITING")
    study.snakemake(*selection("killed", methods, omit=()))
    assert (results / "report.html").exists()
    assert_same_results(unbroken(methods), results)
    assert kept == {path: path.stat().st_mtime_ns for path in kept}
    assert "resuming after round 0" in (results / "cube/seed=0/dime/main/share.log").read_text()
    assert not list(results.rglob(".*.part"))


def test_a_failing_method(study, unbroken, monkeypatch):
    results, methods = study.folder / "failed", ["exact-greedy", "fragile"]
    monkeypatch.setitem(study.environment, "BREAK_THE_METHOD", "yes")
    assert "the method broke" in study.snakemake(*selection("failed", methods), succeeds=False)
    assert not list(results.glob("*.parquet"))
    assert set(pd.read_parquet(results / "partial/summary.parquet")["method"]) == {"exact-greedy"}
    kept = stamps(results, "cube/**/rollouts.parquet")
    monkeypatch.delitem(study.environment, "BREAK_THE_METHOD")
    study.snakemake(*selection("failed", methods))
    assert_same_results(unbroken(methods), results)
    assert kept.items() < stamps(results, "cube/**/rollouts.parquet").items()
    assert not (results / "partial").exists()


@pytest.fixture
def small_disk(study, tmp_path, monkeypatch):
    """A real file system of 16 MB, which holds Snakemake's own records as well as the results."""
    mount = f"mount -t tmpfs -o size=16m none '{tmp_path}' && echo mounted && read until_the_end"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["env", "unshare", "-rm", "sh", "-c", mount], **pipes) as holder:
        if not holder.stdout.readline():
            pytest.skip("needs Linux with user namespaces, to mount a small disk")
        enter = ["nsenter", "-t", str(holder.pid), "--user", "--mount", "--preserve-credentials"]
        monkeypatch.setattr(study, "prefix", [*enter, "env", "-C", study.folder])
        monkeypatch.setitem(study.environment, "WARM_START", "")  # the server cannot see this disk
        records = study.folder / ".snakemake"
        records.rename(study.folder / "records")
        records.symlink_to(tmp_path)
        yield Path(f"/proc/{holder.pid}/root{tmp_path}")
        records.unlink()
        (study.folder / "records").rename(records)


def test_a_full_disk(study, unbroken, small_disk, tmp_path):
    methods = ["tafa"]
    results, arguments = small_disk / "results", selection(tmp_path / "results", methods)
    (small_disk / "ballast").write_bytes(bytes(16 * 2**20 - 400_000))
    output = study.snakemake(*arguments, succeeds=False, cores=1)
    assert "No space left on device" in output
    assert_every_file_is_whole(results)
    assert not (results / "summary.parquet").exists()
    kept = stamps(results, "cube/seed=0/pr*.npz")
    (small_disk / "ballast").unlink()
    study.snakemake(*arguments)
    assert_same_results(unbroken(methods), results)
    assert kept == stamps(results, "cube/seed=0/pr*.npz")


def test_a_truncated_download(study, tmp_path, monkeypatch):
    table = pd.DataFrame(np.random.default_rng(0).random((400, 11)), columns=grid.FEATURES)
    table["stabf"] = np.where(table["tau2"] > 0.5, "stable", "unstable")
    content, (file,) = table.to_csv(index=False).encode(), grid.Grid.files
    archive = zipped({file.members[0]: content})

    class Publisher(BaseHTTPRequestHandler):
        sends = len(archive) // 2

        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Length", str(len(archive)))
            self.end_headers()
            self.wfile.write(archive[: self.sends])

    server = ThreadingHTTPServer(("127.0.0.1", 0), Publisher)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    changes = {
        "urls": (f"http://127.0.0.1:{server.server_port}/grid.zip",),
        "sha256": hashlib.sha256(content).hexdigest(),
    }
    (study.folder / "src/local_grid.py").write_text(LOCAL_GRID.format(changes))
    monkeypatch.setitem(study.environment, "no_proxy", "127.0.0.1")
    arguments = *NO_FIGURES, "--config", "datasets=[cube,grid]", "methods=[static]"
    arguments += (
        "dataset_settings={grid: {data: {module: local_grid}, predictor: {kind: gaussian}}}",
    )
    results = study.folder / "cut"

    output = study.snakemake(*arguments, "results_dir=cut", succeeds=False)
    assert f"IncompleteRead({Publisher.sends} bytes read" in output
    assert not (results / "raw" / file.path).exists()
    kept = stamps(results, "cube/**/rollouts.parquet")
    Publisher.sends = len(archive)
    study.snakemake(*arguments, "results_dir=cut")
    server.shutdown()
    assert (results / "raw" / file.path).read_bytes() == content
    assert set(pd.read_parquet(results / "summary.parquet")["dataset"]) == {"cube", "grid"}
    whole = shutil.copytree(results / "raw", tmp_path / "raw").parent
    entry = {"grid": {"predictor": {"kind": "gaussian"}}}
    selected = {"datasets": ["cube", "grid"], "methods": ["static"], "dataset_settings": entry}
    assert_same_results(
        summarise_in_process(plan_of(SMOKE, results_dir=str(whole), **selected)), results
    )
    assert kept == stamps(results, "cube/**/rollouts.parquet")
