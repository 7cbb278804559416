"""Small generated problems, each with a fitted predictor. Every call gives a fresh `Setup`."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, wraps
from typing import Any

import numpy as np

from tafa.core import Array, Features, Predictor, Prices, Problem, Rows, Setup, Task
from tafa.predictors.fitting import PredictorSettings

ROWS = 1200


def make_problem(
    x: Array,
    y: Array,
    prices: Prices | None = None,
    first_feature: int | None = None,
    features: Features | None = None,
) -> Problem:
    """The last third of the rows validates. A float target makes it a regression."""
    features = features or Features.of([f"x{j}" for j in range(x.shape[1])])
    is_regression, cut = y.dtype.kind == "f", len(y) * 2 // 3
    rows = Rows(x.astype(np.float32), y.astype(np.float32 if is_regression else np.int64))
    task, prices = (
        Task(0 if is_regression else int(y.max()) + 1),
        prices or Prices.unit(len(features)),
    )
    return Problem(features, task, prices, rows[:cut], rows[cut:], first_feature)


def with_predictor(build: Callable[..., Problem]) -> Callable[..., Setup]:
    @cache
    def trained(*args: Any, **kwargs: Any) -> tuple[Problem, Predictor]:
        problem = build(np.random.default_rng(0), *args, **kwargs)
        fitter = PredictorSettings(width=32, steps=600, batch=128, rate=1e-2)
        return problem, fitter.fit(problem, np.random.default_rng(0))

    return wraps(build)(lambda *args, **kwargs: Setup(*trained(*args, **kwargs)))


@with_predictor
def twins(rng: np.random.Generator, cheap: int) -> Problem:
    """x0 and x1 both equal y. The one numbered `cheap` costs 1, and the other 100."""
    y, noise = rng.integers(2, size=(2, ROWS))
    price = np.where(np.arange(3) == 1 - cheap, 100, 1)
    return make_problem(np.column_stack([y, y, noise]), y, Prices.of(price))


@with_predictor
def ties(rng: np.random.Generator) -> Problem:
    """Prices tie, x1 is a copy of x0, x3 to x5 cost only their panel's fee, and x6 and x7 are free.

    Most rows follow x2. But those are light, and the population follows x0 and then the panel.
    """
    x, is_heavy = rng.choice([-1, 1], (ROWS, 8)), rng.random(ROWS) < 0.3
    x[:, 1], x[:, 7] = x[:, 0], x[:, 6]
    score = np.where(is_heavy, x @ [2, 0, 0, 0.8, 0.8, 0.8, 0.2, 0], x[:, 2])
    prices = Prices.of([1, 1, 1, 0, 0, 0, 0, 0], {(3, 4, 5): 1.0})
    problem, weights = make_problem(x, (score > 0).astype(int), prices), np.where(is_heavy, 450, 1)
    train, valid = np.split(weights / weights.mean(), [len(problem.train)])
    return replace(
        problem,
        train=replace(problem.train, weights=train),
        valid=replace(problem.valid, weights=valid),
    )


@with_predictor
def clinic(rng: np.random.Generator, regression: bool = False) -> Problem:
    """Unequal prices, a free feature, a panel, a cap that binds, blanks and a 3-column category."""
    numbers, level = rng.normal(size=(ROWS, 5)), rng.integers(3, size=ROWS)
    score = numbers @ [0.5, 1, 1, 1, 1] + level - 1
    numbers[rng.random(ROWS) < 0.2, 2] = np.nan
    features = Features.of(list("abcdef"), [1, 1, 1, 1, 1, 3], has_blanks=True)
    prices = Prices.of([0, 0.1, 0.2, 1.5, 2, 0.7], {(1, 2): 1.0}, cap=3.5)
    y = score / score.std() if regression else np.digitize(score, [-1, 1])
    return make_problem(np.hstack([numbers, np.eye(3)[level]]), y, prices, features=features)
