"""A guaranteed recall. `make bench` checks its confidence over many fits."""

from functools import cache

import numpy as np
import pytest
from scipy.stats import binom

from tafa import AcquisitionClassifier, AcquisitionRegressor, TafaError, load
from tafa.cli import main
from tafa.core import Agent, Features, Prices, Problem, Rows, Task
from tafa.core.decisions import TiltedTask
from tafa.estimator.guarantee import Guarantee
from tafa.runtime.linear import Gaussian
from tafa.runtime.target import Target
from tafa.templates.fixed import FixedSet


def table(rows, seed):
    rng = np.random.default_rng(seed)
    y = rng.random(rows) < 0.2
    return rng.normal(np.outer(y, [1, 1, 1, 1, 0])), np.where(y, "died", "lived")


NEW_X, NEW_Y = table(20_000, 1)


@cache
def fitted(**settings):
    model = AcquisitionClassifier(lam=0.02, min_recall={"died": 0.9}, random_state=0, **settings)
    return model.fit(*table(1500, 0))


def recall(model):
    return (model.predict(NEW_X)[NEW_Y == "died"] == "died").mean()


def test_the_floor_breaks_the_guarantee_about_once_in_twenty():
    features, task, rng = Features.of("x"), Task(2), np.random.default_rng(0)
    model = Gaussian(features, task, np.zeros(1), np.array([[-1.0], [1]]), np.eye(1), np.zeros(2))
    agent, broken = Agent(FixedSet(np.arange(1)), model), []
    for _ in range(1000):
        rows = Rows(rng.random((200, 1), np.float32), np.ones(200, int))
        problem = Problem(features, task, Prices.unit(1), rows, rows)
        ((_, floor),) = Guarantee({1: 0.95}, rows, rows.x, Target([0, 1])).floors(agent, problem)
        broken.append(np.log(floor / (1 - floor)) / 2 > 0.05)  # the share of x below the floor
    # It may miss 4 of 200, and no more.
    assert np.mean(broken) == pytest.approx(binom.cdf(4, 200, 0.05), abs=0.015)


@pytest.mark.parametrize("settings", [{}, {"method": "cascade"}, {"error_costs": (3, 1)}], ids=str)
def test_the_recall_holds_on_new_rows_after_every_move(settings, tmp_path):
    fitted(**settings).save(tmp_path / "model")
    model = load(tmp_path / "model")
    assert (model.predict(NEW_X) == "died").mean() < 0.6
    assert model.predict_proba(NEW_X)[:, 0].mean() == pytest.approx(0.2, abs=0.03)
    for each in (model, model.at(budget=1), model.at(prices={"x0": 9}), model.protocol()):
        assert recall(each) > 0.89
        assert "It finds at least 90.0% of the cases of 'died'" in each.summary_
    assert "recall is void" in model.at(budget=1).protocol().summary_


def test_it_buys_for_the_cases_near_the_floor_and_not_for_those_at_even_odds():
    """At even odds the answer is safe already, while a risk of one in twenty may be a miss."""
    models = [
        AcquisitionClassifier(lam=0.04, min_recall=each, random_state=0).fit(*table(3000, 0))
        for each in (None, {"died": 0.95})
    ]
    x = np.random.default_rng(0).normal(size=(2, 500, 5))
    x[0, :, :2], x[1, :, :2] = -0.3, 1.3
    (low, even), (tilted_low, tilted_even) = (
        [model.acquire(each, ["x0", "x1"])["cost"].mean() for each in x] for model in models
    )
    assert tilted_low - tilted_even > low - even + 0.5


def test_a_tilted_gain_is_the_loss_that_the_later_belief_expects_to_save():
    task, rng = TiltedTask(3, weights=np.array([1, 7, 0.5])), np.random.default_rng(0)
    before, after = rng.dirichlet(np.ones(3), (2, 50))

    def expected(predictions):
        return sum(after[:, y] * task.loss(predictions, np.full(50, y)) for y in range(3))

    np.testing.assert_allclose(task.uncertainty(after), expected(after))
    np.testing.assert_allclose(task.divergence(after, before), expected(before) - expected(after))


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        ({"died": 0.95}, "takes 74 independent cases of 'died', 59 to certify it.*there are 58"),
        ({"died": 95}, "must be between 0 and 1"),
        ({"dead": 0.5}, "min_recall: unknown class 'dead'"),
        (0.9, "must map classes to shares"),
    ],
)
def test_a_guarantee_that_cannot_be_given_is_refused(wanted, message):
    with pytest.raises(TafaError, match=message):
        AcquisitionClassifier(min_recall=wanted).fit(*table(300, 0))


def test_two_recalls_that_exclude_each_other_are_refused_and_so_is_a_regression():
    x, y = table(1500, 0)
    with pytest.raises(TafaError, match="could not be had together"):
        AcquisitionClassifier("cascade", min_recall={"died": 0.97, "lived": 0.97}).fit(x, y)
    with pytest.raises(TafaError, match="must map classes"):
        AcquisitionRegressor(min_recall={1: 0.9}).fit(x, x[:, 0])


def test_the_flag_reaches_the_model(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    np.savetxt(
        "cases.csv", np.column_stack(table(800, 0)), "%s", ",", header="a,b,c,d,e,y", comments=""
    )
    assert (
        main(
            [
                "fit",
                "cases.csv",
                "--target",
                "y",
                "--predictor",
                "gaussian",
                "--min-recall",
                "died=0.9",
                "-o",
                "m",
            ]
        )
        == 0
    )
    assert "recall of 'died'" in capsys.readouterr().out
    assert load("m").min_recall == {"died": 0.9}


def test_drawn_values_are_less_evidence_and_the_recall_holds_with_the_tables_blanks():
    (x, y), rng = table(1500, 0), np.random.default_rng(0)
    model = AcquisitionClassifier(
        "cascade", lam=0.01, min_recall={"died": 0.9}, predictor="gaussian"
    )
    with pytest.raises(TafaError, match="too many of the tests that the policy needs are blank"):
        model.fit(np.where(rng.random(x.shape) < [0.85, 0, 0, 0, 0], np.nan, x)[:, [0, 4]], y)
    model.set_params(random_state=0).fit(np.where(rng.random(x.shape) < 0.3, np.nan, x), y)
    gappy = np.where(rng.random(NEW_X.shape) < 0.3, np.nan, NEW_X)
    assert (model.predict(gappy)[NEW_Y == "died"] == "died").mean() > 0.9


def test_it_says_when_the_guarantee_does_not_hold():
    with pytest.warns(UserWarning, match="void for a case that cannot have some test"):
        fitted().start(unavailable=["x0"])
    with pytest.warns(UserWarning, match="the recall of 'died' is .*below its guarantee"):
        fitted().evaluate(NEW_X[:2000] - 0.7, NEW_Y[:2000])
    with pytest.raises(TafaError, match="passes its budget, and only a new fit can certify"):
        fitted().at(budget=2).at(prices=[3] * 5)


def test_a_test_that_is_mostly_blank_and_of_no_use_does_not_spoil_the_certificate():
    x, y = table(1000, 0)
    x[np.random.default_rng(1).random(len(x)) < 0.9, 4] = np.nan
    prices = {"prices": [0, 1, 1, 1, 0], "panels": {"screen": (["x0", "x4"], 1)}}
    model = AcquisitionClassifier(lam=0.001, min_recall={"died": 0.9}, random_state=0, **prices)
    model.fit(x, y)
    assert all("x4" in each for each in model.acquire(NEW_X[:50])["features"])
    assert (model.predict(NEW_X)[NEW_Y == "died"] == "died").mean() > 0.9
