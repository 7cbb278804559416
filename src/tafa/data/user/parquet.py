"""Parquet files."""

import base64
from contextlib import suppress
from typing import Any, BinaryIO
from uuid import UUID

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tafa.core import TafaError
from tafa.data.user.cells import Cells, tidy_all
from tafa.data.user.limits import check_size
from tafa.data.user.options import ReadOptions
from tafa.runtime.values.dates import show_seconds
from tafa.runtime.values.text import tidy


def read_columns(file: BinaryIO, options: ReadOptions, cells: Cells) -> None:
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
        kept = [i for i, field in enumerate(stored.schema_arrow) if field in fields]
        cells.columns = [as_texts(table.column(i), options.decimal) for i in kept]
    except (pa.ArrowException, OSError) as error:
        raise TafaError(f"cannot be read as Parquet: {tidy(str(error))}") from error
    categories = _categories(stored)
    cells.place, cells.lines = "row", range(1, about.num_rows + 1)
    cells.names = [tidy(field.name) for field in fields]
    cells.declared_categories = {
        name: set(texts) - {""}
        for name, field, texts in zip(cells.names, fields, cells.columns, strict=True)
        if field.name in categories
    }


def _categories(stored: Any) -> set[str]:
    """Parquet itself keeps only categories of text. The schema that Arrow adds has the others."""
    schema = stored.schema_arrow
    if written := (stored.metadata.metadata or {}).get(b"ARROW:schema"):
        with suppress(pa.ArrowException, ValueError):
            schema = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(written)))
    return {field.name for field in schema if pa.types.is_dictionary(field.type)}


def _as_id(value: bytes | None) -> str:
    return (
        "" if value is None else str(UUID(bytes=value)) if len(value) == 16 else f"0x{value.hex()}"
    )


def as_texts(column: Any, decimal: str | None) -> list[str]:
    texts: list[str] = []
    for chunk in column.chunks:
        if pa.types.is_dictionary(chunk.type):
            levels = as_texts(pa.chunked_array([chunk.dictionary]), decimal)
            texts += ["" if code is None else levels[code] for code in chunk.indices.to_pylist()]
        elif pa.types.is_duration(chunk.type):
            seconds = chunk.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s")
            texts += ["" if np.isnan(each) else show_seconds(each) for each in seconds.tolist()]
        elif pa.types.is_fixed_size_binary(getattr(chunk.type, "storage_type", chunk.type)):
            ids = getattr(chunk, "storage", chunk).to_pylist()
            texts += [_as_id(each) for each in ids]
        else:
            texts += tidy_all(chunk.cast(pa.string()).fill_null("").to_pylist())
    if decimal and (pa.types.is_floating(column.type) or pa.types.is_decimal(column.type)):
        return [text.replace(".", decimal) for text in texts]
    return texts
