"""Parquet files that carry a format version."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from tafa.core.errors import TafaError
from tafa.core.files import atomic
from tafa.core.storage import check_version

FORMAT_VERSION = 1
VERSION_KEY = b"tafa_format_version"
METADATA = {VERSION_KEY: str(FORMAT_VERSION).encode()}


def write_table(table: pa.Table | Mapping[str, Any] | list[dict[str, Any]], path: Path) -> None:
    """Write an Arrow table, a mapping of columns or a list of rows."""
    table = pa.Table.from_pylist(table) if isinstance(table, list) else pa.table(table)
    with atomic(path) as scratch:
        # Most numbers occur once, so a dictionary of values would only add to the file.
        table = table.replace_schema_metadata(METADATA)
        pq.write_table(table, scratch, compression="zstd", use_dictionary=False)


def open_table(path: Path) -> pq.ParquetFile:
    try:
        file = pq.ParquetFile(path)
        version = int((file.schema_arrow.metadata or {})[VERSION_KEY])
    except (pa.ArrowInvalid, KeyError) as error:
        raise TafaError(f"{path} is damaged or is not a tafa table") from error
    check_version(version, FORMAT_VERSION, path)
    return file


def read_table(path: Path) -> pa.Table:
    return open_table(path).read(use_threads=False)
