"""A model's readings of all its features, applied to a table of new cases."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import compress

import numpy as np
import pandas as pd

from tafa.core import Array, Features, TafaError
from tafa.core.errors import unknown
from tafa.core.text import quoted, some
from tafa.data.user.new_values import Column, read_column
from tafa.runtime.values import Reading, encoding
from tafa.runtime.values.names import find


@dataclass(frozen=True, eq=False)
class NewCases:
    """A column that is absent or cannot be read matters only once some case buys it."""

    features: Features
    columns: list[Column | None]
    spare: list[str]  # the names of the columns that are not features
    rows: pd.Index  # named for errors, such as "line" with each row's line in its file

    @classmethod
    def of(
        cls,
        features: Features,
        readings: list[Reading],
        frame: pd.DataFrame,
        may_lack_all: bool = False,
    ) -> "NewCases":
        columns: list[Column | None] = [None] * len(features)
        numbers, spare = {name: j for j, name in enumerate(features.names)}, []
        for name, column in frame.items():
            absent = (
                () if name in numbers else [x for x in features.names if x not in frame.columns]
            )
            if (found := name if name in numbers else find(name, absent)) is None:
                spare.append(name)
            elif columns[numbers[found]]:
                raise TafaError(f"'{found}' is given twice")
            else:
                columns[numbers[found]] = read_column(readings[numbers[found]], column)
        cases = cls(features, columns, spare, frame.index)
        if not (any(columns) or may_lack_all):
            cases.check(np.ones((1, len(features)), bool))
        return cases

    @property
    def x(self) -> Array:
        starts = self.features.starts
        x = np.full((len(self.rows), starts[-1]), np.nan, np.float32)
        for feature, column in enumerate(self.columns):
            if column:
                own = slice(starts[feature], starts[feature + 1])
                x[:, own] = encoding.encode_column(self.features, feature, column.values)
        return x

    @property
    def is_given(self) -> Array:
        return np.array(list(map(bool, self.columns)))

    @property
    def unmeasured(self) -> Array:
        """Mark the cells that are blank or null. A '?' is a test that came back empty."""
        absent = np.ones(len(self.rows), bool)
        return np.column_stack([each.is_blank if each else absent for each in self.columns])

    def faults(self, bought: Array) -> dict[int, str]:
        """By row, why a value that it bought could not be read."""
        return {
            row: str(cause)
            for feature, column in enumerate(self.columns)
            for row, cause in (column.faults.items() if column else ())
            if bought[row, feature]
        }

    def slips(self, wanted: Array) -> Iterator[str]:
        """Yield a remark on each spare column whose name is nearly that of an absent feature."""
        lacking = list(compress(self.features.names, wanted & ~self.is_given))
        for name in self.spare:
            if get_close_matches(name.lower(), map(str.lower, lacking), cutoff=0.7):
                yield unknown("feature", name, lacking)

    def check(self, bought: Array, cure: str = "") -> None:
        """Raise an error for what the cases bought and lack, or else warn of what is doubtful."""
        used = np.flatnonzero(bought.any(axis=0)).tolist()
        if lacking := [self.features.names[j] for j in used if not self.columns[j]]:
            absent = f"nothing is given for {some(list(map(quoted, lacking)))}"
            raise TafaError(next(self.slips(np.asarray(bought.any(axis=0))), absent))
        if faults := self.faults(bought):
            row, cause = min(faults.items())
            raise TafaError(f"{self.rows.name or 'row'} {self.rows[row]}: {cause}{cure}")
        for column in filter(None, map(self.columns.__getitem__, used)):
            for remark in column.remarks:
                warnings.warn(remark, stacklevel=5)
