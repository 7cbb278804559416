"""Tests that nobody ordered: their blanks must carry no evidence."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from tafa import AcquisitionClassifier, load
from tafa.cli import main
from tafa.core import Features, Prices, Problem, Rows, Task
from tafa.data.cases import blanks
from tafa.data.folds import Fold


def table(rows, seed):
    rng = np.random.default_rng(seed)
    y = rng.random(rows) < 0.3
    return pd.DataFrame(rng.normal(np.outer(y, [1, 1.5, 0])), columns=["cheap", "good", "noise"]), y


def recorded_mostly_for_the_ill():
    x, y = table(900, 0)
    is_done = np.random.default_rng(1).random((900, 2)) < np.where(y, 0.9, 0.3)[:, None]
    x[["good", "noise"]] = x[["good", "noise"]].where(is_done)
    return x, y


@cache
def fitted(**settings):
    model = AcquisitionClassifier(lam=0.01, random_state=0, **settings)
    return model.fit(*recorded_mostly_for_the_ill())


def problem_of(x, y, prices=None):
    rows, names = Rows(np.float32(x), y), list(map(str, range(x.shape[1])))
    task = Task(2 if y.dtype.kind == "i" else 0)
    return Problem(Features.of(names), task, prices or Prices.unit(len(names)), rows, rows)


@pytest.mark.parametrize("settings", [{}, {"method": "cascade", "predictor": "gaussian"}], ids=str)
def test_the_promise_holds_once_every_ordered_test_returns(settings):
    model, (x, y) = fitted(**settings), table(5000, 2)
    stated = model.curve_.query("chosen").iloc[0]
    assert stated["accuracy_low"] < model.score(x, y) < stated["accuracy_high"]
    assert model.score(x, y) > 0.8
    assert (
        "The blanks in 'good', 'noise' predict the target, and the model does not" in model.summary_
    )
    assert "\nwith your blanks " in model.summary_


def test_a_live_test_that_comes_back_empty_tells_nothing():
    model = fitted()
    for cheap in (-1, 0.5, 2):
        alone, blank = (
            model.start({"cheap": cheap} | x) for x in ({}, {"good": None, "noise": None})
        )
        assert blank.probabilities == pytest.approx(alone.probabilities, abs=0.08)


def test_an_informative_blank_is_a_result():
    model = fitted(informative_blanks=("noise",))
    blank, done = (model.start({"noise": each}).probabilities[1] for each in (None, 0))
    assert blank < 0.15 < 0.45 < done
    assert "The blanks in 'noise' predict the target, and were taken for real" in model.summary_


def test_the_flag_reaches_the_model(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    x, y = recorded_mostly_for_the_ill()
    x.assign(y=y).to_csv("cases.csv", index=False)
    command = "fit cases.csv --target y --predictor gaussian --effort 2 -o m --informative-blanks"
    for given, expected in {"good,noise": ["good", "noise"], "all": True}.items():
        assert main([*command.split(), given]) == 0
        assert (load("m").informative_blanks, load("m").effort) == (expected, 2)
        assert "nobody ordered" not in capsys.readouterr().out


def test_a_tick_box_and_a_free_feature_keep_their_blanks():
    """A lone negative result is no tick, and a test is not free if its prerequisite is not."""
    x = np.array([[1, 1, 1, 1, 1, 1], [np.nan] * 6, [1, 2, 2, 1, 1, 2]])
    frame = pd.DataFrame(x).astype({3: object, 4: object})
    frame.iloc[::2, 3], frame.iloc[::2, 4] = "neg", ["ref 1", "ref 2"]
    prices = replace(Prices.of([1, 0, 1, 1, 1, 0]), requires=np.eye(6, k=-5, dtype=bool))
    problem = problem_of(x, np.array([0, 1, 0]), prices)
    assert blanks.unordered(problem, False, frame).tolist() == [False, False, *[True] * 4]


@pytest.mark.parametrize("is_regression", [False, True])
def test_draws_keep_how_the_columns_go_together_and_stay_in_their_part(is_regression):
    rng = np.random.default_rng(0)
    whole = np.float32(rng.normal(size=(4000, 1)) + rng.normal(size=(4000, 3)) / 2)
    y = whole[:, 1] + rng.normal(size=4000).astype(np.float32) / 2
    x, y = whole.copy(), y if is_regression else (y > 0).astype(int)
    x[:, 1:][rng.random((4000, 2)) > np.where(y > 0, 0.9, 0.3)[:, None]] = np.nan
    fold, problem = Fold(np.arange(3000), np.arange(3000, 4000)), problem_of(x, y)
    drawn = next(blanks.draws(problem, np.array([False, True, True]), [fold.held], rng)).x
    np.testing.assert_allclose(np.corrcoef(drawn.T, y), np.corrcoef(whole.T, y), atol=0.04)
    np.testing.assert_allclose(drawn.mean(axis=0), whole.mean(axis=0), atol=0.06)
    assert not set(drawn[fold.held, 1]) & set(drawn[fold.train, 1])


def test_a_test_that_was_hardly_ever_done_does_not_look_telling_by_its_few_values():
    x, y = table(1500, 0)
    x["noise"] = x["noise"].where(np.arange(1500) < 60)
    model = AcquisitionClassifier(lam=0.01, random_state=0).fit(x, y)
    new = table(2000, 1)[0]
    assert model.acquire(new)["features"].map(lambda bought: "noise" in bought).mean() < 0.15
    assert "noise" not in model.protocol().summary_
