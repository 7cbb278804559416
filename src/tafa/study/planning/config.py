"""Checks the merged config before any job starts. docs/configuration.md explains each key."""

from dataclasses import MISSING, fields, is_dataclass
from functools import reduce
from pathlib import Path
from typing import Annotated, Any, NotRequired, Required

import yaml
from pydantic import Field, PlainValidator, TypeAdapter
from typing_extensions import TypedDict

from tafa.core import Method, TafaError
from tafa.core.errors import naming, unknown
from tafa.core.validation import (
    NULL_AS_TEXT,
    NUMBER,
    PARSING,
    block,
    one_of,
    setting_types,
    validated,
)
from tafa.data.datasets import SOURCES, DataSettings, source_of
from tafa.methods.registry import METHODS
from tafa.predictors import PREDICTORS

DEFAULT_PREDICTOR = "mlp"
RULES = "prepare", "predictor", "loss_cache", "templates", "share", "fit", "rollout", "timing"
SIZES = "small", "medium", "large", "wide"
RESERVED_FOLDERS = "raw", "figures", "partial", "published", "logs"

Name = Annotated[str, Field(pattern="^[A-Za-z0-9][A-Za-z0-9_.-]*$")]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Count = Annotated[int, Field(ge=1), NUMBER]
Limit = Annotated[Count | None, NULL_AS_TEXT]


def mapping_or(mapping: Any, other: Any) -> Any:
    """A union whose errors speak only of the form that was given."""
    forms = {True: TypeAdapter(mapping, config=PARSING), False: TypeAdapter(other)}
    return Annotated[Any, PlainValidator(lambda x: forms[isinstance(x, dict)].validate_python(x))]


class Panel(TypedDict):
    features: Annotated[list[str], Field(min_length=1)]
    fee: Amount


class BudgetSweep(TypedDict):
    lams: list[Amount]
    budgets: list[Annotated[int, Field(ge=3), NUMBER]]


class SearchSweep(TypedDict, total=False):
    lams: Required[list[Amount]]
    budget: Required[Count]
    rounds: Required[Annotated[int, Field(ge=2)]]
    templates: Count
    search_rows: Limit
    neighbour_rows: Limit


class SizeEntry(TypedDict, total=False):
    """The keys of the inner blocks depend on their plug-ins, and are checked afterwards."""

    predictor: dict[str, Any]
    methods: dict[str, dict[str, Any]]
    max_seeds: Limit
    test_rows: Limit
    lams: list[Amount]
    caps: list[Amount]


class DatasetEntry(SizeEntry, total=False):
    data: dict[str, Any]
    family: Name
    tree_lams: list[Amount]
    unpooled_lams: list[Amount]
    repair_lams: list[Amount]
    budget_sweep: BudgetSweep
    search_sweep: SearchSweep


class Resources(TypedDict, total=False):
    mem_mb: Count
    runtime: Count


class Config(TypedDict):
    datasets: Annotated[list[Name], Field(min_length=1)]
    methods: Annotated[list[Name], Field(min_length=1)]
    seeds: Annotated[list[Annotated[int, Field(ge=0)]], Field(min_length=1)]
    sweeps: list[str]
    results_dir: Annotated[str, Field(pattern="^[^{}]+$")]
    data_mirror: Annotated[str | None, NULL_AS_TEXT]
    device: Annotated[str, Field(pattern="^(auto|cpu|mps|cuda(:[0-9]+)?)$")]
    gpu_partition: NotRequired[Annotated[str | None, NULL_AS_TEXT]]
    timing_seconds: Amount
    report: NotRequired[Annotated[str, one_of(("paper", "benchmark"), "report")]]
    compare_with: NotRequired[Annotated[str | None, NULL_AS_TEXT]]
    resources: dict[Annotated[str, one_of((*RULES, "others"), "rule")], Resources]
    method_settings: dict[Name, dict[str, Any]]
    size_settings: NotRequired[dict[Annotated[str, one_of(SIZES, "size")], SizeEntry]]
    dataset_settings: dict[Name, DatasetEntry]


# Keys among a method's settings that are for the study, and never reach the method.
STUDY_KEYS = {
    "module": str,
    "datasets": list[str],
    "skip": Annotated[str | None, NULL_AS_TEXT],
    "lams": list[Amount],
    "grid": dict[str, list[Any]],
    "extra_caps": list[Amount],
    "leaf_sweep": list[Annotated[int, Field(ge=2)]],
    "test_rows": mapping_or(dict[Amount, Limit], Limit),
}
# Keys of `data` that every source has.
DATA_KEYS = {
    key: setting_types(DataSettings, in_config=True)[key]
    for key in ("source", "module", "split", "split_by_group", "first_feature", "max_cost")
} | {"prices": mapping_or(dict[str, Amount], str), "panels": dict[str, Panel]}


def read_config(*files: Path) -> dict[str, Any]:
    """Read the files, and lay each over those before it."""
    return reduce(merged, (yaml.safe_load(file.read_bytes()) for file in files), {})


