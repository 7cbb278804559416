"""What the datasets with named columns share: a stratified split, and the encoding of a table."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from tafa.core import Array, Dataset, Features, Prices, Problem, Rows
from tafa.core.sampling import random_stream
from tafa.data.source import DataSettings, Source
from tafa.data.splits import deal
from tafa.data.table import Parts, shuffled_parts
from tafa.data.user import encoding
from tafa.runtime.target import Target


class Tabular(Source):
    """A published table, encoded as the estimators encode a user's. A text column is a category."""

    def cases(self, folder: Path) -> tuple[pd.DataFrame, pd.Series]:
        """The features and the target."""
        raise NotImplementedError

    def load(self, settings: DataSettings, folder: Path, seed: int) -> Dataset:
        frame, target = self.cases(folder)
        for name in frame.select_dtypes(exclude="number"):
            frame[name] = frame[name].astype(object).where(frame[name].notna(), None)
        y = target.to_numpy()
        parts = stratified_parts(y, self.is_regression, settings.split, seed)
        features = encoding.describe(frame.iloc[parts[0]])
        features = replace(
            features, has_blanks=bool(np.isnan(encoding.encode(features, frame)).any())
        )
        prices = self.priced(settings, features.names)
        return encoded(frame, y, self.is_regression, parts, features, prices, settings)


def stratified_parts(y: Array, is_regression: bool, shares: Sequence[float], seed: int) -> Parts:
    rng, bounds = random_stream(seed, "split"), np.cumsum(shares[:2]) / sum(shares)
    part = np.searchsorted(bounds, deal(y, is_regression, rng), side="right")
    return shuffled_parts(part, shares, rng)


def encoded(
    frame: pd.DataFrame,
    y: Array,
    is_regression: bool,
    parts: Parts,
    features: Features,
    prices: Prices,
    settings: DataSettings,
) -> Dataset:
    target = Target.of(y[parts[0]], is_regression)
    rows = Rows(encoding.encode(features, frame), target.encode(y))
    train, valid, test = (rows[part] for part in parts)
    problem = Problem(features, target.task, prices, train, valid, settings.first_feature)
    return Dataset(problem, test, parts[2])
