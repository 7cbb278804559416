"""What a config asks for: the cells of the study and the settings of each."""

import os
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from tafa.core import Method, TafaError
from tafa.core.errors import unknown
from tafa.data.sources import SOURCES
from tafa.methods import registry
from tafa.study import sweeps
from tafa.study.config import dataset_names, extract_name
from tafa.study.layout import Cell, Layout, lam_text
from tafa.study.tables import with_defaults

# Keys among a method's settings that are for the study, and never reach the method.
STUDY_KEYS = ("module", "datasets", "lams", "leaf_sweep", "test_rows")


class Plan:
    def __init__(self, config: dict[str, Any]) -> None:
        """`config` has passed `config.validate`."""
        self.config = config
        self.layout = Layout(Path(config["results_dir"]).expanduser())
        mirror = config["data_mirror"] or os.environ.get("TAFA_DATA_MIRROR")
        self.mirror = Path(mirror).expanduser().resolve() if mirror else None
        if self.mirror and not self.mirror.is_dir():
            raise TafaError(f"the data mirror {self.mirror} is not a folder")
        self.defined = dataset_names(config)
        self._table = cache(lambda name: with_defaults(name, config["dataset_settings"][name]))
        self.datasets = list(dict.fromkeys(map(self.runs_as, config["datasets"])))
        self.methods = list(dict.fromkeys(config["methods"]))
        self.seeds = list(dict.fromkeys(map(str, config["seeds"])))
        self.variants = cache(self._variants)
        if not self.cells:
            raise TafaError("the config selects no policy: every list of λ that applies is empty")
        for cell in self.cells:
            self.shared_by(cell)  # builds the method, which refuses settings that conflict
            if teacher := self.teacher(cell):
                self.variant(teacher)

    def runs_as(self, dataset: str) -> str:
        """The extract stands in, under its own name, where the mirror has it and no full file."""
        if self.mirror is None or self.dataset(dataset)["data"]["source"] != "gas":
            return dataset
        full, extract = SOURCES["gas"][0].path, SOURCES["gas-extract"][0].path
        has_full = (self.mirror / full).exists() or (self.layout.raw / full).exists()
        return (
            extract_name(dataset) if (self.mirror / extract).exists() and not has_full else dataset
        )

    @property
    def notices(self) -> list[str]:
        return [
            f"The mirror lacks the full gas file, so {self.runs_as(name)} runs in place of {name}. "
            "Its results are not results on the published table."
            for name in self.config["datasets"]
            if self.runs_as(name) != name
        ]

    def dataset(self, name: str) -> dict[str, Any]:
        entry = self.config["dataset_settings"][self.defined[name]]
        if entry["data"]["source"] == "table":
            return self._table(name)
        if self.defined[name] == name:
            return entry
        return entry | {"data": entry["data"] | {"source": "gas-extract"}}

    @cached_property
    def cells(self) -> list[Cell]:
        return [cell for dataset in self.datasets for cell in self.cells_of(dataset)]

    def cells_of(self, dataset: str, methods: list[str] | None = None) -> list[Cell]:
        selected = {"main", *self.config["sweeps"]}
        if "ablation" in selected:
            selected.add("leaves")  # what the ablations are compared with
        return [
            Cell(dataset, seed, method, variant.folder, lam)
            for seed in self.seeds[: self.dataset(dataset).get("max_seeds")]
            for method in methods or self.methods
            if self.runs_on(dataset, method)
            for sweep, variant in self.variants(dataset, method).values()
            if sweep in selected
            for lam in dict.fromkeys(map(lam_text, variant.lams))
        ]

    def runs_on(self, dataset: str, method: str) -> bool:
        only = self.entry(dataset, method).get("datasets")
        return only is None or bool({dataset, self.defined[dataset]} & set(only))

    def entry(self, dataset: str, method: str) -> dict[str, Any]:
        """A method's settings, with the dataset's own laid over them."""
        own = self.dataset(dataset).get("methods", {}).get(method, {})
        return self.config["method_settings"].get(method, {}) | own

    def test_rows(self, cell: Cell) -> int | None:
        """A mapping gives the number from each of its λ upwards."""
        given = self.entry(cell.dataset, cell.method).get("test_rows")
        if not isinstance(given, dict):
            return given
        reached = [lam for lam in given if float(lam) <= float(cell.lam)]
        return given[max(reached, key=float)] if reached else None

    def variant(self, cell: Cell) -> sweeps.Variant:
        known = self.variants(cell.dataset, cell.method)
        if cell.variant not in known:
            raise TafaError(f"{cell.method}: {unknown('variant', cell.variant, known)}")
        return known[cell.variant][1]

    def recipe(self, cell: Cell) -> dict[str, Any]:
        """The arguments of `registry.create`."""
        entry = self.entry(cell.dataset, cell.method) | self.variant(cell).settings
        settings = {key: value for key, value in entry.items() if key not in STUDY_KEYS}
        return {"name": cell.method, "module": entry.get("module"), **settings}

    def method(self, cell: Cell) -> Method:
        return registry.create(**self.recipe(cell))

    def module(self, cell: Cell) -> str:
        return registry.module_name(
            cell.method, self.entry(cell.dataset, cell.method).get("module")
        )

    def shared_by(self, cell: Cell) -> Cell | None:
        """The variant whose λ-free work the cell uses: the main one, if it would be the same."""
        settings, main = self.method(cell).shared_settings(), replace(cell, variant="main", lam="")
        if settings is None:
            return None
        return main if self.method(main).shared_settings() == settings else replace(cell, lam="")

    def teacher(self, cell: Cell) -> Cell | None:
        taught_by = self.method(cell).taught_by()
        return taught_by and replace(cell, method=taught_by[0], variant=taught_by[1])

    def _variants(self, dataset: str, method: str) -> dict[str, tuple[str, sweeps.Variant]]:
        by_sweep = sweeps.variants(method, self.entry(dataset, method), self.dataset(dataset))
        return {v.folder: (sweep, v) for sweep, found in by_sweep.items() for v in found}
