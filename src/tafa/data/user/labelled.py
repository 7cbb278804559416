"""A user's file as features and a target. The command line and the study both start here."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from tafa.core import Array, TafaError
from tafa.core.errors import naming
from tafa.data.user import ReadOptions, UserTable, read_table
from tafa.data.user.remarks import Remark, remark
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
    notes: list[Remark]


def read_labelled(
    path: Path, options: ReadOptions, target: str, drop: Sequence[str], task: str | None
) -> Labelled:
    table = read_table(path, options, spare=[name for name in drop if name != target])
    names, notes = list(table.frame.columns), list(table.notes)
    with naming(path):
        target, *dropped = (names[number_of(name, names, "column")] for name in (target, *drop))
        labels = table.frame[target].dropna()
        if blanks := len(table.frame) - len(labels):
            may_be_na = labels.dtype == object and target not in options.categories
            code = "no_class" if may_be_na else "no_target"
            notes.append(remark(code, count=blanks, rows=len(table.frame), column=target))
        frame = table.frame.loc[labels.index].drop(columns=[target, *dropped])
        if frame.empty:
            cause = "no feature is left beside" if len(labels) else "no row has"
            raise TafaError(f"{cause} '{target}'")
        y, is_regression = _target(labels, task, notes)
    return Labelled(table, frame.reset_index(drop=True), y, is_regression, target, dropped, notes)


def _target(labels: pd.Series, task: str | None, notes: list[Remark]) -> tuple[Array, bool]:
    if labels.dtype == object:
        if task == "regression" and not labels.str.isdecimal().all():
            raise TafaError(f"'{labels.name}' holds text such as '{labels.iloc[0]}', not numbers")
        return labels.to_numpy(float if task == "regression" else object), task == "regression"
    is_whole = bool(((labels % 1 == 0) & (labels.abs() < 2**53)).all())
    if task is None and is_whole and labels.nunique() <= FEW_VALUES:
        task = "classification"
        if labels.nunique() > 2:
            notes.append(remark("classes", count=labels.nunique(), column=labels.name))
    if task != "classification":
        return labels.to_numpy(), True
    return labels.to_numpy(int if is_whole else float), False
