"""One column for each feature. LightGBM prices columns, so it would charge for each level."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from tafa.core import Array, Features, Rows
from tafa.predictors.boosting import Split, numeric_split


class Columns:
    """A category becomes the number of its level, and a run of steps the number of steps passed.

    A feature whose columns are neither keeps them, and each is priced as the whole feature.
    """

    def __init__(self, features: Features, train: Rows) -> None:
        self.runs: list[range] = []  # the encoded columns behind each of ours
        self.categories: list[int] = []
        # Halfway between the two values of a level or a step.
        self.middle = (np.fmin.reduce(train.x) + np.fmax.reduce(train.x)).astype(float) / 2
        for feature, (start, end) in enumerate(pairwise(features.starts)):
            if feature in features.ordered and end - start > 1:
                self.runs.append(range(start + 1, end))  # Every value is at least the lowest.
                self.middle[start:end] = 0.5
                continue
            block = train.x[~np.isnan(train.x[:, start]), start:end]
            is_category = np.isin(block, (0, 1)).all() and (block.sum(axis=1) == 1).all()
            if end - start > 1 and is_category:
                self.categories.append(len(self.runs))
                self.middle[start:end] = 0.5
            if is_category or features.knots is not None:
                self.runs.append(range(start, end))
            else:
                self.runs += [range(column, column + 1) for column in range(start, end)]
        self.owner = features.owner[[run.start for run in self.runs]]

    def of(self, rows: Rows) -> Rows:
        columns = [self._column(n, rows.x) for n in range(len(self.runs))]
        return replace(rows, x=np.column_stack(columns))

    def splits_of(self, node: dict[str, Any]) -> list[Split]:
        """A split of one of our columns, as tests of the encoded ones."""
        run = self.runs[node["split_feature"]]
        if node["decision_type"] == "==":
            return [Split(run[int(level)], 0.5, True) for level in node["threshold"].split("||")]
        (split,) = numeric_split(node)
        if len(run) == 1 or split.threshold >= len(run):  # the latter only tells blanks apart
            return [split._replace(column=run.start)]
        step = run[int(split.threshold)]
        return [Split(step, self.middle[step], split.empty_left)]

    def _column(self, number: int, x: Array) -> Array:
        run = self.runs[number]
        if len(run) == 1:
            return x[:, run.start]
        passed = x[:, run] > self.middle[run]
        codes = passed.argmax(axis=1) if number in self.categories else passed.sum(axis=1)
        return np.where(np.isnan(x[:, run.start]), np.float32(np.nan), codes.astype(np.float32))
