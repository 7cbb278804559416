"""Auditing a model on a user's own rows."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, precision_score, recall_score

from tafa import AcquisitionClassifier, AcquisitionRegressor, TafaError
from tests import clinic

pytestmark = pytest.mark.filterwarnings("ignore:.*far outside the training values")
X, Y, RISK = clinic.table(400)
NEW_X, NEW_Y, NEW_RISK = (each[1:] for each in clinic.table(1500, seed=1))
GIVEN = {"prices": clinic.PRICES, "panels": clinic.PANELS, "lam": 0.005, "random_state": 0}


@cache
def fitted(kind=AcquisitionClassifier):
    return kind(**GIVEN).fit(X, Y if kind is AcquisitionClassifier else RISK)


@pytest.fixture
def folder(tmp_path):
    return tmp_path


@pytest.mark.parametrize("is_weighted", [False, True])
def test_each_figure_is_what_a_user_would_work_out_by_hand(is_weighted):
    model, weights = fitted(), np.arange(len(NEW_Y)) % 3 if is_weighted else np.ones(len(NEW_Y))
    found = model.evaluate(NEW_X, NEW_Y, by=NEW_X["ward"], sample_weight=weights)
    assert list(found.index) == ["all", "east", "north", "west"]
    own = (NEW_X["ward"] == "north").to_numpy()
    x, y, given = NEW_X[own], NEW_Y[own], {"sample_weight": weights[own]}
    answers, line = model.acquire(x), found.loc["north"]
    expected = {
        "cost": np.average(answers["cost"], weights=weights[own]),
        "rounds": np.average(answers["rounds"], weights=weights[own]),
        "log_loss": log_loss(y, model.predict_proba(x), labels=model.classes_, **given),
        "recall_well": recall_score(y == "well", answers["prediction"] == "well", **given),
        "precision_ill": precision_score(y == "ill", answers["prediction"] == "ill", **given),
    }
    assert line[list(expected)].to_dict() == pytest.approx(expected)
    assert line["recall_well_low"] < line["recall_well"] < line["recall_well_high"] <= 1
    assert np.isnan(line["recall_rare"])


def test_it_says_by_how_much_adapting_beat_the_best_fixed_set():
    x = np.random.default_rng(0).normal(size=(1500, 3))
    y = np.where(x[:, 0] > 0, x[:, 1], -x[:, 2]) > 0
    model = AcquisitionClassifier(lam=0.15, random_state=0).fit(x[:700], y[:700])
    found = model.evaluate(x[700:], y[700:])
    assert 0 < found.loc["all", "gain_over_fixed_set_low"] < 0.2
    assert "Adapting beat the best fixed set on these rows, by 0." in found.attrs["summary"]


def test_a_vendor_that_returns_only_nulls_and_a_changed_population_are_flagged(recwarn):
    model = fitted()
    model.evaluate(NEW_X, NEW_Y)
    assert not [each for each in recwarn if "cases" in str(each.message)]
    with pytest.warns(UserWarning, match="'chol' was blank in 100% of the cases that used it"):
        model.evaluate(NEW_X.assign(chol=np.nan), NEW_Y)
    needs_scan = model.acquire(NEW_X)["features"].map(lambda bought: "scan" in bought).to_numpy()
    with pytest.warns(UserWarning, match="'scan' was bought for 100% of the cases"):
        model.evaluate(NEW_X[needs_scan], NEW_Y[needs_scan])


def test_calibration_tells_a_changed_prevalence():
    same = fitted().evaluate(NEW_X, NEW_Y)["calibration_error"].item()
    flipped = np.where(np.arange(len(NEW_Y)) % 3, NEW_Y, "ill")
    assert same < 0.05 < 0.1 < fitted().evaluate(NEW_X, flipped)["calibration_error"].item()


def test_a_regression_is_scored_in_bands_of_a_number():
    found = fitted(AcquisitionRegressor).evaluate(NEW_X, NEW_RISK, by="chol")
    assert len(found) == 6 and found.index[-1] == "(empty)" and " to " in found.index[1]
    assert found["rows"].iloc[1:].sum() == found["rows"].iloc[0]
    assert 0.8 < found.loc["all", "coverage_90"] < 0.96
    with pytest.raises(TafaError, match="by has the shape"):
        fitted().evaluate(NEW_X, NEW_Y, by=[1, 2])


def test_the_command_gives_the_same_figures_and_a_page(run, folder):
    fitted().save("m")
    sites = np.where(NEW_X["age"] > 60, "<b>", "=x")
    table = NEW_X.assign(state=NEW_Y, clinic=sites)
    pd.concat([table, table[:3].assign(state=None)]).to_csv("later.csv", index=False)
    command = "evaluate", "m", "later.csv", "--by", "clinic"
    assert "name the truth with --target" in run(*command, status=1).err
    said = run(*command, "--target", "state", "-o", "out.csv", "--report", "r.html")
    expected = fitted().evaluate(NEW_X, NEW_Y, by=sites)
    assert expected.attrs["summary"] in said.out and "left out 3 rows" in said.err
    found = pd.read_csv("out.csv", index_col=0)
    assert list(found.index) == ["all", "<b>", "'=x"]
    np.testing.assert_allclose(found, expected)
    page = (folder / "r.html").read_text("utf-8")
    assert "&lt;b&gt;" in page and "<b>" not in page and "Calibration" in page


def test_every_row_falls_in_one_stratum_whatever_the_column():
    count, model = len(NEW_Y), fitted()
    for by in (20240100 + np.arange(count) % 28, np.arange(count) * (np.arange(count) % 5 == 0)):
        rows = model.evaluate(NEW_X, NEW_Y, by=by)["rows"]
        assert len(rows) > 2 and rows.iloc[1:].sum() == count
    shuffled = model.evaluate(NEW_X, NEW_Y, by=NEW_X["ward"].sample(frac=1, random_state=0))
    pd.testing.assert_frame_equal(shuffled, model.evaluate(NEW_X, NEW_Y, by="ward"))
    with pytest.warns(UserWarning, match="'fbs' was blank in 100%"):
        model.evaluate(NEW_X.assign(fbs=np.nan), NEW_Y, known=["fbs"])
