"""Gets one of the publishers' files."""

import os
from pathlib import Path

from tafa.data.download import fetch
from tafa.data.sources import FILES
from tafa.study.context import Context


def run(job: Context, file: str) -> None:
    mirror = os.environ.get("TAFA_DATA_MIRROR")
    fetch(FILES[file], job.layout.raw, Path(mirror) if mirror else None)
