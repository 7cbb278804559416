import numpy as np
import pandas as pd
import pytest

from tafa.core import Features, Prices, Problem, Rows, Setup, State, Task
from tafa.data.user import encoding
from tafa.data.user.frames import read_frame
from tafa.evaluation.rollout import rollout
from tafa.methods import registry
from tafa.methods.cegb import Cegb
from tafa.methods.cegb.columns import Columns
from tafa.predictors import boosting
from tafa.runtime.trees import prior
from tafa.testing import Contract
from tests import problems


class TestContract(Contract):
    method = Cegb(rounds=40)


def mixed_table(n_classes, seed=0):
    """A category of six levels, a code of four values and a number, each with blanks."""
    rng = np.random.default_rng(seed)
    level, code, number = (
        rng.integers(6, size=1500),
        rng.integers(4, size=1500),
        rng.normal(size=1500),
    )
    score = 2 * (level % 3 == 1) + (code == 2) + number
    frame = pd.DataFrame({"level": level.astype(str), "code": code**2, "number": number})
    frame = read_frame(frame.mask(rng.random(frame.shape) < 0.1)).frame
    y = np.digitize(score, [0.5, 1.5][: n_classes - 1]) if n_classes else score.astype(np.float32)
    features = encoding.describe(frame)
    rows = Rows(encoding.encode(features, frame), y)
    return Problem(features, Task(n_classes), Prices.unit(3), rows[:1000], rows[1000:])


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_the_arrays_answer_as_lightgbm_does_with_one_column_for_each_feature(n_classes):
    problem = mixed_table(n_classes)
    columns = Columns(problem.features, problem.train)
    assert (len(problem.features.owner), columns.owner.tolist()) == (10, [0, 1, 2])
    booster = boosting.grow(problem.task, columns.of(problem.train), None, 20, categories=[0])
    trees = boosting.as_trees(booster, problem.features, problem.task, columns.splits_of)
    found = trees.predict(State.reveal(problem.features, problem.valid.x, np.ones(3, bool)))
    shown = {0: 0, 2: 1, 3: slice(None)}[n_classes]
    expected = booster.predict(columns.of(problem.valid).x)
    np.testing.assert_allclose(found[:, shown], expected, atol=1e-6)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_a_case_pays_for_the_union_of_its_paths(n_classes):
    problem = mixed_table(n_classes)
    (fitted,) = Cegb(trade_offs=(0.05,), rounds=15).prepare(Setup(problem, prior(problem)))
    lazy = fitted["trees"]
    agent = Cegb().fit(None, [fitted | {"losses": -np.arange(len(fitted["losses"]))}], 0)
    log, nodes = rollout(agent, problem, problem.valid), lazy.trees.nodes
    for row, purchases in zip(problem.valid.x[:100], log.purchases, strict=False):
        met = []
        for node in nodes[lazy.trees.roots[:, 0]]:
            while node["column"] >= 0:
                met.append(problem.features.owner[node["column"]])
                value = row[node["column"]]
                is_left = node["empty_left"] if np.isnan(value) else value <= node["value"]
                node = nodes[node["left" if is_left else "right"]]
        assert purchases.tolist() == list(dict.fromkeys(met))
    assert log.cost.mean() == pytest.approx(fitted["costs"][-1])
    assert log.loss.mean() == pytest.approx(fitted["losses"][-1])
    assert log.loss.mean() == pytest.approx(
        lazy.trees.losses(problem.valid, np.ones(3, bool)).mean()
    )


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_a_huge_trade_off_buys_nothing_and_answers_with_the_prior(n_classes):
    problem = mixed_table(n_classes)
    agent = registry.fit(Cegb(trade_offs=(1e6,)), Setup(problem, prior(problem)), 0)
    log = rollout(agent, problem, problem.valid)
    assert not log.cost.any()
    expected = prior(problem).losses(problem.valid, np.zeros(3, bool))
    np.testing.assert_allclose(log.loss, expected, rtol=1e-4, atol=1e-5)


def test_cases_whose_paths_miss_a_dear_feature_do_not_pay_for_it():
    x = np.random.default_rng(0).integers(2, size=(problems.ROWS, 2))
    problem = problems.make_problem(x, x[:, 0] & x[:, 1], Prices.of([0.1, 3]))
    log = rollout(
        registry.fit(Cegb(), Setup(problem, prior(problem)), 0.02), problem, problem.valid
    )
    assert log.loss.mean() < 0.05
    assert (log.bought[:, 1] == problem.valid.x[:, 0]).all()


def test_a_category_is_used_on_a_small_table():
    level = np.random.default_rng(0).integers(5, size=240)
    problem = problems.make_problem(np.eye(5)[level], level % 2, features=Features.of(["a"], [5]))
    agent = registry.fit(Cegb(trade_offs=(0.001,), rounds=50), Setup(problem, None), 0.01)
    assert rollout(agent, problem, problem.valid).loss.mean() < 0.2


def test_a_cap_that_cannot_pay_for_one_round_of_trees_is_still_used():
    x = np.random.default_rng(0).normal(size=(problems.ROWS, 6))
    problem = problems.make_problem(x, x.argmax(axis=1))
    method, capped = Cegb(trade_offs=(0.001,), rounds=20), Setup(problem.capped(2), None)
    free = method.prepare(Setup(problem, None))
    for shared in (method.prepare(capped), method.under_cap(capped, free)):
        log = rollout(method.fit(capped, shared, 0), capped.problem, problem.valid)
        assert log.cost.max() == 2
        assert log.loss.mean() < np.log(6) - 0.2
