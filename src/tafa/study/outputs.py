"""What the study ends with: the summary, and the figures that its cells can fill."""

import shutil
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from tafa.study.context import Context
from tafa.study.layout import Cell, Layout, lam_text
from tafa.study.plan import Plan
from tafa.study.wiring import Job

# Each figure that is drawn from the summary: its module and function, and a cell that it needs.
FROM_SUMMARY: dict[str, tuple[str, str, Callable[[Cell], bool]]] = {
    "fig2": ("comparison", "accuracy_and_time", lambda cell: cell.variant == "main"),
    "fig2_shared": ("comparison", "shared_accuracy", lambda cell: cell.variant == "main"),
    "reward": ("comparison", "reward", lambda cell: cell.variant == "main"),
    "training_time": ("comparison", "training_time", lambda cell: cell.variant == "main"),
    "fig3": ("search", "budget", lambda cell: cell.variant.startswith("budget-")),
    "fig4": ("search", "plain_and_mutation", lambda cell: cell.variant.startswith("search-")),
    "fig5": ("leaves", "rivals", lambda cell: cell.variant.startswith(("leaves-", "main-"))),
    "fig6": ("leaves", "ablations", lambda cell: cell.variant.startswith("global-")),
    "repairs": ("repairs", "worth", lambda cell: cell.variant == "bare"),
}


class Outputs:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.layout = plan, plan.layout

    def summary(self, wildcards: Any) -> Job:
        return Job("summary", {}, self._results(self.plan.cells))

    def differences(self, wildcards: Any) -> Job:
        cells = [cell for cell in self.plan.cells if cell.variant == "main" and float(cell.lam) > 0]
        return Job("differences", {}, [self.layout.policy(cell) / "rollout.json" for cell in cells])

    def figure(self, wildcards: Any) -> Job:
        return self.figures[wildcards.figure]

    @cached_property
    def figures(self) -> dict[str, Job]:
        jobs = _summary_figures(self.plan.cells, self.layout)
        mutated = [cell for cell in self.plan.cells if cell.variant == "search-mutation"]
        if mutated:
            cell = min(mutated, key=lambda cell: cell.dataset != "cube")
            source = self.layout.policy(cell) / "templates.parquet"
            jobs["fig1"] = _figure("fig1", "mutation", "mutation_round", source, cell=cell)
        for cell in self._cube_trees()[:1]:
            source = self.layout.policy(cell) / "agent.npz"
            jobs["fig7"] = _figure("fig7", "stages", "first_stage", source, cell=cell)
            jobs["fig8"] = _figure("fig8", "stages", "second_stage", source, cell=cell)
        return jobs

    def figure_files(self) -> list[Path]:
        return [self.layout.root / "figures" / f"{name}.png" for name in self.figures]

    def closing_words(self) -> str:
        root = self.layout.root.resolve()
        if not (root / "figures").is_dir():
            return f"The results are in {root}"
        places = [f"Summary: {root / 'summary.parquet'}", f"Figures: {root / 'figures'}"]
        return "\n".join([*self.plan.notices, *places])

    def drop_partial(self) -> None:
        shutil.rmtree(self.layout.root / "partial", ignore_errors=True)

    def salvage(self) -> str:
        """After a failure, summarise what did finish, in a folder that says it is partial."""
        from tafa.study.steps import figure, summary

        cells = [cell for cell in self.plan.cells if self._is_finished(cell)]
        advice = "The failed jobs' messages are above. The same command resumes the run."
        if len(cells) in (0, len(self.plan.cells)):
            return advice
        partial = Layout(self.layout.root / "partial")
        finished = [path for path in self._results(cells) if path.exists()]
        summary.run(Context(partial, Cell(), "", finished))
        for job in _summary_figures(cells, partial).values():
            figure.run(Context(partial, Cell(), "", job.files), **job.arguments)
        done = f"{len(cells)} of {len(self.plan.cells)} policies finished"
        return f"{done}; their summary and figures are in {partial.root.resolve()}\n{advice}"

    def _results(self, cells: list[Cell]) -> list[Path]:
        timings = dict.fromkeys(self.layout.method(cell) / "timings.parquet" for cell in cells)
        return [*(self.layout.policy(cell) / "rollout.json" for cell in cells), *timings]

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

    def _cube_trees(self) -> list[Cell]:
        if "cube" not in self.plan.datasets or "tafa-interp" not in self.plan.methods:
            return []
        cell = Cell("cube", self.plan.seeds[0], "tafa-interp", "main")
        lams = self.plan.dataset("cube").get("tree_lams", [])
        return [replace(cell, lam=lam_text(lam)) for lam in lams]


def _summary_figures(cells: list[Cell], layout: Layout) -> dict[str, Job]:
    return {
        name: _figure(name, module, function, layout.root / "summary.parquet")
        for name, (module, function, needs) in FROM_SUMMARY.items()
        if any(map(needs, cells))
    }


def _figure(name: str, module: str, function: str, source: Path, cell: Cell | None = None) -> Job:
    path = f"tafa.study.figures.{module}"
    arguments = {"name": name, "module": path, "function": function}
    if cell:
        arguments["title"] = f"{cell.dataset}, λ = {cell.lam}"
    return Job("figure", arguments, [source], (path,))
