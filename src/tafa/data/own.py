"""A user's own table as a dataset of the study."""

import logging
from pathlib import Path
from typing import Any

import numpy as np

from tafa.core import Dataset, Problem, Rows
from tafa.data import encoding
from tafa.data.labelled import read_labelled
from tafa.data.names import Panels, match_prices
from tafa.data.suspects import suspects
from tafa.data.table import shuffled_parts
from tafa.data.target import Target, deal
from tafa.data.user import ReadOptions

log = logging.getLogger(__name__)


def load_own(settings: Any, panels: Panels, rng: np.random.Generator) -> Dataset:
    """`settings` is a `DataSettings`. The encoding is learnt from the training rows alone."""
    path, options = Path(settings.path).expanduser(), ReadOptions(**settings.read)
    cases = read_labelled(path, options, settings.target, settings.drop, settings.task)
    frame, y, others = cases.frame, cases.y, [cases.target, *cases.dropped]
    for note in (*cases.notes, *suspects(frame, y, cases.is_regression)):
        log.warning("%s: %s", path, note)
    bounds = np.cumsum(settings.split[:2]) / sum(settings.split)
    part = np.searchsorted(bounds, deal(y, cases.is_regression, rng), side="right")
    parts = shuffled_parts(part, settings.split, rng)
    features, target = (
        encoding.describe(frame.iloc[parts[0]]),
        Target.of(y[parts[0]], cases.is_regression),
    )
    prices = match_prices(
        features.names, settings.prices or None, panels, settings.max_cost, others
    )
    rows = Rows(encoding.encode(features, frame), target.encode(y))
    train, valid, test = (rows[part] for part in parts)
    problem = Problem(features, target.task, prices, train, valid, settings.first_feature)
    return Dataset(problem, test, parts[2])
