"""What a run of the study does before its first job and after its last."""

import shutil
import subprocess
from pathlib import Path

from filelock import AcquireReturnProxy, FileLock, Timeout

from tafa.core import TafaError
from tafa.core.files import drop_scratch
from tafa.study.figures.catalogue import FIGURES, SUMMARY, drawable, fills
from tafa.study.planning.graph import Job, JobGraph
from tafa.study.results.layout import Cell, Layout
from tafa.study.results.receipts import read_job
from tafa.study.steps import Context
from tafa.study.workarounds import drop_stale_kernels


class Run:
    def __init__(self, graph: JobGraph) -> None:
        self.graph, self.root = graph, graph.layout.root
        self._lock = FileLock(self.root / ".lock", blocking=False, thread_local=False)

    def lock(self) -> AcquireReturnProxy:
        """Take the results folder, for a `with` block or else until this process ends."""
        try:
            return self._lock.acquire()
        except Timeout:
            raise TafaError(f"another run is writing to {self.root}") from None

    def start(self) -> None:
        """Refuse a run whose end would be refused, and clear what a killed run left."""
        if self.graph.plan.is_benchmark:
            from tafa.study.planning.comparison import check_comparison  # It loads pandas.

            check_comparison(self.graph)
        self.lock()
        drop_stale_kernels()
        shutil.rmtree(self.root / "partial", ignore_errors=True)
        # Other runs may be alive in folders of their own below this one, as the presets' are.
        for scratch in self.root.glob(".*.part"):
            scratch.unlink()
        for folder in ("raw", "figures", "logs", *self.graph.plan.defined):
            drop_scratch(self.root / folder)

    def closing_words(self) -> str:
        root = self.root.resolve()
        if not (root / "report.html").exists():
            return f"The results are in {root}"
        places = {"Summary": SUMMARY, "Figures": "figures", "Report": "report.html"}
        return "\n".join(
            [*self.graph.plan.notices, *(f"{k}: {root / v}" for k, v in places.items())]
        )

    def salvage(self) -> str:
        """After a failure, summarise what did finish, in a folder that says it is partial."""
        from tafa.study.steps import report, summary

        reads = self.graph.job("summary").reads
        finished = {job.folder / name: job for job, name in reads if _is_finished(job, name)}
        cells = [job.cell for job in finished.values() if job.step == "rollout"]
        advice = "The failed jobs' messages are above. The same command resumes the run."
        if len(cells) in (0, total := len(self.graph.plan.cells)):
            return advice
        partial = Context(Layout(self.root / "partial"), Cell(), "", list(finished))
        try:
            summary.summary(partial)
            for name in drawable(set(map(fills, cells))):
                if FIGURES[name].reads == (SUMMARY,):
                    report.figure(partial, name, self.graph.guests)
        except (TafaError, OSError) as error:  # a full disk stops this too
            return f"error: {error}\n{advice}"
        where = f"their summary and figures are in {partial.layout.root.resolve()}"
        return f"{len(cells)} of {total} policies finished; {where}\n{advice}"


def _is_finished(job: Job, output: str) -> bool:
    """A failed job's outputs are deleted, but older results that came after it are not."""
    receipt = job.folder / f"{job.step}.json"
    exists = receipt.exists() and (job.folder / output).exists()
    return exists and read_job(receipt)["fingerprint"] == job.fingerprint


def commit_of(folder: Path) -> str:
    """With `-dirty` after uncommitted edits, and empty outside a git checkout."""
    command = ["git", "-C", str(folder), "describe", "--always", "--dirty", "--exclude=*"]
    try:
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()
    except FileNotFoundError:
        return ""
