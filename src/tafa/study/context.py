"""What every step is told about its job."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from tafa.study.layout import Cell, Layout


@dataclass(frozen=True)
class Context:
    layout: Layout
    cell: Cell
    call: str  # the step, its arguments and its source's digest, as JSON
    inputs: list[Path]

    @property
    def device(self) -> str:
        return os.environ.get("TAFA_DEVICE", "cpu")

    @property
    def digest(self) -> str:
        """Names the job's checkpoints, so that a changed job never resumes from an old one."""
        stamps = [(status.st_size, status.st_mtime_ns) for status in map(Path.stat, self.inputs)]
        return hashlib.sha256(repr((self.call, stamps)).encode()).hexdigest()[:12]

    def inputs_named(self, name: str) -> list[Path]:
        return [path for path in self.inputs if path.name == name]
