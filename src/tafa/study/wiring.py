"""Each job's inputs and arguments. A job reruns when, and only when, one of them changes."""

import json
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

from tafa.data.sources import SOURCES
from tafa.study.code import code_digest
from tafa.study.layout import Cell
from tafa.study.plan import Plan
from tafa.study.tables import table_files


class Job(NamedTuple):
    step: str  # a module of `tafa.study.steps`
    arguments: dict[str, Any]  # of its `run`, after the context
    files: list[Path]
    modules: tuple[str, ...] = ()  # that the step imports by name


class Wiring:
    """One method a rule. Each takes the rule's wildcards."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.layout = plan, plan.layout

    def inputs(self, rule: Callable[[Any], Job]) -> Callable[[Any], list[str]]:
        return lambda wildcards: list(map(str, rule(wildcards).files))

    def call(self, rule: Callable[[Any], Job]) -> Callable[[Any], str]:
        def text(wildcards: Any) -> str:
            job = rule(wildcards)
            code = code_digest(f"tafa.study.steps.{job.step}", *job.modules)
            return json.dumps({"step": job.step, "code": code, **job.arguments}, sort_keys=True)

        return text

    def fetch(self, wildcards: Any) -> Job:
        return Job("fetch", {"file": wildcards.file}, [])

    def prepare(self, wildcards: Any) -> Job:
        cell = Cell.of(wildcards)
        settings = self.plan.dataset(cell.dataset)["data"]
        if settings["source"] == "table":
            files = table_files(settings)
        else:
            files = [self.layout.raw / file.path for file in SOURCES[settings["source"]]]
        return Job("prepare", {"cell": asdict(cell), "settings": settings}, files)

    def predictor(self, wildcards: Any) -> Job:
        cell = Cell.of(wildcards)
        settings = self.plan.dataset(cell.dataset).get("predictor", {})
        arguments = {"cell": asdict(cell), "settings": settings}
        return Job("predictor", arguments, [self.layout.data(cell) / "problem.npz"])

    def share(self, wildcards: Any) -> Job:
        cell = Cell.of(wildcards)
        used = {"name", "module", *(self.plan.method(cell).shared_settings() or {})}
        recipe = {key: value for key, value in self.plan.recipe(cell).items() if key in used}
        arguments = {"cell": asdict(cell), "recipe": recipe}
        return Job("share", arguments, self._given(cell), (self.plan.module(cell),))

    def fit(self, wildcards: Any) -> Job:
        cell = Cell.of(wildcards)
        arguments: dict[str, Any] = {"cell": asdict(cell), "recipe": self.plan.recipe(cell)}
        files = self._given(cell)
        if teacher := self.plan.teacher(cell):
            arguments["teacher"] = asdict(teacher) | {"module": self.plan.module(teacher)}
            files.append(self.layout.policy(teacher) / "agent.npz")
        elif owner := self.plan.shared_by(cell):
            arguments["shared_variant"] = owner.variant
            files.append(self.shared_file(owner))
        return Job("fit", arguments, files, (self.plan.module(cell),))

    def rollout(self, wildcards: Any) -> Job:
        cell = Cell.of(wildcards)
        arguments = {
            "cell": asdict(cell),
            "module": self.plan.module(cell),
            "test_rows": self.plan.test_rows(cell),
        }
        files = [self.layout.data(cell) / "test.npz", self.layout.policy(cell) / "agent.npz"]
        return Job("rollout", arguments, [*self._given(cell), *files], (self.plan.module(cell),))

    def timing(self, wildcards: Any) -> Job:
        group = Cell.of(wildcards)
        cells = self.plan.cells_of(group.dataset, [group.method])
        policies = list(dict.fromkeys((cell.variant, cell.lam) for cell in cells))
        arguments = {
            "cell": asdict(group),
            "module": self.plan.module(group),
            "policies": policies,
            "seconds": self.plan.config["timing_seconds"],
        }
        folders = [self.layout.policy(replace(group, variant=v, lam=lam)) for v, lam in policies]
        files = [
            self.layout.data(group) / "test.npz",
            *(folder / "agent.npz" for folder in folders),
        ]
        return Job("timing", arguments, files, (self.plan.module(group),))

    def shared_file(self, owner: Cell) -> Path:
        return self.layout.variant(owner) / self.plan.method(owner).shared_file

    def stage(self, name: str, dataset: str) -> list[str]:
        """The files of one stage of one dataset, for the named targets."""
        layout, dataset = self.layout, self.plan.runs_as(dataset)
        cells = self.plan.cells_of(dataset, ["tafa"] if name in TAFA_STAGES else None)
        owners = [owner for cell in cells if (owner := self.plan.shared_by(cell))]
        files = {
            "prepare": (layout.data(cell) / "problem.npz" for cell in cells),
            "predictor": (layout.data(cell) / "predictor.npz" for cell in cells),
            "loss_cache": map(self.shared_file, owners),
            "share": map(self.shared_file, owners),
            "templates": (layout.policy(cell) / "templates.parquet" for cell in cells),
            "fit": (layout.policy(cell) / "agent.npz" for cell in cells),
            "rollout": (layout.policy(cell) / "rollouts.parquet" for cell in cells),
            "timing": (layout.method(cell) / "timings.parquet" for cell in cells),
        }
        return list(dict.fromkeys(map(str, files[name])))

    def _given(self, cell: Cell) -> list[Path]:
        return [self.layout.data(cell) / name for name in ("problem.npz", "predictor.npz")]


TAFA_STAGES = ("loss_cache", "templates")
STAGES = ("prepare", "predictor", *TAFA_STAGES, "share", "fit", "rollout", "timing")
