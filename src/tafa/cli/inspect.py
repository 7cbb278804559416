"""tafa inspect"""

import json
from argparse import Namespace

import pandas as pd

from tafa.cli.output import tell
from tafa.cli.parser import read_options
from tafa.core.text import aligned, quoted, some
from tafa.data.user import read_table


def run(arguments: Namespace) -> None:
    table = read_table(arguments.table, read_options(arguments))
    tell("note", table.notes)
    frame = table.frame
    columns = [
        {
            "name": name,
            "kind": "category" if values.dtype == object else "number",
            "missing": int(values.isna().sum()),
        }
        for name, values in frame.items()
    ]
    if arguments.json:
        print(json.dumps({"rows": len(frame), "columns": columns}))
        return
    print(f"{len(frame):,} rows, {len(columns):,} columns\n")
    rows = [[c["name"], c["kind"], _values(frame[c["name"]]), f"{c['missing']:,}"] for c in columns]
    print(aligned([["column", "kind", "values", "missing"], *rows], left=3))


def _values(column: pd.Series) -> str:
    if column.dtype == object:
        return some([quoted(level) for level in column.value_counts().index], 3)
    return f"{column.min():g} to {column.max():g}" if column.notna().any() else ""
