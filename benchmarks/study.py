"""The default study's own models: its first seed, at each dataset's fixed λ."""

import subprocess
import sys
from pathlib import Path

from tafa.core import Setup, storage
from tafa.study.results.layout import Cell, Point
from tafa.study.steps.fitting import load_given
from tools.published import default_plan


class Study:
    def __init__(self):
        self.plan = default_plan()
        self.layout = self.plan.layout

    def cell(self, dataset, method="tafa", lam=None):
        point = Point(lam or self.plan.dataset(dataset)["tree_lams"][0])
        return Cell(dataset, str(self.plan.config["seeds"][0]), method, "main", str(point))

    def setup(self, dataset):
        return Setup(*load_given(self.layout, self.cell(dataset)))

    def agent(self, dataset, method, lam=None):
        return storage.load(self.layout.folder(self.cell(dataset, method, lam)) / "agent.npz")

    def build(self, files):
        """Does nothing after a run of the study. A dataset that cannot be had is reported later."""
        subprocess.run([Path(sys.executable).with_name("snakemake"), "--", *files], check=False)
