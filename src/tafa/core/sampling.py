"""Seeded random streams, and samplers of rows with a subset of their features."""

import zlib
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tafa.core.objective import Array, Task
from tafa.core.problem import Features, Problem, Rows

# Draws a batch of the given size: some rows, and the mask of the features that each one shows.
Sampler = Callable[[np.random.Generator, int], tuple[Rows, Array]]

CHECK_ROWS = 8000  # masked validation rows that a predictor's training is checked on
BLANKED_CELLS = 0.15


def random_stream(seed: int, *purpose: object) -> np.random.Generator:
    """A generator fixed by the seed and its purpose alone, whatever else has been drawn."""
    return np.random.default_rng([seed, *(zlib.crc32(str(part).encode()) for part in purpose)])


def random_subsets(sizes: Array, n_features: int, rng: np.random.Generator) -> Array:
    """One uniformly drawn subset of each size."""
    keys = rng.random((len(sizes), n_features), np.float32)
    bounds = np.sort(keys, axis=1)[np.arange(len(sizes)), np.minimum(sizes, n_features - 1)]
    return (keys < bounds[:, None]) | (sizes >= n_features)[:, None]


def with_blanks(features: Features, rows: Rows, share: float, rng: np.random.Generator) -> Rows:
    """The rows, and copies of a share of them in which some values fail to come."""
    copies = rows.sample(int(share * len(rows)), rng)
    lost = rng.random((len(copies), len(features))) < BLANKED_CELLS
    x = np.where(lost[:, features.owner], np.float32(np.nan), copies.x)
    return Rows.join(rows, replace(copies, x=x))


def tempered(rows: Rows, task: Task, least_share: float = 0.0) -> tuple[Rows, Array]:
    """Reweigh the classes by their evidence, since a learner must see enough of a rare one.

    No class gets less than `least_share` of an even share. The second result must be added to the
    logits of a model that learnt from these rows, which gives it the population's odds again.
    """
    if task.is_regression or (rows.weights is None and not least_share):
        return rows, np.zeros(task.n_outputs)
    shares = rows.class_shares(task.n_classes)
    evidence = np.array([rows[rows.y == label].evidence for label in range(task.n_classes)])
    wanted = np.maximum(evidence / evidence.sum(), least_share / task.n_classes)
    factors = np.where(shares > 0, wanted / np.maximum(shares, 1e-300), 1)
    weights = factors[rows.y] * (1 if rows.weights is None else rows.weights)
    return replace(rows, weights=weights / weights.mean()), -np.log(factors)


def tempered_problem(problem: Problem) -> tuple[Problem, Array]:
    """Return the problem with `tempered` rows, and what to add to the logits afterwards."""
    (train, shift), (valid, _) = (tempered(x, problem.task) for x in (problem.train, problem.valid))
    return replace(problem, train=train, valid=valid), shift


def evened(rows: Rows, size: int, rng: np.random.Generator) -> Rows:
    """Return rows for a loss that takes no weights: the first `size`, or so many by weight."""
    return rows[:size] if rows.weights is None else rows.batch(size, rng)


def over_subsets(rows: Rows, subsets: Array) -> Sampler:
    """Pairs any of the rows with any of the subsets."""
    return lambda rng, size: (rows.batch(size, rng), subsets[rng.integers(len(subsets), size=size)])


def half_and_half(rows: Rows, templates: Array, visitors: Rows, visited: Array) -> Sampler:
    """Half a batch pairs any row with any template, and half is what the policy ended with."""

    def draw(rng: np.random.Generator, size: int) -> tuple[Rows, Array]:
        some, masks = over_subsets(rows, templates)(rng, size // 2)
        cases = visitors.draw(size - size // 2, rng)
        return Rows.join(some, visitors.unweighted[cases]), np.vstack([masks, visited[cases]])

    return draw
