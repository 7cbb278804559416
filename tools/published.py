"""The published jobs, set against the ones that config.yaml and the source ask for today."""

from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path

import pandas as pd
import yaml

from tafa.study.config import validate
from tafa.study.layout import Cell, lam_text
from tafa.study.plan import Plan
from tafa.study.receipts import fingerprint
from tafa.study.results import Results
from tafa.study.wiring import Wiring

ROOT = Path(__file__).parents[1]
PUBLISHED = ROOT / "results/published"

Job = tuple[str, Cell]  # a step, and its place


def default_plan(**overrides: object) -> Plan:
    config = yaml.safe_load((ROOT / "config.yaml").read_text("utf-8")) | overrides
    return Plan(validate(config, ROOT / "workflow/schemas/config.schema.yaml"))


def job_graph(plan: Plan) -> dict[Job, list[Job]]:
    """Each job from `prepare` to `timing`, with those that it waits for."""
    graph: dict[Job, list[Job]] = {}
    for cell in plan.cells:
        data = Cell(cell.dataset, cell.seed)
        before = "predictor", data
        graph["prepare", data], graph[before] = [], [("prepare", data)]
        if teacher := plan.teacher(cell):
            before = "fit", teacher
        elif owner := plan.shared_by(cell):
            graph["share", owner], before = [before], ("share", owner)
        graph["fit", cell], graph["rollout", cell] = [before], [("fit", cell)]
        graph.setdefault(("timing", replace(data, method=cell.method)), []).append(("fit", cell))
    return graph


def published_jobs(results: Results) -> dict[Job, dict]:
    def place(row: dict) -> Cell:
        lam = "" if pd.isna(row["lam"]) else lam_text(row["lam"])
        method, variant = ("" if pd.isna(row[key]) else row[key] for key in ("method", "variant"))
        return Cell(row["dataset"], str(row["seed"]), method, variant, lam)

    return {(row["step"], place(row)): row for row in results.table("jobs").to_dict("records")}


def main() -> None:
    results = Results(PUBLISHED)
    plan, done = default_plan(datasets=results.datasets), published_jobs(results)
    wiring, counts = Wiring(plan), {}
    for step, cell in job_graph(plan):
        call = wiring.call(getattr(wiring, step))(asdict(cell))
        state = "missing"
        if (step, cell) in done:
            is_current = done[step, cell]["fingerprint"] == fingerprint(call)
            state = "current" if is_current else "from other source or settings"
        counts.setdefault(f"{cell.dataset}, seed {cell.seed}", Counter())[state] += 1
    for part, states in counts.items():
        print(f"{part}: {', '.join(f'{count} jobs {state}' for state, count in states.items())}")


if __name__ == "__main__":
    main()
