"""Checking the X and y that an estimator is given, as scikit-learn's conventions ask."""

import warnings
from collections.abc import Mapping
from typing import Any

import narwhals
import numpy as np
import pandas as pd
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, column_or_1d

from tafa.core import Array, TafaError
from tafa.data.user.codes import settle_codes
from tafa.data.user.remarks import FOR_FRAMES, reworded
from tafa.runtime.model import Model
from tafa.runtime.values.names import number_of


def as_frame(x: Any, may_repeat: bool = False) -> tuple[pd.DataFrame, bool]:
    """With text for names, and whether it had names. Columns without them become x0, x1, ..."""
    if not isinstance(x, pd.DataFrame) and narwhals.dependencies.is_into_dataframe(x):
        x = narwhals.from_native(x, eager_only=True).to_pandas()
    if not (isinstance(x, pd.DataFrame) and (x.size or (may_repeat and len(x)))):
        # NumPy would turn a list that mixes numbers and text into text alone.
        mixed = isinstance(x, list | tuple) and np.asarray(x).dtype.kind in "SU"
        x = check_array(x, dtype=object if mixed else None, ensure_all_finite=False, input_name="X")
    frame = pd.DataFrame(x).reset_index(drop=True).infer_objects()
    is_named = list(frame.columns) != list(range(frame.shape[1])) or not frame.shape[1]
    frame.columns = [str(label) if is_named else f"x{label}" for label in frame.columns]
    for name in () if may_repeat else frame.columns[frame.columns.duplicated()]:
        raise TafaError(f"X has two columns named '{name}'")
    return frame, is_named


def as_new_cases(x: Any, names: list[str], was_named: bool, estimator: str) -> pd.DataFrame:
    """Columns are taken by position only if names are lacking, now or at the fit."""
    frame, is_named = as_frame(x, may_repeat=True)
    if is_named and was_named:
        return frame
    # A frame's labels 0, 1, 2 count as no names, but they may be those of the fit in any order.
    for renamed in (frame.columns, "x" + frame.columns, frame.columns.str.removeprefix("x")):
        if hasattr(x, "columns") and set(renamed) >= set(names) and (is_named or was_named):
            return frame.set_axis(renamed, axis=1)
    if frame.shape[1] != len(names):
        expected = f"{estimator} is expecting {len(names)} features as input"
        raise TafaError(f"X has {frame.shape[1]} features, but {expected}")
    if is_named != was_named:
        cause = "has feature names" if is_named else "does not have valid feature names"
        fitted = "with" if was_named else "without"
        warnings.warn(f"X {cause}, but {estimator} was fitted {fitted} feature names", stacklevel=5)
    return frame.set_axis(names, axis=1)


def as_unavailable(given: Any, x: Any, model: Model, rows: int) -> Array:
    """Return a mask for each row, from a list of names or from a table of booleans."""
    masks = np.zeros((rows, len(model.features)), bool)
    has_columns = isinstance(given, Mapping) and any(map(np.ndim, given.values()))
    if not (has_columns or narwhals.dependencies.is_into_dataframe(given)):
        masks[:, model.marked(() if given is None else given)] = True
        return masks
    for name in given.columns if not has_columns else given:
        column = _aligned(given[name], x, rows, "unavailable")
        if not column.isin([True, False]).all():
            raise TafaError(f"unavailable: column '{name}' must hold only True and False")
        masks[:, model.columns.number_of(name)] = column.to_numpy(bool)
    return masks


def as_strata(by: Any, x: Any, rows: int) -> pd.Series | None:
    if isinstance(by, str):
        frame = as_frame(x)[0]
        return frame.iloc[:, number_of(by, list(frame.columns), "column for `by`")]
    return None if by is None else _aligned(by, x, rows, "by")


def _aligned(column: Any, x: Any, rows: int, what: str) -> pd.Series:
    """A series that has the labels of X's rows is matched by them, and any other by position."""
    has_labels = isinstance(column, pd.Series) and isinstance(x, pd.DataFrame)
    if has_labels and column.index.is_unique and x.index.isin(column.index).all():
        column = column.loc[x.index]
    if np.shape(column) != (rows,):
        raise TafaError(f"{what} has the shape {np.shape(column)}, but there are {rows:,} rows")
    return pd.Series(column).reset_index(drop=True)


def as_target(y: Any, rows: int, is_regression: bool, estimator: str) -> Array:
    if y is None:
        raise TafaError(f"{estimator} requires y to be passed, but the target y is None")
    if isinstance(y, pd.Series) and y.dtype.kind in "biuO" and y.notna().all():
        y = y.astype(object).infer_objects()  # nullable integers would become floats
    y = column_or_1d(y, warn=True)
    if len(y) != rows:
        raise TafaError(f"X has {rows:,} rows and y has {len(y):,}")
    if pd.isna(y).any():
        raise TafaError(f"y is NaN or empty at position {pd.isna(y).argmax()}; drop such rows")
    if is_regression:
        y = check_array(y, dtype=float, ensure_2d=False, input_name="y")
    if y.dtype.kind in "fiu":
        numbers = y.astype(float)
        for note in settle_codes({"y": numbers}):
            warnings.warn(reworded(note, FOR_FRAMES), stacklevel=3)
        y = numbers.astype(y.dtype) if y.dtype.kind == "f" else y
    if not is_regression:
        check_classification_targets(y)
    return np.asarray(y)
