"""What a user's table needs beyond its entry in the config."""

from pathlib import Path
from typing import Any

from tafa.core import TafaError

# λ times the mean price.
CHARGES, TREE_CHARGE, POOLED_CHARGES = (
    (0.002, 0.005, 0.01, 0.02, 0.04, 0.08),
    0.02,
    (0.005, 0.02, 0.08),
)


def table_files(data: dict[str, Any]) -> list[Path]:
    paths = data["path"], data.get("prices")
    return [Path(path).expanduser() for path in paths if isinstance(path, str)]


def with_defaults(name: str, entry: dict[str, Any]) -> dict[str, Any]:
    """Any λ that the entry leaves out is put on the scale of its prices."""
    for path in table_files(entry["data"]):
        if not path.is_file():
            raise TafaError(f"dataset_settings.{name}.data: {path} is not a file")
    prices = entry["data"].get("prices", {})
    fees = [panel["fee"] for panel in entry["data"].get("panels", {}).values()]
    if isinstance(prices, str):
        from tafa.data.user import read_prices

        listed = read_prices(Path(prices).expanduser())
        prices, fees = listed.prices, fees + [fee for _, fee in listed.panels.values()]
    typical = (sum([*prices.values(), *fees]) / len(prices) if prices else 1) or 1

    def scaled(*charges: float) -> list[float]:
        return [float(f"{charge / typical:.2g}") for charge in charges]

    methods = entry.get("methods", {})
    tafa = {"pooled_lams": scaled(*POOLED_CHARGES)} | methods.get("tafa", {})
    defaults = {"lams": scaled(*CHARGES), "tree_lams": scaled(TREE_CHARGE)}
    return defaults | entry | {"methods": methods | {"tafa": tafa}}
