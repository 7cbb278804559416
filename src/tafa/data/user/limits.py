"""The largest files that are read."""

from tafa.core import TafaError

MAX_FILE_BYTES = 250_000_000
MAX_UNPACKED_BYTES = 500_000_000
MAX_ROWS = 2_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 25_000_000


def check_size(*, file: int = 0, unpacked: int = 0, rows: int = 0, columns: int = 0) -> None:
    for count, limit, what in (
        (file, MAX_FILE_BYTES, "bytes"),
        (unpacked, MAX_UNPACKED_BYTES, "bytes once unpacked"),
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise TafaError(f"is past the limit of {limit:,} {what}; save a part of it")
