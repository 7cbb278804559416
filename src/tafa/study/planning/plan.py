"""What a config asks for: the cells of the study, and the settings of each."""

import os
import re
from dataclasses import fields
from functools import cache, cached_property
from itertools import product
from pathlib import Path
from typing import Any

from tafa.core import Method, PredictorFitter, TafaError, Variant
from tafa.core.errors import naming, unknown
from tafa.data.datasets import SOURCES, DataSettings, source_of
from tafa.methods.registry import METHODS
from tafa.predictors import PREDICTORS
from tafa.study.figures.catalogue import STANDINGS
from tafa.study.planning import config as configs
from tafa.study.planning.sizing import completed
from tafa.study.results.layout import GRID, Cell, Layout, Point, join_folder


class Plan:
    def __init__(self, given: dict[str, Any]) -> None:
        self.config = config = configs.validate(given)
        self.layout = Layout(Path(config["results_dir"]).expanduser())
        mirror = config["data_mirror"] or os.environ.get("TAFA_DATA_MIRROR")
        self.mirror = Path(mirror).expanduser().resolve() if mirror else None
        if self.mirror and not self.mirror.is_dir():
            raise TafaError(f"the data mirror {self.mirror} is not a folder")
        self.defined = configs.dataset_names(config)
        self.modules, self.classes = configs.method_modules(config), configs.method_classes(config)
        self.notices: dict[str, None] = {}  # what the run does other than it was asked, in order
        self.skips: dict[tuple[str, str, str], None] = {}  # a dataset, a method and the reason
        self.is_benchmark = config.get("report") == "benchmark"
        self.dataset, self.variants = cache(self._dataset), cache(self._variants)
        self.data = cache(self._data)
        self._method, self._owner = cache(self._create), cache(self._find_owner)
        self.datasets = list(dict.fromkeys(map(self.runs_as, config["datasets"])))
        self.methods = list(dict.fromkeys(config["methods"]))
        self.seeds = list(dict.fromkeys(map(str, config["seeds"])))
        if not self.cells:
            reasons = "\n  ".join(self.notices) or "every list of λ that applies is empty"
            raise TafaError(f"the config selects no policy: {reasons}")
        for cell in self.cells:
            self.method(self.teacher(cell) or cell)  # refuses settings that conflict
        if self.is_benchmark:
            self._check_benchmark()
        elif tried := next((x for x in self.cells if x.variant.startswith(GRID)), None):
            raise TafaError(f"{tried.method} has a grid, which only a benchmark can choose from")

    @property
    def published(self) -> Path | None:
        """The folder of results that a benchmark takes the methods it leaves out from."""
        folder = self.config.get("compare_with")
        return Path(folder).expanduser() if folder else None

    @cached_property
    def cells(self) -> list[Cell]:
        return [cell for dataset in self.datasets for cell in self.cells_of(dataset)]

    @property
    def protocols(self) -> set[str]:
        return {Point.parse(cell.point).protocol for cell in self.cells} - {""}

    def cells_of(self, dataset: str, methods: list[str] | None = None) -> list[Cell]:
        selected = {"main", *self.config["sweeps"]}
        if "ablation" in selected:
            selected.add("leaves")  # what the ablations are compared with
        return [
            Cell(dataset, seed, method, folder, point)
            for seed in self.seeds_of(dataset)
            for method in methods or self.methods
            if self._runs_on(dataset, method)
            for folder, (sweep, variant) in self.variants(dataset, method).items()
            if sweep in selected
            for point in self._points(dataset, method, folder, variant)
        ]

    def seeds_of(self, dataset: str) -> list[str]:
        return self.seeds[: self.dataset(dataset).get("max_seeds")]

    def runs_as(self, dataset: str) -> str:
        """A stand-in runs, under its own name, where the mirror has its files and no others."""
        data = self.data(dataset)
        source = SOURCES.find(data.source, data.module)
        if not (self.mirror and source.stand_in):
            return dataset
        full, part = source.files[0].path, SOURCES.find(source.stand_in).files[0].path
        has_full = (self.mirror / full).exists() or (self.layout.raw / full).exists()
        if has_full or not (self.mirror / part).exists():
            return dataset
        name = configs.stand_in_name(dataset, self.dataset(dataset)["data"])
        swap = (
            f"The mirror lacks the full {data.source} file, so {name} runs in place of {dataset}."
        )
        self.notices[f"{swap} Its results are not results on the published table."] = None
        return name

    def predictor(self, dataset: str) -> tuple[str, PredictorFitter]:
        """The module of the dataset's common predictor, and its fitter."""
        entry = {"kind": configs.DEFAULT_PREDICTOR} | self.dataset(dataset).get("predictor", {})
        module = PREDICTORS.module(entry["kind"], entry.get("module"))
        kind = PREDICTORS.find(entry["kind"], module)
        return module, kind(**{f.name: entry[f.name] for f in fields(kind) if f.name in entry})

    def entry(self, dataset: str, method: str) -> dict[str, Any]:
        """A method's settings, with the dataset's own laid over them."""
        own = self.dataset(dataset).get("methods", {}).get(method, {})
        return self.config["method_settings"].get(method, {}) | own

    def module(self, dataset: str, method: str) -> str:
        return self.entry(dataset, method).get("module", self.modules[method])

    def method(self, cell: Cell) -> Method:
        return self._method(cell.dataset, cell.method, cell.variant)

    def test_rows(self, cell: Cell) -> int | None:
        """A mapping gives the number from each of its λ upwards."""
        given = self._settings(cell.dataset, cell.method).get("test_rows")
        if not isinstance(given, dict):
            return given
        reached = [lam for lam in given if lam <= Point.parse(cell.point).lam]
        return given[max(reached)] if reached else None

    def shared_by(self, cell: Cell) -> Cell | None:
        """Where the work lies that the cell shares with other λ, and perhaps with caps."""
        owner = self._owner(cell.dataset, cell.method, cell.variant)
        adapts = type(self.method(cell)).under_cap is not Method.under_cap
        is_shared = owner and (adapts or Point.parse(cell.point).cap is None)
        return Cell(*cell[:3], str(owner)) if is_shared else None

    def teacher(self, cell: Cell) -> Cell | None:
        taught_by = self.method(cell).taught_by()
        if taught_by and taught_by[0] not in self.classes:
            raise TafaError(f"{cell.method}: {unknown('teacher', taught_by[0], self.classes)}")
        return taught_by and cell._replace(method=taught_by[0], variant=taught_by[1])

    def _check_benchmark(self) -> None:
        """Ranks compare all methods at the same λ and on the same cases."""
        if self.published and not (self.published / STANDINGS).is_file():
            raise TafaError(f"compare_with: {self.published} holds no results of a benchmark")
        if not self.protocols:
            raise TafaError("a benchmark needs a λ above 0, or a cap")
        for dataset, method in dict.fromkeys((cell.dataset, cell.method) for cell in self.cells):
            entry = self.entry(dataset, method)
            own = sorted(entry.keys() & {"lams", "test_rows"})
            if own := own + ["extra_caps"] * bool(entry.get("extra_caps")):
                raise TafaError(
                    f"{method} on {dataset} sets '{own[0]}', which a benchmark takes from the "
                    "dataset alone, so that all methods are ranked alike"
                )

    def _settings(self, dataset: str, method: str) -> dict[str, Any]:
        """The dataset's entry, in which a method's own λ and test rows take its place."""
        return self.dataset(dataset) | self.entry(dataset, method)

    def _data(self, dataset: str) -> DataSettings:
        data = self.config["dataset_settings"][self.defined[dataset]]["data"]
        if self.defined[dataset] != dataset:
            data = data | {
                "source": SOURCES.find(data["source"], data.get("module")).stand_in,
                "module": None,
            }
        return configs.data_settings(data)

    def _dataset(self, name: str) -> dict[str, Any]:
        """Its entry, with all that follows from its table."""
        entry, data = self.config["dataset_settings"][self.defined[name]], self.data(name)
        for path in source_of(data).local_files(data):
            if not path.is_file():
                raise TafaError(f"dataset_settings.{name}.data: {path} is not a file")
        entry = completed(entry, data, self.config, self.classes)
        if "lams" not in entry:
            raise TafaError(f"dataset_settings.{name}: 'lams' is required")
        return entry

    def _runs_on(self, dataset: str, method: str) -> bool:
        only = self.entry(dataset, method).get("datasets")
        if only is not None and not {dataset, self.defined[dataset]} & set(only):
            return False
        reason = self.entry(dataset, method).get("skip") or self._unsupported(dataset, method)
        if reason:
            self.notices[f"Skipped {method} on {dataset}: {reason}."] = None
            self.skips[dataset, method, reason] = None
        return not reason

    def _unsupported(self, dataset: str, method: str) -> str | None:
        """Why the method cannot run on the dataset, if it cannot."""
        data = self.data(dataset)
        is_priced = data.prices or data.panels or source_of(data).real_prices
        asked = {"prices": is_priced, "caps": data.max_cost is not None}
        # Only a method that lacks this makes the plan read a user's table.
        if self._refusal(dataset, method, ["regression"]):
            asked["regression"] = source_of(data).is_regression
        return self._refusal(dataset, method, [need for need in asked if asked[need]])

    def _takes_caps(self, dataset: str, method: str) -> bool:
        if reason := self._refusal(dataset, method, ["caps"]):
            self.notices[f"Skipped {method} at the caps of {dataset}: {reason}."] = None
            self.skips[dataset, method, f"{reason}, so it has only λ"] = None
        return not reason

    def _refusal(self, dataset: str, method: str, needs: list[str]) -> str | None:
        """A student can do only what its teacher can."""
        main = Cell(dataset, "", method, "main")
        teacher = self.teacher(main)
        if teacher and (reason := self.classes[teacher.method].refusal(needs)):
            return f"its teacher is {teacher.method}, and {reason}"
        return self.method(main).refusal(needs)

    def _points(self, dataset: str, method: str, folder: str, variant: Variant) -> list[str]:
        points = [Point(lam) for lam in variant.lams]
        settings = self._settings(dataset, method)
        caps = [*settings.get("caps", []), *settings.get("extra_caps", [])]
        is_ranked = folder.startswith(GRID) if settings.get("grid") else folder == "main"
        if is_ranked and caps and self._takes_caps(dataset, method):
            points += [Point(cap=cap) for cap in caps]
        return list(dict.fromkeys(map(str, points)))

    def _variants(self, dataset: str, method: str) -> dict[str, tuple[str, Variant]]:
        """By folder, each with its sweep."""
        config = self._settings(dataset, method)
        grid = _grid(config.get("grid", {}), config["lams"])
        found = {"main": ("main", Variant("main", [] if grid else config["lams"]))}
        found |= {each.name: ("main", each) for each in grid}
        for sweep, variants in self.classes[method].variants(config).items():
            found |= {
                join_folder(v.name, v.settings.get("max_leaves")): (sweep, v) for v in variants
            }
        return found

    def _find_owner(self, dataset: str, method: str, folder: str) -> str | None:
        """The main variant does the shared work for any other that would do the same."""
        own, main = (self._method(dataset, method, x).shared_settings() for x in (folder, "main"))
        return None if own is None else "main" if own == main else folder

    def _create(self, dataset: str, method: str, folder: str) -> Method:
        with naming(f"{method} on {dataset}"):
            if folder not in (known := self.variants(dataset, method)):
                raise TafaError(unknown("variant", folder, known))
            entry = self.entry(dataset, method) | dict(known[folder][1].settings)
            kind = METHODS.find(method, self.module(dataset, method))
            return kind(**{k: entry[k] for k in entry.keys() - configs.STUDY_KEYS})


def _grid(values: dict[str, list[Any]], lams: list[float]) -> list[Variant]:
    """Return a variant for each combination of the values, named after its settings."""
    found: dict[str, Variant] = {}
    for combination in product(*values.values()) if values else ():
        settings = dict(zip(values, combination, strict=True))
        words = "-".join(f"{key}={value}" for key, value in settings.items())
        name = GRID + re.sub(r"[^A-Za-z0-9=.+-]+", "_", words)
        if found.setdefault(name, Variant(name, lams, settings)).settings != settings:
            raise TafaError(f"grid: two combinations would share the folder {name}")
    return list(found.values())
