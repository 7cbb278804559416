"""The manual's guests reach the published leaderboard, through the workflow and from a wheel."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import torch
import yaml

from tafa.core import storable, storage
from tafa.networks.torch_module import TorchModule
from tafa.study.planning.config import merged
from tests.checkout import ROOT, Checkout
from tests.manual import blocks

PUBLISHED = Path("results/published/benchmark")
GUESTS = {"cheapest": ROOT / "docs/benchmark.md", "q_learning": ROOT / "docs/torch.md"}


def through_the_workflow(folder, mirror, warm_start):
    """Both guests share one run, of one seed."""
    checkout, config = Checkout(folder, warm_start), {"seeds": [3]}
    checkout.environment["TAFA_DATA_MIRROR"] = str(mirror)
    shutil.copytree(ROOT / PUBLISHED, folder / PUBLISHED)
    for module, page in GUESTS.items():
        (folder / f"src/{module}.py").write_text(blocks(page, "python")[0], "utf-8")
        own = yaml.safe_load(blocks(page, "yaml")[0])
        config = merged(config, own | {"methods": config.get("methods", []) + own["methods"]})
    (folder / "guests.yaml").write_text(yaml.safe_dump(config), "utf-8")
    checkout.snakemake("guests.yaml", preset="benchmark")
    return folder / config["results_dir"]


def from_a_wheel(folder, mirror):
    """The guide's code runs as a notebook would, where the wheel's copy of tafa comes first."""
    source, site = folder / "source", folder / "site"
    for name in ("src", "workflow", PUBLISHED):
        junk = shutil.ignore_patterns("__pycache__", "*.egg-info")
        shutil.copytree(ROOT / name, source / name, symlinks=True, ignore=junk)
    for name in ("pyproject.toml", "README.md", "config.yaml"):
        shutil.copy(ROOT / name, source)
    options = "--quiet", "--no-deps", "--no-build-isolation", "--no-compile", "--target", site
    subprocess.run([sys.executable, "-m", "pip", "install", *options, source], check=True)
    shutil.rmtree(source)
    check = f"import tafa; assert tafa.__file__.startswith({str(site)!r})"
    code = "\n".join([check, *blocks(GUESTS["q_learning"], "python")])
    environment = os.environ | {"PYTHONPATH": str(site), "TAFA_DATA_MIRROR": str(mirror)}
    subprocess.run([sys.executable, "-c", code], cwd=folder, env=environment, check=True)
    return folder / "ranking"


def test_the_manuals_guests_get_the_same_leaderboard_either_way(tmp_path, mirror, warm_start):
    results = through_the_workflow(tmp_path, mirror, warm_start)
    fitted = pd.read_parquet(results / "jobs.parquet")["method"].dropna()
    assert set(fitted) == {"cheapest", "q-learning"}
    board = pd.read_csv(results / "tables/soft/heart.csv", index_col="Method")
    assert len(board) == 21
    assert board["Against cheapest, margin"].drop("cheapest").gt(0).all()
    assert "This run fitted cheapest, q-learning." in (results / "report.html").read_text("utf-8")

    ranking = from_a_wheel(tmp_path / "notebook", mirror)
    assert len(pd.read_csv(ranking / "tables/ranks.csv")) == 20
    one, other = (
        pd.read_parquet(folder / "summary.parquet").query("method == 'q-learning' and seed == 3")
        for folder in (results, ranking)
    )
    assert one["cost"].nunique() > 3
    assert one["reward"].tolist() == other["reward"].tolist()


@storable("test-normalised")
@dataclass(eq=False)
class Normalised(TorchModule):
    width: int

    def build(self):
        layers = torch.nn.Linear(2, self.width), torch.nn.BatchNorm1d(self.width)
        self.layers = torch.nn.Sequential(*layers, torch.nn.Dropout())


def test_a_stored_torch_module_has_its_weights_and_buffers_and_draws_no_random_number(tmp_path):
    module, x = Normalised(3), torch.arange(10.0).reshape(5, 2)
    module.layers(x)  # This moves the running means.
    storage.save(module, tmp_path / "module.npz")
    before = torch.get_rng_state()
    loaded = storage.load(tmp_path / "module.npz")
    assert torch.equal(before, torch.get_rng_state())
    assert torch.equal(loaded.layers(x), module.eval().layers(x))
    assert module.stored_weights is loaded.stored_weights is None
