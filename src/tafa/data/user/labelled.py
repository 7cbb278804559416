"""A user's file as features and a target. The command line and the study both start here."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from tafa.core import Array, TafaError
from tafa.core.errors import naming
from tafa.data.user import ReadOptions, UserTable, read_table
from tafa.runtime.values.names import number_of

# A target of whole numbers with no more values than this is taken as classes.
FEW_VALUES = 10
TASKS = ("classification", "regression")


@dataclass(frozen=True, eq=False)
class Labelled:
    table: UserTable  # as it was read
    frame: pd.DataFrame  # the features, on the rows that have a target
    y: Array
    is_regression: bool
    target: str
    dropped: list[str]
    notes: list[str]


def read_labelled(
    path: Path, options: ReadOptions, target: str, drop: Sequence[str], task: str | None
) -> Labelled:
    table = read_table(path, options, spare=[name for name in drop if name != target])
    names, notes = list(table.frame.columns), list(table.notes)
    with naming(path):
        target, *dropped = (names[number_of(name, names, "column")] for name in (target, *drop))
        labels = table.frame[target].dropna()
        if blanks := len(table.frame) - len(labels):
            notes.append(
                f"left out {blanks:,} of {len(table.frame):,} rows, which have no {target}"
                + f"; if 'NA' is a class, pass --categories {target}"
                * (labels.dtype == object and target not in options.categories)
            )
        frame = table.frame.loc[labels.index].drop(columns=[target, *dropped])
        if frame.empty:
            raise TafaError(
                f"no {'feature is left beside' if len(labels) else 'row has'} '{target}'"
            )
        y, is_regression = _target(labels, task, notes)
    return Labelled(table, frame.reset_index(drop=True), y, is_regression, target, dropped, notes)


def _target(labels: pd.Series, task: str | None, notes: list[str]) -> tuple[Array, bool]:
    if labels.dtype == object:
        if task == "regression" and labels.str.isdecimal().all():
            return labels.to_numpy(float), True
        if task == "regression":
            raise TafaError(f"'{labels.name}' holds text such as '{labels.iloc[0]}', not numbers")
        return labels.to_numpy(), False
    is_whole = bool(((labels % 1 == 0) & (labels.abs() < 2**53)).all())
    if task is None and is_whole and labels.nunique() <= FEW_VALUES:
        task = "classification"
        if labels.nunique() > 2:
            count = f"{labels.nunique()} values of '{labels.name}'"
            notes.append(
                f"the {count} are taken as classes; if they are not, pass --task regression"
            )
    if task != "classification":
        return labels.to_numpy(), True
    return labels.to_numpy(int if is_whole else float), False
