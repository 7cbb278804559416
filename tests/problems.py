"""Small problems whose best policy is known. Each function gives a fresh `Setup`."""

from functools import cache, wraps
from pathlib import Path

import numpy as np

from tafa.core import Features, Prices, Problem, Rows, Setup, Task
from tafa.data.datasets import DataSettings, load_dataset
from tafa.predictors.cube import CubeBayes
from tafa.predictors.fitting import PredictorSettings, fit_mlp

ROWS = 1200


def make_problem(x, y, prices=None, first_feature=None, features=None):
    """The last third of the rows validates. A float target makes it a regression."""
    features = features or Features.of([f"x{j}" for j in range(x.shape[1])])
    regression = y.dtype.kind == "f"
    rows = Rows(x.astype(np.float32), y.astype(np.float32 if regression else np.int64))
    cut = len(y) * 2 // 3
    task = Task(0 if regression else int(y.max()) + 1)
    prices = prices or Prices.unit(len(features))
    return Problem(features, task, prices, rows[:cut], rows[cut:], first_feature)


def with_predictor(build):
    @cache
    def trained(*args, **kwargs):
        problem = build(np.random.default_rng(0), *args, **kwargs)
        settings = PredictorSettings(width=32, steps=600, batch=128, rate=1e-2)
        return problem, fit_mlp(problem, settings, np.random.default_rng(0))

    return wraps(build)(lambda *args, **kwargs: Setup(*trained(*args, **kwargs)))


@with_predictor
def switch(rng):
    """y is x1 if x0 is 0, else x2; x3 is noise."""
    x = rng.integers(2, size=(ROWS, 4))
    return make_problem(x, np.where(x[:, 0] == 0, x[:, 1], x[:, 2]), first_feature=0)


@with_predictor
def xor(rng):
    """y is x1 xor x2; x0 and x3 are noise."""
    x = rng.integers(2, size=(ROWS, 4))
    return make_problem(x, x[:, 1] ^ x[:, 2], first_feature=0)


@with_predictor
def one_bit(rng):
    """y is x0; the rest is noise."""
    x = rng.integers(2, size=(ROWS, 4))
    return make_problem(x, x[:, 0])


@with_predictor
def twins(rng, cheap):
    """x0 and x1 both equal y; the one numbered `cheap` costs 1 and the other 100."""
    y, noise = rng.integers(2, size=(2, ROWS))
    price = np.array([100, 100, 1])
    price[cheap] = 1
    return make_problem(np.column_stack([y, y, noise]), y, Prices.of(price))


@with_predictor
def clinic(rng, regression=False):
    """Unequal prices, a free feature, a panel, a cap that binds, blanks and a 3-column category."""
    numbers, level = rng.normal(size=(ROWS, 5)), rng.integers(3, size=ROWS)
    score = numbers @ [0.5, 1, 1, 1, 1] + level - 1
    numbers[rng.random(ROWS) < 0.2, 2] = np.nan
    features = Features.of(list("abcdef"), [1, 1, 1, 1, 1, 3], has_blanks=True)
    prices = Prices.of([0, 0.1, 0.2, 1.5, 2, 0.7], {(1, 2): 1.0}, cap=3.5)
    y = score / score.std() if regression else np.digitize(score, [-1, 1])
    return make_problem(np.hstack([numbers, np.eye(3)[level]]), y, prices, features=features)


def cube(rows=6000):
    settings = DataSettings("cube", split=(0.5, 0.25, 0.25), rows=rows, first_feature=6)
    problem = load_dataset(settings, Path(), seed=0).problem
    return Setup(problem, CubeBayes(problem.features, problem.task))
