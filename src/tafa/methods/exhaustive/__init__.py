"""Dynamic programming over every state of a few features that have few values each.

It is exact for the distribution that it estimates. docs/methods.md explains it.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tafa.core import Agent, Array, Look, Method, Setup, State, setting
from tafa.core.decisions import Rescored
from tafa.methods.exhaustive.policy import Cells, LookupPolicy
from tafa.methods.exhaustive.solving import with_margins
from tafa.templates.ordering import backward_order

FEW_FEATURES, RANKING_ROWS = 16, 1000
PRIOR_ROWS = 10  # that the predictor counts for in each cell, beside the cell's own rows
SPREAD_ROWS = 10  # that are spread over all the cells, so that none is impossible


@dataclass(frozen=True)
class Exhaustive(Method):
    values: int = setting(4, minimum=2)  # that are told apart in a feature, beside a blank
    max_states: int = setting(70_000, minimum=4)  # the features that would pass it are left out

    supports = Method.supports | {"rounds"}
    look = Look("#117733", "p", place=13)
    fit_only_settings = ()
    quick_settings = {}

    def prepare(self, setup: Setup) -> dict[str, Any]:
        problem, rows = setup.problem, setup.problem.train
        # The log loss ranks features more steadily than costs of errors do.
        plain = setup.predictor.inner if isinstance(setup.predictor, Rescored) else setup.predictor
        sample = rows.sample(RANKING_ROWS, setup.rng("ranking"))
        uncapped = replace(problem, prices=replace(problem.prices, cap=np.inf))
        ranked = backward_order(uncapped, plain, sample, np.empty(0, int), FEW_FEATURES)
        ranked = ranked[problem.prices.alone[ranked] <= problem.prices.limit]
        cells = Cells.of(problem.features, rows.x, ranked, self.values, self.max_states)
        sums, task = with_margins(_sums(setup, cells)), problem.task
        mass = sums[..., 0]
        means = (sums[..., 1:] / mass[..., None]).reshape(mass.size, -1)
        if task.is_regression:
            means[:, 1] -= means[:, 0] ** 2
        losses = mass * task.uncertainty(means).reshape(mass.shape)
        return {"cells": cells, "mass": np.array(mass), "losses": np.array(losses)}

    def fit(self, setup: Setup, shared: dict[str, Any], lam: float) -> Agent:
        return Agent(
            LookupPolicy(
                **shared, lam=lam, prices=setup.problem.prices, max_rounds=setup.problem.max_rounds
            ),
            setup.predictor,
        )


def _sums(setup: Setup, cells: Cells) -> Array:
    """For each cell its share of the cases, then that times each class's chance.

    For a numeric target, its mean and its mean square take the place of the chances.
    """
    rows, task = setup.problem.train, setup.problem.task
    places = cells.places(State.reveal(cells.features, rows.x, np.ones(len(cells.features), bool)))
    count = int(np.prod(cells.shape))
    cell = np.ravel_multi_index(places.T, cells.shape) if cells.shape else np.zeros(len(rows), int)
    guesses = setup.predictor.predict(cells.centres()).astype(float)
    if task.is_regression:
        labels = np.column_stack([rows.y, rows.y**2])
        guesses[:, 1] += guesses[:, 0] ** 2
    else:
        labels = np.eye(task.n_classes)[rows.y]
    weights, whole = rows.counts, rows.counts.sum()
    counts = np.bincount(cell, weights, count)[:, None]
    sums = np.column_stack([np.bincount(cell, weights * each, count) for each in labels.T])
    means = (sums + PRIOR_ROWS * guesses) / (counts + PRIOR_ROWS)
    independent = np.ones(1)
    for column, size in zip(places.T, cells.shape, strict=True):
        independent = np.outer(independent, np.bincount(column, weights, size) / whole).ravel()
    mass = (counts + SPREAD_ROWS * independent[:, None] + 1e-12) / (whole + SPREAD_ROWS)
    return np.hstack([mass, mass * means]).reshape(*cells.shape, -1)


METHOD = Exhaustive
