"""Whether a benchmark's plan can be set against published results, asked before any training."""

from dataclasses import fields
from pathlib import Path
from typing import Any

import pandas as pd

from tafa.core import TafaError
from tafa.data.datasets import source_of
from tafa.study.planning.config import data_settings
from tafa.study.planning.graph import JobGraph
from tafa.study.planning.sizing import completed
from tafa.study.results.layout import GRID, Point
from tafa.study.results.provenance import read_provenance
from tafa.study.results.reading import Results


def check_comparison(graph: JobGraph) -> None:
    """Refuse any difference that the settings show. Those that only results show come later."""
    plan, folder = graph.plan, graph.plan.published
    if not folder:
        return
    published = Results(folder).table("standings")
    runs = read_provenance(folder)["runs"]
    configs = {part: run["config"] for run in runs for part in run["parts"]}
    for dataset, seed in dict.fromkeys(cell[:2] for cell in plan.cells):
        known = published[published["dataset"] == dataset]
        if set(known["method"]) <= set(plan.methods):
            continue
        theirs = known[known["seed"] == int(seed)].dropna(subset="lam")
        if theirs.empty:
            difference = f"its seeds are {', '.join(map(str, sorted(set(known['seed']))))}"
        else:
            difference = _other_rows(graph, dataset, configs.get(f"{dataset}/seed={seed}", {}))
            difference = difference or _other_policies(graph, dataset, theirs)
        if difference:
            raise refusal(dataset, seed, folder, difference)


def refusal(dataset: str, seed: object, folder: Path | str, difference: str) -> TafaError:
    return TafaError(
        f"{dataset}, seed {seed} cannot be compared with {folder}: {difference}. Use the "
        "preset's settings, or pass `--config compare_with=null` to rank this run alone"
    )


def _other_rows(graph: JobGraph, dataset: str, config: dict[str, Any]) -> str:
    """A user's own files may lie anywhere, so only the split that they give can be compared."""
    data, theirs = graph.plan.data(dataset), config.get("dataset_settings", {}).get(dataset)
    if theirs is None or source_of(data).local_files(data):
        return ""
    other = data_settings(theirs["data"])
    entries = graph.plan.dataset(dataset), completed(theirs, other, config, {})
    pairs = {"test_rows": tuple(entry.get("test_rows") for entry in entries)}
    for ours, given in (data, other), (source_of(data), source_of(other)):
        names = [each.name for each in fields(ours) if each.name != "options"]
        pairs |= {f"data.{x}": (getattr(ours, x), getattr(given, x, None)) for x in names}
    for key, values in pairs.items():
        here, there = (list(x) if isinstance(x, tuple) else x for x in values)
        if here != there:
            return f"{key} is {here} here, and {there} there"
    return ""


def _other_policies(graph: JobGraph, dataset: str, theirs: pd.DataFrame) -> str:
    if graph.predictor_digest(dataset) != theirs["predictor"].iloc[0]:
        return "the common predictor has other settings"
    cells = [x for x in graph.plan.cells_of(dataset) if x.variant.startswith(("main", GRID))]
    points = {str(each) for each in map(Point.of_row, theirs["lam"], theirs["max_cost"])}
    new = sorted({cell.point for cell in cells} - points)
    return f"it has no results at {', '.join(new)}" if new else ""
