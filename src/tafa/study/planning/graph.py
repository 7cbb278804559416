"""Each job's inputs, arguments and fingerprint. A job reruns when its fingerprint changes."""

import hashlib
import json
from dataclasses import dataclass, field, fields, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from tafa.core.plugins import Catalogue
from tafa.data.datasets import SOURCES, source_of
from tafa.methods.registry import METHODS
from tafa.predictors import PREDICTORS
from tafa.study.figures import catalogue
from tafa.study.planning import identities
from tafa.study.planning.config import DATA_KEYS
from tafa.study.planning.fingerprints import REVISION, all_code, digest
from tafa.study.planning.plan import Plan
from tafa.study.results.layout import Cell
from tafa.study.steps import STEPS

UNSET = "None", "False", "{}"
LOSS_CACHE = "loss_cache.parquet"
# The step that writes each of the files that figures read.
WRITTEN_BY = {
    catalogue.SUMMARY: "summary",
    catalogue.DIFFERENCES: "differences",
    catalogue.EXAMPLES: "examples",
    catalogue.STANDINGS: "standings",
    "provenance.json": "provenance",
}
REPORTS_READ = {
    "report": (catalogue.SUMMARY, catalogue.DIFFERENCES, catalogue.EXAMPLES, "provenance.json"),
    "leaderboard": (catalogue.STANDINGS, "provenance.json"),
}
# For the named targets: how many of a cell's fields a rule's jobs have, and the file to ask for.
TARGETS = {
    "prepare": (2, "problem.npz"),
    "predictor": (2, "predictor.npz"),
    "templates": (5, "templates.parquet"),
    "fit": (5, "agent.npz"),
    "rollout": (5, "rollouts.parquet"),
    "timing": (3, "timings.parquet"),
}


@dataclass(frozen=True, eq=False)
class Job:
    step: str
    cell: Cell
    folder: Path  # of its outputs
    arguments: dict[str, Any]  # of the step's function, after the context
    reads: list[tuple["Job", str]]  # each parent, and the name of its file
    code: str = ""  # a digest of whatever else decides the result
    module: str | None = None  # of its plug-in
    user_files: list[Path] = field(default_factory=list)

    @cached_property
    def inputs(self) -> list[str]:
        return [*(f"{job.folder}/{name}" for job, name in self.reads), *map(str, self.user_files)]

    @cached_property
    def parents(self) -> list["Job"]:
        return list(dict.fromkeys(job for job, _ in self.reads))

    @cached_property
    def fingerprint(self) -> str:
        if self.step == "fetch":
            return self.code
        parents = [job.fingerprint for job in self.parents]
        return digest(self.step, self.cell, self.arguments, self.code, parents, REVISION)

    @cached_property
    def modules(self) -> list[str]:
        """The plug-ins that define what it and its ancestors store."""
        return sorted({self.module or ""}.union(*(job.modules for job in self.parents)) - {""})

    @cached_property
    def call(self) -> str:
        """What `tafa.study.job` is given. Snakemake reruns a job whose call has changed."""
        about = {"step": self.step, "cell": self.cell, "fingerprint": self.fingerprint}
        return json.dumps(about | {"modules": self.modules, **self.arguments}, sort_keys=True)


