"""Parquet files."""

import base64
from contextlib import suppress
from typing import Any, BinaryIO
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq

from tafa.core import TafaError
from tafa.data.user.cells import Cells, tidy_all
from tafa.data.user.limits import check_size
from tafa.runtime.values.text import as_text, tidy


def read_columns(file: BinaryIO, cells: Cells) -> None:
    try:
        stored = pq.ParquetFile(file)
        about = stored.metadata
        unpacked = sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
        check_size(unpacked=unpacked, rows=about.num_rows, columns=about.num_columns)
        fields = [f for f in stored.schema_arrow if not f.name.startswith("__index_level_")]
        for field in fields:
            if pa.types.is_nested(field.type):
                raise TafaError(f"column '{field.name}' holds lists or records; flatten or drop it")
        # As dictionaries, so that a long text in every row is held once.
        table = pq.ParquetFile(file, read_dictionary=range(about.num_columns)).read()
        kept = [x for x, f in zip(table.columns, stored.schema_arrow, strict=True) if f in fields]
        cells.columns = [as_texts(each.combine_chunks(), cells.options.decimal) for each in kept]
    except (pa.ArrowException, OSError) as error:
        raise TafaError(f"cannot be read as Parquet: {tidy(str(error))}") from error
    cells.place, cells.lines = "row", range(1, about.num_rows + 1)
    cells.names = [tidy(field.name) for field in fields]
    columns, categories = zip(cells.names, cells.columns, strict=True), _categories(stored)
    cells.declared_categories = {name: set(x) - {""} for name, x in columns if name in categories}
    for name, column in zip(cells.names, kept, strict=True):
        if categories.get(name) and pa.types.is_dictionary(column.type):
            cells.declared_orders[name] = as_texts(column.combine_chunks().dictionary, None)


def _categories(stored: Any) -> dict[str, bool]:
    """Say whether each is ordered. Only the schema that Arrow adds has categories of numbers."""
    schema = stored.schema_arrow
    if written := (stored.metadata.metadata or {}).get(b"ARROW:schema"):
        with suppress(pa.ArrowException, ValueError):
            schema = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(written)))
    return {tidy(x.name): x.type.ordered for x in schema if pa.types.is_dictionary(x.type)}


def as_texts(column: Any, decimal: str | None) -> list[str]:
    if pa.types.is_dictionary(column.type):
        levels = as_texts(column.dictionary, decimal)
        return ["" if code is None else levels[code] for code in column.indices.to_pylist()]
    if pa.types.is_duration(column.type):
        return list(map(as_text, column.to_pandas()))
    if pa.types.is_fixed_size_binary(getattr(column.type, "storage_type", column.type)):
        ids = getattr(column, "storage", column).to_pylist()
        return [str(UUID(bytes=x) if len(x) == 16 else f"0x{x.hex()}") if x else "" for x in ids]
    texts = tidy_all(column.cast(pa.string()).fill_null("").to_pylist())
    if decimal and (pa.types.is_floating(column.type) or pa.types.is_decimal(column.type)):
        return [text.replace(".", decimal) for text in texts]
    return texts
