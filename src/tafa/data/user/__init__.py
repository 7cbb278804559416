"""Users' tables and price lists, read as people save them.

`files` picks the format's reader, `layout` finds the table among titles and totals, and
`columns` turns its cells into numbers or categories. `labelled` and `encoding` then
make the rows that a model learns from, and `names` matches prices to the columns. `frames` reads a
data frame by the same rules, and `new_values` reads a column of new cases as it was first read.
"""

import importlib
from typing import TYPE_CHECKING, Any

from tafa.data.user.options import ReadOptions

if TYPE_CHECKING:
    from tafa.data.user.prices import PriceList, read_prices
    from tafa.data.user.table import UserTable, read_table

__all__ = ["PriceList", "ReadOptions", "UserTable", "read_prices", "read_table"]
_HOMES = {
    "PriceList": "prices",
    "read_prices": "prices",
    "UserTable": "table",
    "read_table": "table",
}


def __getattr__(name: str) -> Any:
    """The readers load on first use, so that the commands that read no table need no pandas."""
    if name not in _HOMES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
