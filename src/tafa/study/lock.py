"""Keeps two runs out of one results folder. The system frees the lock when a run dies."""

import fcntl
import os
import sys
from pathlib import Path


def lock_results(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder / ".lock", os.O_CREAT | os.O_RDWR)  # stays open until the end
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        print(f"error: another run is writing to {folder}", file=sys.stderr, flush=True)
        os._exit(1)
    except OSError:
        print(f"warning: the file system of {folder} has no locks", file=sys.stderr)
