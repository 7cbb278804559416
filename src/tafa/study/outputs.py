"""What the study ends with: the summary, the figures that its cells can fill, and the report."""

import shutil
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

from tafa.core import TafaError
from tafa.core.files import drop_scratch
from tafa.study.context import Context
from tafa.study.figures.catalogue import DIFFERENCES, EXAMPLES, FIGURES, SUMMARY, drawable
from tafa.study.layout import Cell, Layout
from tafa.study.plan import Plan
from tafa.study.wiring import Job

# Where a run happens to keep its files says nothing about its results.
PRIVATE_KEYS = ("results_dir", "data_mirror")


class Outputs:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.layout = plan, plan.layout

    def summary(self, wildcards: Any) -> Job:
        return Job("summary", {}, self._results(self.plan.cells))

    def differences(self, wildcards: Any) -> Job:
        return Job("differences", {}, self._rollouts(self.plan.cells))

    def examples(self, wildcards: Any) -> Job:
        cells = self._examples
        files = [self.layout.policy(cell) / "agent.npz" for cell in cells.values()]
        return Job("examples", {"cells": {name: asdict(c) for name, c in cells.items()}}, files)

    def provenance(self, wildcards: Any) -> Job:
        config = {key: value for key, value in self.plan.config.items() if key not in PRIVATE_KEYS}
        return Job("provenance", {"config": config}, [self.layout.root / "jobs.parquet"])

    def figure(self, wildcards: Any) -> Job:
        entry = FIGURES[wildcards.figure]
        files = [self.layout.root / name for name in entry.reads]
        return Job("figure", {"name": wildcards.figure}, files, (entry.module,))

    def report(self, wildcards: Any) -> Job:
        names = [SUMMARY, DIFFERENCES, EXAMPLES, "provenance.json"]
        names += [f"figures/{name}.png" for name in self.figures]
        return Job("report", {"figures": self.figures}, [self.layout.root / name for name in names])

    @cached_property
    def figures(self) -> list[str]:
        return drawable({cell.variant for cell in self.plan.cells} | set(self._examples))

    def closing_words(self) -> str:
        root = self.layout.root.resolve()
        if not (root / "report.html").exists():
            return f"The results are in {root}"
        places = {"Summary": SUMMARY, "Figures": "figures", "Report": "report.html"}
        return "\n".join([*self.plan.notices, *(f"{k}: {root / v}" for k, v in places.items())])

    def drop_partial(self) -> None:
        shutil.rmtree(self.layout.root / "partial", ignore_errors=True)
        # Other runs may be alive in folders of their own below this one, as the presets' are.
        for scratch in self.layout.root.glob(".*.part"):
            scratch.unlink()
        for folder in ("raw", "figures", "logs", *self.plan.defined):
            drop_scratch(self.layout.root / folder)

    def salvage(self) -> str:
        """After a failure, summarise what did finish, in a folder that says it is partial."""
        cells = [cell for cell in self.plan.cells if self._is_finished(cell)]
        advice = "The failed jobs' messages are above. The same command resumes the run."
        if len(cells) in (0, len(self.plan.cells)):
            return advice
        partial = Layout(self.layout.root / "partial")
        finished = [path for path in self._results(cells) if path.exists()]
        try:
            _summarise(partial, finished, {cell.variant for cell in cells})
        except (TafaError, OSError) as error:  # a full disk stops this too
            return f"error: {error}\n{advice}"
        done = f"{len(cells)} of {len(self.plan.cells)} policies finished"
        return f"{done}; their summary and figures are in {partial.root.resolve()}\n{advice}"

    def _results(self, cells: list[Cell]) -> list[Path]:
        timings = dict.fromkeys(self.layout.method(cell) / "timings.parquet" for cell in cells)
        return [*self._rollouts(cells), *timings]

    def _rollouts(self, cells: list[Cell]) -> list[Path]:
        return [self.layout.policy(cell) / "rollout.json" for cell in cells]

    def _is_finished(self, cell: Cell) -> bool:
        """A failed job's outputs are deleted, but older results that came after it are not."""
        steps = [self.layout.data(cell) / name for name in ("prepare.json", "predictor.json")]
        if owner := self.plan.shared_by(cell):
            steps.append(self.layout.variant(owner) / "share.json")
        if teacher := self.plan.teacher(cell):
            steps.append(self.layout.policy(teacher) / "fit.json")
        steps.append(self.layout.policy(cell) / "fit.json")
        result = self.layout.policy(cell) / "rollout.json"
        return result.exists() and all(
            step.exists() and step.stat().st_mtime <= result.stat().st_mtime for step in steps
        )

    @cached_property
    def _examples(self) -> dict[str, Cell]:
        """The policies that Figs. 1, 7 and 8 show: cube's, as in the paper, if it is there."""
        found: dict[str, Cell] = {}
        for cell in sorted(self.plan.cells, key=lambda cell: cell.dataset != "cube"):
            is_tree_lam = float(cell.lam) in self.plan.dataset(cell.dataset).get("tree_lams", [])
            if cell.variant == "search-mutation":
                found.setdefault("mutation", cell)
            elif cell == Cell("cube", cell.seed, "tafa-interp", "main", cell.lam) and is_tree_lam:
                found.setdefault("tree", cell)
        return found


def _summarise(partial: Layout, finished: list[Path], variants: set[str]) -> None:
    from tafa.study.steps import figure, summary

    job = Context(partial, Cell(), "", finished)
    summary.run(job)
    for name in drawable(variants):
        if FIGURES[name].reads == (SUMMARY,):
            figure.run(job, name)
