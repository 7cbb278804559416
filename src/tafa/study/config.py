"""Checks the merged config before any job starts."""

import math
from collections.abc import Iterator
from dataclasses import MISSING, fields
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

import jsonschema
import yaml

from tafa.core import TafaError
from tafa.core.errors import unknown
from tafa.methods import registry
from tafa.predictors.fitting import PredictorSettings

Schema = dict[str, Any]
SOURCE_KEYS = {"rows": "cube", "reverse_keyed": "big5"} | dict.fromkeys(
    ["path", "target", "drop", "task", "read"], "table"
)
JSON_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", NoneType: "null"}


def validate(config: dict[str, Any], schema_file: Path) -> dict[str, Any]:
    """Return the config with every value cast to its type, or raise with all that is wrong."""
    schema = yaml.safe_load(schema_file.read_text(encoding="utf-8"))
    dataset = schema["properties"]["dataset_settings"]["additionalProperties"]["properties"]
    dataset["predictor"] = _settings_schema(PredictorSettings)
    methods = _methods_schema(config, schema["$defs"]["method"]["properties"])
    dataset["methods"] = schema["properties"]["method_settings"] = methods

    config = _cast(config, schema)
    errors = jsonschema.Draft202012Validator(schema).iter_errors(config)
    problems = [line for error in errors for line in _describe(error, config)]
    if not problems:
        choices = {"datasets": dataset_names(config), "methods": methods["properties"]}
        problems = [
            f"{key}: {unknown(key[:-1], name, valid)}"
            for key, valid in choices.items()
            for name in config[key]
            if name not in valid
        ]
        problems += [
            f"dataset_settings.{name}{problem}"
            for name, entry in config["dataset_settings"].items()
            for problem in _unfit_for_source(entry)
        ]
    if problems:
        raise TafaError("\n  ".join(["the config is not valid:", *dict.fromkeys(problems)]))
    return config


def dataset_names(config: dict[str, Any]) -> dict[str, str]:
    """Each dataset's name, and the entry that defines it. A gas entry defines its extract too."""
    entries = config["dataset_settings"]
    on_gas = [name for name, entry in entries.items() if entry["data"]["source"] == "gas"]
    return {extract_name(name): name for name in on_gas} | {name: name for name in entries}


def extract_name(name: str) -> str:
    return name.replace("gas", "gas-extract", 1) if "gas" in name else f"{name}-extract"


def _unfit_for_source(entry: dict[str, Any]) -> Iterator[str]:
    data = entry["data"]
    for key, source in SOURCE_KEYS.items():
        if key in data and data["source"] != source:
            yield f".data: '{key}' applies only to the source {source}"
    if data["source"] == "table":
        yield from (
            f".data: a table needs '{key}'" for key in ("path", "target") if key not in data
        )
        if data.get("split_by_group"):
            yield ".data: a table's rows have no groups to split by"
    elif "lams" not in entry:
        yield ": 'lams' is a required property"
    elif isinstance(data.get("prices"), str):
        yield ".data: a price file applies only to the source table"


def _methods_schema(config: dict[str, Any], study_keys: Schema) -> Schema:
    entries = config.get("method_settings")
    modules: dict[str, str | None] = dict.fromkeys(registry.builtin_names())
    for name, entry in entries.items() if isinstance(entries, dict) else ():
        if isinstance(entry, dict) and isinstance(entry.get("module"), str):
            modules[name] = entry["module"]
    schemas = {
        name: _settings_schema(registry.method_class(name, modules[name])) for name in modules
    }
    for schema in schemas.values():
        schema["properties"] |= study_keys
        if "max_leaves" not in schema["properties"]:
            del schema["properties"]["leaf_sweep"]
    return {
        "type": "object",
        "properties": schemas,
        "additionalProperties": False,
        "title": "method",
    }


def _settings_schema(settings: Any) -> Schema:
    """The schema of a dataclass, from its annotations and the limits given to `setting`."""
    if not hasattr(settings, "__dataclass_fields__"):
        raise TafaError(f"{settings.__module__}.{settings.__name__} must be a dataclass")
    hints = get_type_hints(settings)
    for field in fields(settings):
        if field.default is MISSING and field.default_factory is MISSING:
            raise TafaError(f"the setting {settings.__name__}.{field.name} needs a default")
    properties = {f.name: {**_type_schema(hints[f.name]), **f.metadata} for f in fields(settings)}
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _type_schema(hint: Any) -> Schema:
    if get_origin(hint) in (tuple, list):
        return {"type": "array", "items": {**_type_schema(get_args(hint)[0]), "minimum": 0}}
    options = get_args(hint) if isinstance(hint, UnionType) else [hint]
    known = all(option in JSON_TYPES for option in options)
    return {"type": [JSON_TYPES[option] for option in options]} if known else {}


def _cast(value: Any, schema: Any) -> Any:
    """YAML reads `1e-3` as text, and Snakemake does so with all that is nested in `--config`."""
    if not isinstance(schema, dict):
        return value
    if isinstance(value, dict):
        known, others = schema.get("properties", {}), schema.get("additionalProperties")
        return {str(key): _cast(item, known.get(key, others)) for key, item in value.items()}
    if isinstance(value, list):
        return [_cast(item, schema.get("items")) for item in value]
    types, text = schema.get("type", ()), str(value).lower()
    if "null" in types and text in ("null", "none", "~"):
        return None
    if isinstance(value, bool) and "yes" in schema.get("enum", ()):  # YAML's reading of yes and no
        return "yes" if value else "no"
    if "boolean" in types and text in ("true", "false"):
        return text == "true"
    if "number" in types or "integer" in types:
        try:
            number = float(text)
        except ValueError:
            return value
        if not math.isfinite(number):
            return text
        return int(number) if "integer" in types and number.is_integer() else number + 0.0
    return text if types == "string" and isinstance(value, int) else value


def _describe(error: Any, config: dict[str, Any]) -> list[str]:
    place = ".".join(map(str, error.absolute_path)) or "top level"
    if error.validator == "additionalProperties":
        valid, what = error.schema["properties"], error.schema.get("title", "key")
        return [
            f"{place}: {unknown(what, key, valid)}" for key in error.instance if key not in valid
        ]
    if error.validator == "required" and len(error.path) == 2 and "data" not in error.instance:
        name, entries = error.path[1], config["dataset_settings"]
        defined = [
            key for key in entries if isinstance(entries[key], dict) and "data" in entries[key]
        ]
        return [f"dataset_settings: {unknown('dataset', name, defined)} A new one needs `data`."]
    if error.validator == "enum":
        return [f"{place}: {unknown('value', error.instance, error.validator_value)}"]
    return [f"{place}: {error.message}"]