class JobGraph:
    """The method `_fit` describes the jobs of the step `fit`, and so on."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.layout = plan, plan.layout
        self.job = cache(lambda step, *key: getattr(self, f"_{step}")(*key))
        sources = {SOURCES.module(d.source, d.module) for d in map(plan.data, plan.defined)}
        self.remote_files = {
            file.path: (module, file)
            for module in sorted(sources)
            for file in SOURCES.find(module, module).files
        }
        # These methods' two steps have rules of their own, `loss_cache` and `templates`.
        self.cache_users = [m for m, kind in plan.classes.items() if kind.shared_file == LOSS_CACHE]
        self.examples = catalogue.examples(plan.cells, plan.dataset)
        if plan.is_benchmark:
            self.figures = catalogue.drawable(plan.protocols, catalogue.BENCHMARK_FIGURES)
        else:
            self.figures = catalogue.drawable({*map(catalogue.fills, plan.cells), *self.examples})

    def experiments(self) -> list[Job]:
        """The jobs from `prepare` to `timing`. Each comes after its parents."""
        return [job for job in self.leading_to(self.job("summary")) if job.cell.dataset]

    def leading_to(self, last: Job) -> list[Job]:
        """Return this job and all that it needs, each after its parents."""
        found: dict[Job, None] = {}

        def visit(job: Job) -> None:
            if job not in found:
                for parent in job.parents:
                    visit(parent)
                found[job] = None

        visit(last)
        return list(found)

    def predictor_digest(self, dataset: str) -> str:
        module, fitter = self.plan.predictor(dataset)
        return digest(module, _settings(fitter))

    def stage(self, rule: str, dataset: str) -> list[str]:
        """The files of one rule on one dataset, for the named targets."""
        step = {"loss_cache": "share", "templates": "fit"}.get(rule, rule)
        methods = None if step == rule else self.cache_users
        cells = self.plan.cells_of(self.plan.runs_as(dataset), methods)
        if step == "share":
            owners = filter(None, map(self.plan.shared_by, cells))
            files = [self.layout.folder(c) / self.plan.method(c).shared_file for c in owners]
        else:
            depth, name = TARGETS[rule]
            files = [self.layout.folder(Cell(*cell[:depth])) / name for cell in cells]
        given = [] if step == "prepare" else self.splits(cells)
        return list(dict.fromkeys(map(str, [*files, *(job.folder / name for job, name in given)])))

    def splits(self, cells: list[Cell]) -> list[tuple[Job, str]]:
        """The files that all jobs of these cells read.

        Naming them as inputs of every job would slow the planning. So a job names its parent's
        file, and the final targets name these, which makes Snakemake restore any that are missing.
        """
        files = {"problem.npz": "prepare", "test.npz": "prepare", "predictor.npz": "predictor"}
        places = dict.fromkeys(Cell(*cell[:2]) for cell in cells)
        return [(self.job(step, cell), name) for cell in places for name, step in files.items()]

    def _fetch(self, path: str) -> Job:
        module, file = self.remote_files[path]
        identity = identities.as_stored(path, identities.of_file(file))
        return Job("fetch", Cell(), self.layout.raw, {"module": module, "path": path}, [], identity)

    def _prepare(self, cell: Cell) -> Job:
        data = self.plan.data(cell.dataset)
        source, module = source_of(data), SOURCES.module(data.source, data.module)
        # Keys that are not set are left out, so that adding one for all datasets reruns none.
        settings = {key: getattr(data, key) for key in DATA_KEYS}
        settings = {key: value for key, value in settings.items() if str(value) not in UNSET}
        arguments = {"settings": settings | {"module": module, "options": _settings(source)}}
        reads = [(self.job("fetch", file.path), file.path) for file in source.files]
        files = source.local_files(data)
        contents = [hashlib.sha256(path.read_bytes()).hexdigest() for path in files]
        code = digest(_identity(SOURCES, module), contents)
        folder = self.layout.folder(cell)
        return Job("prepare", cell, folder, arguments, reads, code, data.module, files)

    def _predictor(self, cell: Cell) -> Job:
        module, fitter = self.plan.predictor(cell.dataset)
        arguments = {"module": module, "settings": _settings(fitter)}
        reads = [(self.job("prepare", cell), "problem.npz")]
        code = _identity(PREDICTORS, module)
        return Job("predictor", cell, self.layout.folder(cell), arguments, reads, code, module)

    def _share(self, cell: Cell) -> Job:
        return self._fitting("share", cell, [], self.plan.method(cell).shared_settings())

    def _fit(self, cell: Cell) -> Job:
        method, reads = self.plan.method(cell), []
        if teacher := self.plan.teacher(cell):
            reads = [(self.job("fit", teacher), "agent.npz")]
        elif owner := self.plan.shared_by(cell):
            reads = [(self.job("share", owner), method.shared_file)]
        return self._fitting("fit", cell, reads)

    def _fitting(
        self, step: str, cell: Cell, reads: list[tuple[Job, str]], only: Any = None
    ) -> Job:
        """`only` names the settings that the step reads, if it does not read all."""
        method, module = self.plan.method(cell), self.plan.module(cell.dataset, cell.method)
        arguments = {"module": module, "settings": _settings(method, only)}
        if reads:
            arguments["parent"] = reads[0][0].cell
        code = _identity(METHODS, module)
        reads = reads or [(self.job("predictor", Cell(*cell[:2])), "predictor.npz")]
        return Job(step, cell, self.layout.folder(cell), arguments, reads, code, module)

    def _rollout(self, cell: Cell) -> Job:
        fit, arguments = self.job("fit", cell), {"test_rows": self.plan.test_rows(cell)}
        return Job("rollout", cell, fit.folder, arguments, [(fit, "agent.npz")])

    def _timing(self, cell: Cell) -> Job:
        cells = self.plan.cells_of(cell.dataset, [cell.method])
        policies = list(dict.fromkeys((each.variant, each.point) for each in cells))
        reads = [(self.job("fit", Cell(*cell[:3], *policy)), "agent.npz") for policy in policies]
        arguments = {"policies": policies, "seconds": self.plan.config["timing_seconds"]}
        return Job("timing", cell, self.layout.folder(cell), arguments, reads)

    def _summary(self) -> Job:
        cells = self.plan.cells
        groups = dict.fromkeys(Cell(*cell[:3]) for cell in cells)
        reads = [(self.job("rollout", cell), "rollouts.parquet") for cell in cells]
        reads += [(self.job("timing", group), "timings.parquet") for group in groups]
        return self._closing("summary", {}, reads + self.splits(cells))

    def _differences(self) -> Job:
        return self._closing("differences", {}, [(self.job("summary"), catalogue.SUMMARY)])

    def _standings(self) -> Job:
        plan, published = self.plan, self.plan.published
        arguments = {
            "entries": {
                name: {
                    "predictor": self.predictor_digest(name),
                    "family": plan.dataset(name).get("family", ""),
                }
                for name in plan.datasets
            },
            "skips": [(d, seed, m, why) for d, m, why in plan.skips for seed in plan.seeds_of(d)],
            "published": published and str(published),
        }
        job = self._closing("standings", arguments, [(self.job("summary"), catalogue.SUMMARY)])
        return replace(job, user_files=[published / catalogue.STANDINGS] if published else [])

    def _examples(self) -> Job:
        reads = [(self.job("fit", cell), "agent.npz") for cell in self.examples.values()]
        return self._closing("examples", {"cells": self.examples}, reads)

    def _provenance(self) -> Job:
        # Where a run happens to keep its files says nothing about its results.
        config = dict(self.plan.config)
        del config["results_dir"], config["data_mirror"]
        reads = [(self.job("summary"), "jobs.parquet")]
        return self._closing("provenance", {"config": config}, reads)

    def _figure(self, name: str) -> Job:
        entry = catalogue.ENTRIES[name]
        reads = [(self.job(WRITTEN_BY[file]), file) for file in entry.reads]
        return self._closing("figure", {"name": name, "guests": self.guests}, reads, entry.module)

    def _report(self) -> Job:
        step = "leaderboard" if self.plan.is_benchmark else "report"
        reads = [(self.job(WRITTEN_BY[file]), file) for file in REPORTS_READ[step]]
        reads += [(self.job("figure", name), f"figures/{name}.png") for name in self.figures]
        return self._closing(step, {"figures": self.figures, "guests": self.guests}, reads)

    @property
    def guests(self) -> dict[str, str]:
        """The modules of the methods from outside this package."""
        return dict(self.plan.modules.items() - METHODS.builtin.items())

    def _closing(self, step: str, arguments: Any, reads: Any, *modules: str) -> Job:
        """These jobs are short, so any change to the code that they import may rerun them."""
        looks = [self.plan.classes[method].look for method in self.plan.methods]
        code = digest(all_code(STEPS[step], *modules), looks if "guests" in arguments else None)
        return Job(step, Cell(), self.layout.root, arguments, reads, code)


def _settings(plugin: Any, only: Any = None) -> dict[str, Any]:
    """Those that differ from their defaults, so that stating a default reruns nothing."""
    return {
        each.name: value
        for each in fields(plugin)
        if each.name in plugin.given and (only is None or each.name in only)
        if repr(value := getattr(plugin, each.name)) != repr(each.default)
    }


def _identity(plugins: Catalogue, module: str) -> str:
    return identities.as_stored(module, identities.of_plugin(plugins, module))
