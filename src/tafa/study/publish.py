"""Keeps the few small files of a run that are worth committing, and draws from them.

python -m tafa.study.publish add RESULTS_DIR FOLDER
python -m tafa.study.publish remove FOLDER DATASET/seed=N ...
python -m tafa.study.publish draw FOLDER
"""

import sys
from collections.abc import Set
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from tafa.core import TafaError, storage
from tafa.core.errors import unknown
from tafa.core.tables import read_table, write_table
from tafa.study.figures.catalogue import BENCHMARK_FIGURES, STANDINGS, drawable
from tafa.study.results.layout import Cell
from tafa.study.results.provenance import parts_of, read_provenance, write_provenance
from tafa.study.results.reading import POLICY_KEYS, Results
from tafa.study.results.standings import Standings
from tafa.study.steps import report

TABLES = ("summary", "differences", "jobs")
BENCHMARK_TABLES = ("summary", "standings", "jobs")

Tables = dict[str, pa.Table]
Runs = list[dict[str, Any]]  # as in provenance.json


def add(run: Path, folder: Path) -> None:
    """Each dataset and seed of the run takes the place of any that the folder has.

    If the run took other methods from the folder, it replaces only the methods that it fitted.
    """
    tables, runs = _contents(run)
    new, is_first = Results(run), not (folder / "provenance.json").exists()
    if not is_first:
        if _tables_of(run) != _tables_of(folder):
            raise TafaError(f"only one of {run} and {folder} holds a benchmark")
        old, summary = Results(folder).table("summary"), new.table("summary")
        replaced = set(parts_of(summary))
        if _was_compared(new, Results(folder)):
            fitted = new.table("standings").query("not is_borrowed"), new.table("jobs")
            replaced = {unit for rows in fitted for unit in _units_of(rows)}
            old = old[_units_of(old).isin(replaced)]
        _refuse_to_lose_policies(old, summary, folder)
        kept, earlier = _contents(folder, without=replaced)
        tables = {
            name: pa.concat_tables([kept[name], table], promote_options="default")
            for name, table in tables.items()
        }
        runs = earlier + runs
    if _tables_of(run) == TABLES:
        examples = new.examples if is_first else _examples(new, Results(folder))
        storage.save(examples, folder / "examples.npz", compress=True)
    _write(folder, tables, runs)


def remove(folder: Path, parts: set[str]) -> None:
    """Drops whole datasets and seeds, each named as in `grid/seed=0`."""
    known = set(parts_of(Results(folder).table("summary")))
    if absent := sorted(parts - known):
        raise TafaError(f"{folder}: {unknown('part', absent[0], sorted(known))}")
    if parts == known:
        raise TafaError(f"that would leave nothing in {folder}. Delete the folder instead")
    _write(folder, *_contents(folder, without=parts))


def draw(folder: Path) -> None:
    """Every figure, the claims and the report, without any other result."""
    results = Results(folder)
    if _tables_of(folder) == BENCHMARK_TABLES:
        figures = drawable(set(Standings(results).protocols), BENCHMARK_FIGURES)
        for name in figures:
            report.draw(results, name)
        report.write_leaderboard(results, figures)
        return
    folders = {Cell.of_row(row).variant for row in results.policies.to_dict("records")}
    figures = drawable({*folders, *results.examples, *["caps"] * len(results.capped)})
    for name in figures:
        report.draw(results, name)
    report.write(results, figures)


def _contents(folder: Path, without: Set[str] = frozenset()) -> tuple[Tables, Runs]:
    """Return what is published from the folder, without some parts or methods on them.

    Rows that it borrowed from another folder are left out too.
    """
    tables = {}
    for name in _tables_of(folder):
        table = read_table(folder / f"{name}.parquet")
        rows = table.to_pandas()
        is_dropped = parts_of(rows).isin(without) | _units_of(rows).isin(without)
        is_dropped |= rows.get("is_borrowed", False)
        tables[name] = table.filter(pa.array(~is_dropped))
    runs = [
        run | {"parts": sorted(set(run["parts"]) - without)}
        for run in read_provenance(folder)["runs"]
    ]
    return tables, [run for run in runs if run["parts"]]


def _was_compared(run: Results, folder: Results) -> bool:
    """Whether the run borrowed from a benchmark with this folder's splits and predictors."""
    if _tables_of(run.folder) != BENCHMARK_TABLES:
        return False
    keys = ["dataset", "seed", "split", "predictor", "predictor_loss"]
    borrowed = run.table("standings").query("is_borrowed")[keys].drop_duplicates()
    known = folder.table("standings")[keys].drop_duplicates()
    return len(borrowed) > 0 and len(borrowed.merge(known)) == len(borrowed)


def _units_of(rows: pd.DataFrame) -> pd.Series:
    return parts_of(rows) + "/" + rows["method"].fillna("")


def _write(folder: Path, tables: Tables, runs: Runs) -> None:
    for name, table in tables.items():
        table = table.sort_by([("dataset", "ascending"), ("seed", "ascending")])
        write_table(table, folder / f"{name}.parquet")
    write_provenance(folder, Results(folder).table("jobs"), runs)


def _tables_of(folder: Path) -> tuple[str, ...]:
    return BENCHMARK_TABLES if (folder / STANDINGS).exists() else TABLES


def _examples(new: Results, old: Results) -> dict[str, Any]:
    """Figs. 1, 7 and 8 show the latest run, but stay with cube once they have shown it."""
    is_preferred = "cube" in new.datasets or "cube" not in old.datasets
    return old.examples | new.examples if is_preferred else new.examples | old.examples


def _refuse_to_lose_policies(old: pd.DataFrame, new: pd.DataFrame, folder: Path) -> None:
    """A run of a few methods would otherwise replace the results of all."""
    replaced = old[parts_of(old).isin(parts_of(new))]
    keys = ["seed", *POLICY_KEYS]
    lost = replaced.merge(new[keys], how="left", indicator=True).query("_merge == 'left_only'")
    if len(lost):
        first = lost.iloc[0]
        raise TafaError(
            f"{folder} has {len(lost)} policies that this run lacks, such as {first['method']} on "
            f"{parts_of(lost).iloc[0]}. Run them too, or delete the folder to start afresh"
        )


def main(arguments: list[str]) -> None:
    try:
        match arguments:
            case ["add", run, folder]:
                add(Path(run), Path(folder))
            case ["remove", folder, part, *others]:
                remove(Path(folder), {part, *others})
            case ["draw", folder]:
                draw(Path(folder))
            case _:
                sys.exit(__doc__)
    except FileNotFoundError as error:
        sys.exit(f"error: {error}. Has the study finished?")
    except TafaError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main(sys.argv[1:])
