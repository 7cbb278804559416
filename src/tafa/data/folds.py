"""Which rows are held out. How many follows from the evidence, and a group is never parted."""

from typing import NamedTuple, Self

import numpy as np

from tafa.core import Array, Rows, Task
from tafa.data.splits import deal, split

FOLDS = 4
FEW_ROWS = 2000  # With less evidence than this, one split would waste rows that training needs.
RARE_CLASS_ROWS = 10  # A row outside the commonest class counts for at most so many rows.
# Aim to hold out this much evidence, within these shares of the rows, and no more rows than this.
WANTED, LEAST_SHARE, MOST_SHARE, ENOUGH = 600, 0.1, 0.25, 5000


class Fold(NamedTuple):
    """The numbers of the rows that are learnt from, and of those that are held out."""

    train: Array
    held: Array


class Split(NamedTuple):
    folds: tuple[Fold, ...]

    @classmethod
    def of(cls, rows: Rows, task: Task, rng: np.random.Generator, may_cross: bool) -> Self:
        """A table with little evidence is cross-validated if `may_cross`. Others get one fold."""
        places, evidence = stratified(rows, task, rng), evidence_in(rows, task)
        if may_cross and evidence < FEW_ROWS:
            # The group at 0 in each class is never held out, so every fold can learn the class.
            number = np.where(places > 0, (places * FOLDS).astype(int).clip(max=FOLDS - 1), -1)
            held = [number == each for each in range(FOLDS) if each in number]
            folds = [
                Fold(*(rng.permutation(np.flatnonzero(x)) for x in (~own, own))) for own in held
            ]
        else:
            share = np.clip(WANTED / evidence, min(LEAST_SHARE, ENOUGH / evidence), MOST_SHARE)
            folds = [Fold(*split(places, share, rng))]
        everyone = np.arange(len(rows))
        return cls(tuple(each for each in folds if len(each.held)) or (Fold(everyone, everyone),))

    @property
    def held(self) -> Array:
        return np.concatenate([fold.held for fold in self.folds])


def evidence_in(rows: Rows, task: Task) -> float:
    """Return the effective number of rows, which is less where the other classes are rare."""
    if task.is_regression:
        return rows.evidence
    by_class = np.sort([rows[rows.y == label].evidence for label in range(task.n_classes)])
    return max(min(by_class.sum(), RARE_CLASS_ROWS * by_class[:-1].sum()), 1)


def stratified(rows: Rows, task: Task, rng: np.random.Generator) -> Array:
    """Return a place from 0 to 1 for each row, such that any range of them is a stratified sample.

    The rows of a group share one place, and the group counts as its rarest class.
    """
    if rows.groups is None:
        return deal(rows.y, task.is_regression, rng)
    group = np.unique(rows.groups, return_inverse=True)[1]
    strata = np.zeros(len(rows)) if task.is_regression else rows.y
    _, labels, sizes = np.unique(strata, return_inverse=True, return_counts=True)
    rarest = np.full(group.max() + 1, len(sizes))
    np.minimum.at(rarest, group, sizes.argsort().argsort()[labels])
    places = deal(rarest, task.is_regression, rng)
    for label in np.setdiff1d(labels, labels[places[group] == 0]):
        places[group[(labels == label).argmax()]] = 0
    return places[group]
