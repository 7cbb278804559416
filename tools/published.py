"""The published jobs, set against the ones that the configs and the source ask for today."""

from collections import Counter, defaultdict
from pathlib import Path

import pandas as pd

from tafa.study.planning.config import merged, read_config
from tafa.study.planning.graph import JobGraph
from tafa.study.planning.plan import Plan
from tafa.study.results.layout import Cell, Point
from tafa.study.results.reading import Results

ROOT = Path(__file__).parents[1]
PUBLISHED = ROOT / "results/published"


def default_plan(**overrides: object) -> Plan:
    return Plan(config_of() | overrides)


def benchmark_plan() -> Plan:
    return Plan(config_of(ROOT / "workflow/presets/benchmark.yaml", compare_with=None))


def config_of(*presets: Path, **overrides: object) -> dict:
    """`config.yaml`, with the rest merged into it as Snakemake does."""
    return merged(read_config(ROOT / "config.yaml", *presets), overrides)


def published_jobs(results: Results) -> dict[tuple[str, Cell], dict]:
    """Each row of `jobs.parquet`, by its step and cell."""

    def place(row: dict) -> Cell:
        point = "" if row["lam"] is None else str(Point(row["lam"], row["max_cost"]))
        names = (row[key] or "" for key in ("method", "variant"))
        return Cell(row["dataset"], str(row["seed"]), *names, point)

    jobs = results.table("jobs").astype(object)
    return {(row["step"], place(row)): row for row in jobs.where(pd.notna, None).to_dict("records")}


def seeds_in_words(results: Results) -> str:
    found = results.table("summary").groupby("dataset", sort=False)["seed"].unique()
    groups = found.index.groupby(found.map(lambda seeds: ", ".join(map(str, sorted(seeds)))))
    return "; ".join(f"{seeds} on {', '.join(names)}" for seeds, names in groups.items())


def states(results: Results, plan: Plan) -> dict[str, Counter]:
    """A fingerprint covers the job's parents, so all that follows a stale job is stale too."""
    done, counts = published_jobs(results), defaultdict(Counter)

    def count(cell: Cell, state: str) -> None:
        method = cell.method if state in ("stale", "missing") else ""
        counts[f"{cell.dataset}, seed {cell.seed}"][state, method] += 1

    for job in JobGraph(plan).experiments():
        state = "missing"
        if row := done.pop((job.step, job.cell), None):
            state = "current" if row["fingerprint"] == job.fingerprint else "stale"
        count(job.cell, state)
    for _, cell in done:
        count(cell, "unlisted")
    return counts


def all_states() -> dict[str, Counter]:
    """The states of the study's jobs, and then of the benchmark's."""
    results = Results(PUBLISHED)
    study = states(results, default_plan(datasets=results.datasets))
    return study | states(Results(PUBLISHED / "benchmark"), benchmark_plan())


def main() -> None:
    for part, counts in all_states().items():
        found = (
            f"{count} jobs {f'of {method} ' if method else ''}{state}"
            for (state, method), count in counts.items()
        )
        print(f"{part}: {', '.join(found)}")


if __name__ == "__main__":
    main()
