"""Copies what Figs. 1, 7 and 8 show of single policies, so that they can be drawn without them."""

from typing import Any

from tafa.core import storage
from tafa.core.tables import read_table
from tafa.study.context import Context
from tafa.study.layout import Cell
from tafa.study.steps.common import load_agent


def run(job: Context, cells: dict[str, dict[str, str]]) -> None:
    examples: dict[str, Any] = {}
    for name, place in cells.items():
        cell = Cell(**place)
        examples[name] = {"title": f"{cell.dataset}, λ = {cell.lam}"}
        if name == "tree":
            examples[name]["policy"] = load_agent(job.layout, cell, "tafa.trees.policy").policy
        else:
            templates = read_table(job.layout.policy(cell) / "templates.parquet")
            examples[name]["templates"] = templates.to_pylist()
    storage.save(examples, job.layout.root / "examples.npz", compress=True)
