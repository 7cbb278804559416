"""A benchmark's figures and tables for chosen methods, as a paper would print them.

python -m tafa.study.selection RESULTS_DIR FOLDER METHOD ...
"""

import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from tafa.core import TafaError
from tafa.core.errors import unknown
from tafa.study.figures import catalogue
from tafa.study.figures.classes import bought_by_class
from tafa.study.report import boards
from tafa.study.results.reading import Results
from tafa.study.results.standings import Standings
from tafa.study.steps import report


def select(results_dir: Path | str, folder: Path | str, methods: Sequence[str]) -> None:
    """Write `figures/` and `tables/` into the folder. The ranks are among these methods alone."""
    source, folder = Path(results_dir), Path(folder)
    if not (source / catalogue.STANDINGS).is_file():
        raise TafaError(f"{source} holds no results of a benchmark")
    if (folder / catalogue.STANDINGS).exists():
        raise TafaError(f"{folder} holds the results of a benchmark; choose another folder")
    known = Standings(Results(source)).policies["method"].unique()
    if absent := [method for method in methods if method not in known]:
        raise TafaError(f"{source}: {unknown('method', absent[0], known)}")

    standings = Standings(results := Results(source, only=tuple(methods)))
    boards.write_tables(standings, boards.every_table(standings), folder / "tables")
    for name in catalogue.drawable(set(standings.protocols), catalogue.BENCHMARK_FIGURES):
        report.draw(results, name, folder)
    policies = standings.policies.dropna(subset="bought_by_class")
    policies = policies[policies["protocol"] == standings.protocols[0]]
    for dataset, rows in policies.groupby("dataset"):
        points = [each for _, each in rows.groupby(["lam", "max_cost"], dropna=False)]
        middle = partial(bought_by_class, points[len(points) // 2])
        report.save_figure(middle, folder / "figures/classes", dataset)


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    try:
        select(sys.argv[1], sys.argv[2], sys.argv[3:])
    except TafaError as error:
        sys.exit(f"error: {error}")
