"""Which jobs start first. A run on many cores cannot end before its longest job does."""

from collections import defaultdict
from pathlib import Path

from tafa.core.tables import read_table
from tafa.study.results.layout import Cell

# Many jobs wait for each of these steps. All others come after them.
STEP_ORDER = {"prepare": 2, "predictor": 2, "share": 1}


class Priorities:
    """They follow the times of a published run. A job that it lacks counts as a short one."""

    def __init__(self, jobs: Path) -> None:
        self._minutes: dict[tuple[str, str], int] = defaultdict(int)
        for job in read_table(jobs).to_pylist() if jobs.exists() else []:
            for key in (job["dataset"], job["method"] or ""), (job["dataset"], ""):
                self._minutes[key] = max(self._minutes[key], round(job["cpu_seconds"] / 60))

    def of(self, step: str, cell: Cell) -> int:
        """A step that all methods wait for is as urgent as the longest of them."""
        if step not in STEP_ORDER:
            return 0
        return STEP_ORDER[step] + self._minutes[cell.dataset, cell.method]
