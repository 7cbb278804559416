"""Checking the X and y that an estimator is given, as scikit-learn's conventions ask."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, column_or_1d

from tafa.core import Array, TafaError
from tafa.data.names import positions
from tafa.data.user.limits import check_size


def has_names(x: Any) -> bool:
    return hasattr(x, "columns") and all(isinstance(name, str) for name in x.columns)


def as_frame(x: Any) -> pd.DataFrame:
    """Columns without names become x0, x1 and so on."""
    names = list(x.columns) if has_names(x) else None
    if not (isinstance(x, pd.DataFrame) and x.size):
        # NumPy would turn a list that mixes numbers and text into text alone.
        mixed = isinstance(x, list | tuple) and np.asarray(x).dtype.kind in "SU"
        x = check_array(x, dtype=object if mixed else None, ensure_all_finite=False, input_name="X")
    frame = pd.DataFrame(x).reset_index(drop=True).infer_objects()
    check_size(rows=len(frame), columns=frame.shape[1])
    frame.columns = names or [f"x{j}" for j in range(frame.shape[1])]
    for name in frame.columns[frame.columns.duplicated()]:
        raise TafaError(f"X has two columns named '{name}'")
    return frame


def in_order(x: Any, names: list[str], by_name: bool, estimator: str) -> pd.DataFrame:
    frame = as_frame(x)
    if has_names(x) and (by_name or set(frame.columns) == set(names)):
        return frame.iloc[:, positions(frame.columns, names, "X")]
    if frame.shape[1] != len(names):
        expected = f"{estimator} is expecting {len(names)} features as input"
        raise TafaError(f"X has {frame.shape[1]} features, but {expected}")
    return frame


def as_target(y: Any, rows: int, is_regression: bool, estimator: str) -> Array:
    if y is None:
        raise TafaError(f"{estimator} requires y to be passed, but the target y is None")
    y = column_or_1d(y, warn=True)
    if len(y) != rows:
        raise TafaError(f"X has {rows:,} rows and y has {len(y):,}")
    if pd.isna(y).any():
        raise TafaError(f"y is NaN or empty at position {pd.isna(y).argmax()}; drop such rows")
    if is_regression:
        return check_array(y, dtype=float, ensure_2d=False, input_name="y")
    check_classification_targets(y)
    return np.asarray(y)
