"""Fills the tests that nobody ordered with draws, so that a blank is no evidence.

Who was tested says much about the label, but that is lost once the policy does the ordering. So
each gap gets the value of a *donor*: a row with the same label whose other values are alike. This
is chained predictive mean matching (Little, 1988).
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tafa.core import Array, Features, Problem, Rows, Task
from tafa.runtime.values.names import number_of

SWEEPS = 4  # The first draws by the label alone, and each later one sees the last one's draws.
PREDICTORS, RIDGE = 12, 5.0  # of the regression by which donors are matched; the ridge is in rows
NEAREST = 5  # donors on either side, of which one is drawn
# A class lends as if it had so many donors more from all classes, since a few would pass for a law.
STRANGERS = 2
TELLING = 4  # standard errors by which blanks must go with the label, for the summary to name them


def unordered(problem: Problem, informative: Any) -> Array:
    """Mark the features whose blanks are taken for tests that were not ordered.

    A free feature is always looked at, and a blank in a tick box means no.
    """
    features, x = problem.features, problem.train.x
    marked = blanks_of(features, x).any(axis=0) & (problem.prices.alone > 0)
    if informative is None or isinstance(informative, bool | np.bool_):
        marked &= not informative
    else:
        for name in [informative] if isinstance(informative, str) else informative:
            marked[number_of(name, features.names, "column in informative_blanks")] = False
    varies = np.fmax.reduce(x) > np.fmin.reduce(x)
    return marked & np.logical_or.reduceat(varies, features.starts[:-1])


def blanks_of(features: Features, x: Array) -> Array:
    return np.isnan(x[:, features.starts[:-1]])


def telling(problem: Problem) -> Array:
    """Mark the features whose blanks predict the label."""
    rows, task = problem.train, problem.task
    y = rows.y[None] if task.is_regression else np.eye(task.n_classes)[rows.y].T
    blank = blanks_of(problem.features, rows.x).T
    y, blank = ((x.T - x.mean(axis=1)) / (x.std(axis=1) + 1e-9) for x in (y, blank))
    return np.abs(y.T @ blank).max(axis=0) / len(rows) * rows.unweighted.evidence**0.5 > TELLING


def filled(
    problem: Problem, marked: Array, apart: Sequence[Array], rng: np.random.Generator
) -> Rows:
    """Return the training rows with a draw in each blank of the `marked` features.

    A donor comes from the row's own part: one of those `apart`, or the rest. Otherwise a model
    could score on held-out rows by remembering the values that they share with its training rows.
    """
    features, rows = problem.features, problem.train
    if not marked.any():
        return rows
    x, blank = rows.x.copy(), blanks_of(features, rows.x)
    parts = np.zeros(len(rows), int)
    for number, each in enumerate(apart, 1):
        parts[each] = number
    strata = np.zeros(len(rows), int) if problem.task.is_regression else rows.y
    for sweep in range(SWEEPS):
        for stratum in np.unique(strata):
            own = np.flatnonzero(strata == stratum)
            regressors = _regressors(problem.task, x[own], rows.y[own])
            for feature in np.flatnonzero(marked & blank[own].any(axis=0)):
                columns, is_gap = (
                    slice(*features.starts[feature : feature + 2]),
                    blank[own, feature],
                )
                keys = rng.random(len(own)) * 1e-6
                if sweep and not is_gap.all():
                    keys += _predicted(regressors, columns, ~is_gap)
                for gaps, donors in _matches(own, keys, blank[:, feature], parts, rng):
                    x[gaps, columns] = rows.x[donors, columns]
                regressors[:, columns] = np.nan_to_num(x[own, columns])
    return replace(rows, x=x)


def _regressors(task: Task, x: Array, y: Array) -> Array:
    return np.column_stack([np.nan_to_num(x), y]) if task.is_regression else np.nan_to_num(x)


def _predicted(regressors: Array, columns: slice, is_seen: Array) -> Array:
    """Predict a feature from the columns that go with it most. A category becomes one number."""
    seen = regressors[is_seen] - regressors[is_seen].mean(axis=0)
    links = seen.T @ seen[:, columns] / (np.linalg.norm(seen, axis=0)[:, None] + 1e-6)
    links[columns] = 0
    wanted = seen[:, columns] @ np.linalg.svd(links, full_matrices=False)[2][0]
    strengths = np.square(links).sum(axis=1)
    used = np.argsort(-strengths, kind="stable")[: min(PREDICTORS, len(seen) // 5)]
    used = used[strengths[used] > 0]
    gram = seen[:, used].T @ seen[:, used] + RIDGE * np.eye(len(used))
    return regressors[:, used] @ np.linalg.solve(gram, seen[:, used].T @ wanted)


def _matches(
    own: Array, keys: Array, is_blank: Array, parts: Array, rng: np.random.Generator
) -> Iterator[tuple[Array, Array]]:
    """Yield the gaps among the rows `own` with a donor for each, part by part."""
    order = keys.argsort()
    own, keys, everyone = own[order], keys[order], np.flatnonzero(~is_blank)
    for part in np.unique(parts[own]):
        is_gap, is_donor = ((parts[own] == part) & (is_blank[own] == x) for x in (True, False))
        gaps, donors = own[is_gap], own[is_donor]
        strangers = everyone[parts[everyone] == part]
        drawn = rng.choice(strangers if len(strangers) else everyone, len(gaps))
        if len(donors):
            reach = min(NEAREST, len(donors))
            places = keys[is_donor].searchsorted(keys[is_gap])
            low, high = (places - reach).clip(0), (places + reach).clip(max=len(donors))
            is_matched = rng.random(len(gaps)) * (len(donors) + STRANGERS) < len(donors)
            drawn[is_matched] = donors[rng.integers(low, high)][is_matched]
        yield gaps, drawn