def merged(base: Any, over: Any) -> Any:
    """Mappings merge key by key, as in Snakemake, and any other value is replaced."""
    if not isinstance(over, dict):
        return over
    base = base if isinstance(base, dict) else {}
    return base | {key: merged(base.get(key), value) for key, value in over.items()}


def validate(given: dict[str, Any]) -> dict[str, Any]:
    """The config with every value cast to its type."""
    try:
        config = validated(Config, given)
        classes = method_classes(config)
        _check_datasets(config["dataset_settings"])
        methods = _methods_block(classes, dataset_names(config))
        config["method_settings"] = validated(methods, config["method_settings"], "method_settings")
        for key in ("size_settings", "dataset_settings"):
            for name, entry in config.get(key, {}).items():
                _check_plugins(entry, methods, f"{key}.{name}")
        sweeps = {sweep for kind in classes.values() for sweep in kind.variants({})} - {"main"}
        choices = {"dataset": dataset_names(config), "method": classes, "sweep": sweeps}
        for what, names in choices.items():
            validated(list[Annotated[str, one_of(names, what)]], config[f"{what}s"], f"{what}s")
    except TafaError as error:
        raise TafaError(f"the config is not valid:\n  {error}") from None
    return config


def method_modules(config: dict[str, Any]) -> dict[str, str]:
    """The module of every method that the config can select."""
    entries = config["method_settings"].items()
    return METHODS.builtin | {
        name: str(entry["module"]) for name, entry in entries if "module" in entry
    }


def method_classes(config: dict[str, Any]) -> dict[str, type[Method]]:
    return {name: METHODS.find(name, module) for name, module in method_modules(config).items()}


def dataset_names(config: dict[str, Any]) -> dict[str, str]:
    """Each dataset's name, and the entry that defines it. An entry defines its stand-in too."""
    entries = config["dataset_settings"]
    stand_ins = {stand_in_name(name, entry["data"]): name for name, entry in entries.items()}
    return stand_ins | {name: name for name in entries}


def stand_in_name(name: str, data: dict[str, Any]) -> str:
    """`gas-grouped` gives `gas-extract-grouped`. Without a stand-in it is the name itself."""
    source, stand_in = data["source"], SOURCES.find(data["source"], data.get("module")).stand_in
    if stand_in is None:
        return name
    return (
        name.replace(source, stand_in, 1)
        if source in name
        else name + stand_in.removeprefix(source)
    )


def data_settings(data: dict[str, Any]) -> DataSettings:
    common = {key: value for key, value in data.items() if key in DATA_KEYS}
    return DataSettings(**common, options={key: data[key] for key in data.keys() - common})


def _check_datasets(entries: dict[str, Any]) -> None:
    for name, entry in entries.items():
        if name in RESERVED_FOLDERS:
            raise TafaError(f"dataset_settings: '{name}' is the name of another folder of results")
        if "source" not in entry.get("data", {}):
            defined = [key for key in entries if "source" in entries[key].get("data", {})]
            hint = unknown("dataset", name, defined)
            raise TafaError(f"dataset_settings: {hint} A new one needs `data` with a `source`.")
        data, place = entry["data"], f"dataset_settings.{name}"
        with naming(f"{place}.data"):
            source = SOURCES.find(data["source"], data.get("module"))
        entry["data"] = validated(block(_types(source) | DATA_KEYS), data, f"{place}.data")
        with naming(f"{place}.data"):
            settings = data_settings(entry["data"])
            source_of(settings).check(settings)


def _check_plugins(entry: dict[str, Any], methods: Any, place: str) -> None:
    if "predictor" in entry:
        entry["predictor"] = _checked_predictor(entry["predictor"], f"{place}.predictor")
    if "methods" in entry:
        entry["methods"] = validated(methods, entry["methods"], f"{place}.methods")


def _checked_predictor(entry: dict[str, Any], place: str) -> dict[str, Any]:
    with naming(place):
        kind = PREDICTORS.find(entry.get("kind", DEFAULT_PREDICTOR), entry.get("module"))
    # Mappings merge, so an entry of any kind may have inherited the default predictor's keys.
    types = _types(PREDICTORS.find(DEFAULT_PREDICTOR)) | _types(kind) | {"kind": str, "module": str}
    return validated(block(types), entry, place)


def _methods_block(classes: dict[str, type[Method]], datasets: dict[str, str]) -> Any:
    blocks = {}
    for name, kind in classes.items():
        own = _types(kind)
        grid = {key: Annotated[list[each], Field(min_length=1)] for key, each in own.items()}  # type: ignore[valid-type]
        types = own | STUDY_KEYS | {"grid": block(grid, "setting")}
        types["datasets"] = list[Annotated[str, one_of(datasets, "dataset")]]
        if "max_leaves" not in types:
            del types["leaf_sweep"]
        blocks[name] = block(types)
    return block(blocks, "method")


def _types(plugin: type) -> dict[str, Any]:
    if not is_dataclass(plugin):
        raise TafaError(f"{plugin.__module__}.{plugin.__name__} must be a dataclass")
    for each in fields(plugin):
        if each.default is MISSING and each.default_factory is MISSING:
            raise TafaError(f"the setting {plugin.__name__}.{each.name} needs a default")
    return setting_types(plugin, in_config=True)
