"""The default study's own models: seed 0, at each dataset's fixed λ."""

import subprocess
import sys
from pathlib import Path

import yaml

from tafa.core import Setup
from tafa.study.config import validate
from tafa.study.layout import Cell, lam_text
from tafa.study.plan import Plan
from tafa.study.steps.common import load_agent, load_given


class Study:
    def __init__(self):
        config = yaml.safe_load(Path("config.yaml").read_text(encoding="utf-8"))
        self.plan = Plan(validate(config, Path("workflow/schemas/config.schema.yaml")))
        self.layout = self.plan.layout

    def cell(self, dataset, method="tafa"):
        lam = lam_text(self.plan.dataset(dataset)["tree_lams"][0])
        return Cell(dataset, "0", method, "main", lam)

    def setup(self, dataset):
        return Setup(*load_given(self.layout, self.cell(dataset)))

    def agent(self, dataset, method):
        cell = self.cell(dataset, method)
        return load_agent(self.layout, cell, self.plan.module(cell))

    def build(self, files):
        """Does nothing after a run of the study. A dataset that cannot be had is reported later."""
        subprocess.run([Path(sys.executable).with_name("snakemake"), "--", *files], check=False)
