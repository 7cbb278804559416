"""Fills the tests that nobody ordered with draws, so that a blank is no evidence.

Who was tested says much about the label, but that is lost once the policy does the ordering. So
each gap gets the value of a *donor*: a row with the same label whose other values are alike. This
is chained matching, by trees (Burgette and Reiter, 2010) and by predicted means (Little, 1988).
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, islice, repeat
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from tafa.core import Array, Features, Problem, Rows, Task
from tafa.runtime.values.names import number_of

# A table gets so many draws if some column has this share of blanks, unless it has so many rows.
DRAWS, MANY_BLANKS, MANY_ROWS = 3, 0.2, 10_000
SWEEPS = 4  # The first draws by the label alone, and each later one sees the last one's draws.
# Donors are matched on so many columns, with a ridge of so many rows, and in leaves of so many.
PREDICTORS, RIDGE, LEAF = 12, 5.0, 20
FEW_GAPS = 0.05  # With a smaller share of them, a tree is not worth its time.
MOST_DONORS = 1500  # that the matching learns from
NEAREST = 5  # donors on either side, of which one is drawn
BLUR = 0.5  # of the share of a class's values that one donor stands for, times the gaps it fills
NEGATIVE = {"0", "no", "n", "false", "neg", "negative", "normal", "none", "absent", "not detected"}
MOST_DRAWN = 0.95  # keeps a variance finite
TELLING = 4  # standard errors by which blanks must go with the label, for the summary to name them


def unordered(problem: Problem, informative: Any, frame: pd.DataFrame) -> Array:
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
    for feature in np.flatnonzero(marked):
        values = frame.iloc[:, feature].dropna().unique()
        marked[feature] = len(values) > 1 or any(map(_is_no_tick, values))
    return marked


def _is_no_tick(value: Any) -> bool:
    """A tick is a 1, a yes or the name of an option. A lone result such as 'neg' is none."""
    return value.lower() in NEGATIVE if isinstance(value, str) else value != 1


def blanks_of(features: Features, x: Array) -> Array:
    return np.isnan(x[:, features.starts[:-1]])


def inflation(share: float) -> float:
    """Return the factor on the variance of a mean, where this share of its values was drawn.

    A draw repeats what its donor has told already, and adds noise of its own.
    """
    return 1 / (1 - min(share, MOST_DRAWN)) + share


def telling(problem: Problem) -> Array:
    """Mark the features whose blanks predict the label."""
    rows, task = problem.train, problem.task
    y = rows.y[None] if task.is_regression else np.eye(task.n_classes)[rows.y].T
    blank = blanks_of(problem.features, rows.x).T
    y, blank = ((x.T - x.mean(axis=1)) / (x.std(axis=1) + 1e-9) for x in (y, blank))
    return np.abs(y.T @ blank).max(axis=0) / len(rows) * rows.unweighted.evidence**0.5 > TELLING


class Drawn(NamedTuple):
    """A table that is filled in several times over, so that the luck of a draw matters less."""

    rows: Rows  # the whole table once for each draw; the copies of a row share a group
    size: int  # of the table

    @classmethod
    def of(
        cls, table: Problem, marked: Array, apart: Sequence[Array], rng: np.random.Generator
    ) -> Self:
        rows = table.train
        share = blanks_of(table.features, rows.x)[:, marked].mean(axis=0).max(initial=0)
        tables = draws(table, marked, apart, rng)
        if share < MANY_BLANKS or len(rows) > MANY_ROWS:
            return cls(next(tables), len(rows))
        groups = np.arange(len(rows)) if rows.groups is None else rows.groups
        copies = (replace(each, groups=groups) for each in islice(tables, DRAWS))
        return cls(Rows.join(*copies), len(rows))

    def copies(self, numbers: Array) -> Array:
        """Return the places of all the copies of these rows of the table."""
        return np.add.outer(np.arange(0, len(self.rows), self.size), numbers).ravel()

    def __call__(self, numbers: Array) -> Rows:
        return self.rows[self.copies(numbers)]


def draws(
    problem: Problem, marked: Array, apart: Sequence[Array], rng: np.random.Generator
) -> Iterator[Rows]:
    """Yield the training rows again and again, with new draws in the `marked` features' blanks.

    A donor comes from the row's own part: one of those `apart`, or the rest. Otherwise a model
    could score on held-out rows by remembering the values that they share with its training rows.
    """
    features, rows = problem.features, problem.train
    if not marked.any():
        yield from repeat(rows)
    x, blank = rows.x.copy(), blanks_of(features, rows.x)
    parts = np.zeros(len(rows), int)
    for number, each in enumerate(apart, 1):
        parts[each] = number
    strata = np.zeros(len(rows), int) if problem.task.is_regression else rows.y
    for sweep in count():
        for stratum in np.unique(strata):
            own = np.flatnonzero(strata == stratum)
            regressors = _regressors(problem.task, x[own], rows.y[own])
            for feature in np.flatnonzero(marked & blank[own].any(axis=0)):
                columns = slice(*features.starts[feature : feature + 2])
                is_gap, keys = blank[own, feature], rng.random(len(own)) * 1e-6
                if sweep and not is_gap.all():
                    keys += _likeness(regressors, columns, ~is_gap)
                sizes = rows.x[:, columns] @ np.arange(1, columns.stop - columns.start + 1)
                for gaps, donors in _matches(own, keys, sizes, parts, rng):
                    x[gaps, columns] = rows.x[donors, columns]
                regressors[:, columns] = np.nan_to_num(x[own, columns])
        if sweep + 1 >= SWEEPS:
            yield replace(rows, x=x.copy())


def _regressors(task: Task, x: Array, y: Array) -> Array:
    return np.column_stack([np.nan_to_num(x), y]) if task.is_regression else np.nan_to_num(x)


def _likeness(regressors: Array, columns: slice, is_seen: Array) -> Array:
    """Return a key for each row, such that rows with near keys have alike values of a feature.

    It is the row's leaf in a tree, which also sees who has a value in either tail. Within a leaf
    it is a linear prediction, which follows a close correlation better. A category is taken as
    one number.
    """
    from sklearn.tree import DecisionTreeRegressor  # It is slow to import.

    seen = regressors[is_seen][:MOST_DONORS]
    seen = seen - seen.mean(axis=0)
    units = seen / (np.linalg.norm(seen, axis=0) + 1e-6)
    units[:, columns] = 0
    wanted = seen[:, columns] @ np.linalg.svd(units.T @ seen[:, columns], full_matrices=False)[2][0]
    wanted /= wanted.std() + 1e-6
    targets = np.column_stack([wanted, *(2 * np.maximum(side * wanted - 1, 0) for side in (1, -1))])
    strengths = np.square(units.T @ targets).sum(axis=1)
    used = np.argsort(-strengths, kind="stable")[: min(PREDICTORS, len(seen) // 5)]
    used = used[strengths[used] > 0]
    gram = seen[:, used].T @ seen[:, used] + RIDGE * np.eye(len(used))
    linear = regressors[:, used] @ np.linalg.solve(gram, seen[:, used].T @ wanted)
    if is_seen.mean() > 1 - FEW_GAPS:
        return linear
    inputs = np.column_stack([regressors[:, used], linear])
    tree = DecisionTreeRegressor(min_samples_leaf=LEAF, random_state=0)
    means = tree.fit(inputs[is_seen][:MOST_DONORS], targets).predict(inputs)[:, 0]
    return np.unique(means, return_inverse=True)[1] + np.tanh(linear / 3) / 2


def _matches(
    own: Array, keys: Array, sizes: Array, parts: Array, rng: np.random.Generator
) -> Iterator[tuple[Array, Array]]:
    """Yield the gaps among the rows `own` with a donor for each, part by part.

    `sizes` puts the feature's values of all rows in order, and is NaN where one is blank. A few
    donors that each fill many gaps would pass for a law. So the more each must lend, the more
    often a row of any class stands in, and the further from its own value that row's may be.
    """
    order, is_blank = keys.argsort(), np.isnan(sizes)
    own, keys, everyone = own[order], keys[order], sizes.argsort(kind="stable")[: (~is_blank).sum()]
    for part in np.unique(parts[own]):
        is_gap, is_donor = ((parts[own] == part) & (is_blank[own] == x) for x in (True, False))
        gaps, donors = own[is_gap], own[is_donor]
        pool = everyone[parts[everyone] == part] if part in parts[everyone] else everyone
        places = rng.integers(len(pool), size=len(gaps))
        if len(donors):
            reach, lent = min(NEAREST, 1 + len(donors) // 60), len(gaps) / len(donors)
            nearest = keys[is_donor].searchsorted(keys[is_gap])
            matched = donors[
                rng.integers((nearest - reach).clip(0), (nearest + reach).clip(max=len(donors)))
            ]
            ranks = np.zeros(len(parts))
            ranks[pool] = range(len(pool))
            blur = rng.normal(0, BLUR * lent / len(donors) * len(pool), len(gaps))
            # What is blurred past either end is folded back.
            last = len(pool) - 1
            blurred = abs(last - abs(last - abs(ranks[matched] + blur))).round().clip(max=last)
            is_matched = rng.random(len(gaps)) * (len(donors) + lent) < len(donors)
            places[is_matched] = blurred[is_matched]
        yield gaps, pool[places]
