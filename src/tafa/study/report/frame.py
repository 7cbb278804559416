"""What the paper's report and the benchmark's share. `frame.html` is their common layout."""

import base64
from typing import Any

from tafa.core.pages import render
from tafa.study.figures.catalogue import ENTRIES
from tafa.study.report.tables import rounded
from tafa.study.results.provenance import read_provenance
from tafa.study.results.reading import Results


def framed(template: str, results: Results, figures: list[str], **values: Any) -> str:
    provenance = read_provenance(results.folder)
    packages = [{"Python": run["python"], **run["packages"]} for run in provenance["runs"]]
    return render(
        __package__,
        template,
        scope=scope(results),
        figures={name: _figure(results, name) for name in figures},
        provenance=provenance,
        versions=dict.fromkeys(f"{name} {run[name]}" for run in packages for name in run),
        rounded=rounded,
        **values,
    )


def scope(results: Results) -> str:
    seeds = results.table("summary").groupby("dataset", sort=False)["seed"].nunique()
    groups = seeds.index.groupby(seeds).items()
    return "; ".join(f"{', '.join(names)} with {n} seed{'s' * (n > 1)}" for n, names in groups)


def _figure(results: Results, name: str) -> dict[str, object]:
    png = (results.folder / "figures" / f"{name}.png").read_bytes()
    width = int.from_bytes(png[16:20])  # from the PNG's header
    return ENTRIES[name]._asdict() | {"width": width, "png": base64.b64encode(png).decode()}
