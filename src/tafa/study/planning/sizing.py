"""What a dataset's entry leaves out follows from the size of its table and from its mean price."""

from collections.abc import Mapping
from typing import Any

from tafa.core import Method
from tafa.data.datasets import DataSettings, source_of
from tafa.study.planning.config import DEFAULT_PREDICTOR, merged

SMALL_ROWS, MEDIUM_ROWS = 2000, 10_000  # A table of that size has fewer training rows.
WIDE_FEATURES = 200
# For a table whose size gives no λ, at a mean price of 1.
DEFAULT_LAMS = {"lams": (0.002, 0.005, 0.01, 0.02, 0.04, 0.08), "tree_lams": (0.02,)}


def size_of(training_rows: float, features: int) -> str:
    if training_rows < SMALL_ROWS:
        return "small"
    if features > WIDE_FEATURES:
        return "wide"
    return "medium" if training_rows < MEDIUM_ROWS else "large"


def completed(
    entry: dict[str, Any],
    data: DataSettings,
    config: dict[str, Any],
    methods: Mapping[str, type[Method]],
) -> dict[str, Any]:
    """Lay the entry over that of its size, and both over the defaults for its mean price."""
    source, base = source_of(data), dict[str, Any]()
    if (price := source.mean_price(data)) is not None:
        scaled = {name: _per_price(kind.price_scaled, price) for name, kind in methods.items()}
        base = _per_price(DEFAULT_LAMS, price) | {"methods": scaled}
    if (sizes := config.get("size_settings")) and (shape := source.shape):
        rows, features = shape
        sized = sizes.get(size_of(rows * data.split[0] / sum(data.split), features), {})
        sized = sized | {"caps": [cap for cap in sized.get("caps", []) if cap < features]}
        if price is None and (data.prices or data.panels or source.real_prices):
            sized = _without(sized, "lams", "caps")  # Their unit is not known.
        if entry.get("predictor", {}).get("kind", DEFAULT_PREDICTOR) != DEFAULT_PREDICTOR:
            sized = _without(sized, "predictor")
        base = merged(base, _at_price(sized, price or 1))
    return merged(base, entry)


def _at_price(block: dict[str, Any], price: float) -> dict[str, Any]:
    """Convert the caps, and every setting that is named as a λ, from a mean price of 1."""
    lams = {key: value for key, value in block.items() if key.endswith(("lam", "lams"))}
    inner = {key: _at_price(x, price) for key, x in block.items() if isinstance(x, dict)}
    caps = (
        {"caps": [float(f"{cap * price:.9g}") for cap in block["caps"]]} if "caps" in block else {}
    )
    return block | inner | _per_price(lams, price) | caps


def _per_price(lams: Mapping[str, Any], price: float) -> dict[str, Any]:
    return {
        key: [_rounded(x / price) for x in value]
        if isinstance(value, list | tuple)
        else _rounded(value / price)
        for key, value in lams.items()
    }


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")


def _without(block: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in block.items() if key not in keys}
