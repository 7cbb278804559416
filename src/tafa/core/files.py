"""Atomic writing: a file is whole under its name, or it is not there."""

import errno
import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tafa.core.errors import TafaError

NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path, which becomes `path` if the block succeeds.

    A file that is replaced keeps its permissions, and a link keeps leading to it.
    """
    path = path.resolve() if path.is_symlink() else path
    scratch = path.with_name(f".{path.name}.{os.getpid()}-{threading.get_native_id()}.part")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        if path.is_file():
            scratch.touch(0o600)  # private from its first byte
        yield scratch
        with scratch.open("r+b") as file:
            os.fsync(file.fileno())  # or a power cut could leave an empty file under the new name
        if path.is_file():
            shutil.copymode(path, scratch)
        scratch.replace(path)
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        raise TafaError(f"cannot write {path}: {os.strerror(error.errno)}") from error
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def drop_scratch(folder: Path) -> None:
    """Remove what killed writers left under `folder`. Nobody may be writing there."""
    for scratch in folder.rglob(".*.part"):
        scratch.unlink(missing_ok=True)
