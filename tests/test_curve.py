"""The curve of a fit, the models that it moves to, their protocols and their intervals."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.base import clone
from sklearn.metrics import log_loss
from sklearn.tree import DecisionTreeClassifier

from benchmarks.clinic.exact import PROBLEMS
from tafa import AcquisitionClassifier, AcquisitionRegressor, TafaError, load, reward_scorer
from tafa.core import Rows, Task
from tafa.data.user.encoding import describe, encode
from tafa.runtime.sketch import Sketch
from tests import clinic

pytestmark = pytest.mark.filterwarnings("ignore:.*far outside the training values")
X, Y, RISK = clinic.table(1500)
NEW_X, NEW_Y, NEW_RISK = (each[1:] for each in clinic.table(3000, seed=1))
GIVEN = {"prices": clinic.PRICES, "panels": clinic.PANELS, "random_state": 0}


@cache
def fitted(method="auto", **settings):
    return AcquisitionClassifier(method, **GIVEN | {"lam": 0.003} | settings).fit(X, Y)


def figures(model):
    chances = model.predict_proba(NEW_X)
    return log_loss(
        NEW_Y, chances / chances.sum(axis=1, keepdims=True), labels=model.classes_
    ), model.acquire(NEW_X)["cost"].mean()


def test_the_curve_spans_the_costs_and_each_point_is_true_of_new_rows():
    curve = fitted().curve_
    assert list(curve)[:3] == ["lam", "cost", "loss"]
    assert curve["cost"].is_monotonic_increasing
    assert curve["cost"].min() == 0 < 30 < curve["cost"].max()
    assert len(curve) > 10 and curve["chosen"].sum() == 1 and not curve["estimated"].any()
    for budget in (0, 3, 8, 15, 25, 60):
        moved = fitted().at(budget=budget)
        point, (loss, cost) = moved.curve_.query("chosen").iloc[0], figures(moved)
        assert 0.6 * min(budget, 20) <= point["cost"] <= budget
        assert abs(cost - point["cost"]) <= 2 * (point["cost_high"] - point["cost"])
        assert abs(loss - point["loss"]) <= 2 * (point["loss_high"] - point["loss"])
        assert (moved.budget, moved.lam, fitted().budget) == (budget, None, None)


def test_a_move_comes_near_a_new_fit_and_is_the_same_after_a_load(tmp_path):
    fitted().save(tmp_path / "model")
    for change in ({"lam": 0.02}, {"prices": {"scan": 1, "chol": 60}}):
        moved = fitted().at(**change)
        pd.testing.assert_frame_equal(
            load(tmp_path / "model").at(**change).acquire(NEW_X), moved.acquire(NEW_X)
        )
        moved.save(tmp_path / "moved")
        pd.testing.assert_frame_equal(load(tmp_path / "moved").acquire(NEW_X), moved.acquire(NEW_X))
        reward, slack = reward_scorer(moved.lam_), 0.02 if "lam" in change else 0.05
        assert reward(moved, NEW_X, NEW_Y) > reward(clone(moved).fit(X, Y), NEW_X, NEW_Y) - slack
        assert ("only estimates" in moved.summary_) == ("prices" in change)


def test_new_prices_change_what_is_bought_and_their_figures_are_near_the_truth():
    moved = fitted().at(prices={"chol": 300, "scan": 1})
    assert moved.prices == clinic.PRICES | {"chol": 300, "scan": 1}
    assert moved.panels == clinic.PANELS
    assert "chol" in set(fitted().acquire(NEW_X)["features"].explode())
    assert "chol" not in set(moved.acquire(NEW_X)["features"].explode())
    point = moved.curve_.query("chosen").iloc[0]
    assert point["estimated"]
    assert figures(moved) == pytest.approx((point["loss"], point["cost"]), rel=0.2)
    assert 1 < figures(moved.at(budget=2.5))[1] < 2.8


def test_a_cap_holds_under_new_prices():
    model = fitted("cascade", predictor="gaussian", max_cost=38, max_rounds=2)
    moved = model.at(prices={"scan": 35}, panels={"blood": (["chol", "fbs"], 1)}, lam=0)
    assert 0 < moved.acquire(NEW_X)["cost"].max() <= 38
    assert moved.acquire(NEW_X)["rounds"].max() <= 2


def test_an_open_goal_keeps_its_quality_when_every_price_rises():
    model = fitted("cascade", predictor="gaussian", lam=None)
    tenfold = {name: 10 * price for name, price in clinic.PRICES.items()}
    moved = model.at(prices=tenfold, panels={"blood": (["chol", "fbs"], 30)})
    assert figures(moved)[0] < figures(model)[0] + 0.03


def test_a_quick_method_keeps_to_itself_and_a_slow_one_is_backed_by_the_cascade():
    assert set(fitted("static", predictor="gaussian").curve_["method"]) == {"static"}
    curve = fitted("tafa", predictor="gaussian").curve_
    assert curve.groupby("chosen")["method"].unique().map(list).tolist() == [["cascade"], ["tafa"]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({}, "give a budget, a lam or new prices"),
        ({"lam": 1, "budget": 1}, "not both"),
        ({"budget": -1}, "budget is -1"),
        ({"prices": {"scna": 1}}, "prices: unknown feature 'scna'; did you mean 'scan'"),
        ({"prices": {"scan": -1}}, "the price of 'scan' is -1"),
    ],
)
def test_a_bad_move_is_named(change, message):
    with pytest.raises(TafaError, match=message):
        fitted().at(**change)


def test_the_curve_is_drawn_in_one_call():
    axes = fitted().plot_curve("auroc", Figure().subplots())
    np.testing.assert_array_equal(axes.lines[0].get_xydata(), fitted().curve_[["cost", "auroc"]])
    with pytest.raises(TafaError, match="did you mean 'auroc'"):
        fitted().plot_curve("auc")


def test_a_sketch_keeps_the_tables_structure_and_none_of_its_rows():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(1000, 1)) + rng.normal(size=(1000, 8)) / 2)
    features = describe(frame.add_prefix("x"))
    x = encode(features, frame)
    made = Sketch.of(features, Task(2), Rows(x, (x[:, 0] > 0).astype(int))).draw(3000, rng)
    assert not set(map(bytes, made)) & set(map(bytes, x))
    np.testing.assert_allclose(np.corrcoef(made.T), np.corrcoef(x.T), atol=0.06)


def followed_by_hand(summary, row):
    """Reads the printed flowchart as a person would. It gives the tests and the decision."""
    lines, tests = summary.split("\n\n")[1].splitlines(), []
    while True:
        text = lines[0].split(": ", 1)[1] if lines[0][0] in "├└" else lines[0]
        if text.startswith("Answer"):
            return tests, text.split("'")[1]
        if text.startswith("Order"):
            order, text = text.removeprefix("Order ").split(". ", 1)
            tests += order.split(", ")
        name, *test = text.removeprefix("Is ").removesuffix("?").split()
        assert name in tests
        if test == ["empty"]:
            answer = "yes" if pd.isna(row[name]) else "no"
        elif pd.isna(row[name]):
            answer = "empty"
        else:
            is_so = row[name] <= float(test[1]) if test[0] == "≤" else repr(row[name]) == test[0]
            answer = "yes" if is_so else "no"
        second = next(n for n, line in enumerate(lines) if n and line[0] == "└")
        first, *rest = lines[1:second] if answer in lines[1].split(":")[0] else lines[second:]
        lines = [first, *(line[4:] for line in rest)]


@pytest.mark.parametrize("change", [None, {"budget": 6}, {"prices": {"scan": 2}}], ids=str)
def test_the_printed_protocol_is_the_saved_one_and_its_figures_hold(change, tmp_path):
    model = fitted().at(**change) if change else fitted()
    model.protocol().save(tmp_path / "protocol")
    protocol = load(tmp_path / "protocol")
    found, summary = protocol.acquire(NEW_X), protocol.summary_
    for (_, row), expected in zip(NEW_X[:300].iterrows(), found.itertuples(), strict=False):
        tests, decision = followed_by_hand(summary, row)
        assert (sorted(tests), decision) == (sorted(expected.features), expected.prediction)
    assert 3 <= summary.count("of cases") <= 10
    cells = summary.splitlines()[-2].split()
    assert cells[:2] == ["this", "protocol"] and summary.splitlines()[-1].startswith("the model")
    assert figures(protocol) == pytest.approx((float(cells[5]), float(cells[-1])), rel=0.25)
    assert ("only estimates" in summary) == bool(change)
    width, height = protocol.plot_protocol().get_size_inches()
    assert width < 11.7 and height < 8.3  # A4
    with pytest.raises(TafaError, match="a protocol has no curve"):
        protocol.at(lam=1)


def test_a_protocol_is_as_good_as_a_plain_tree_of_its_size_that_pays_nothing():
    tree = DecisionTreeClassifier(criterion="log_loss", max_leaf_nodes=10, random_state=0)
    chances = tree.fit(pd.get_dummies(X), Y).predict_proba(pd.get_dummies(NEW_X)).clip(0.003)
    theirs = log_loss(NEW_Y, chances / chances.sum(axis=1, keepdims=True), labels=tree.classes_)
    assert figures(fitted(lam=1e-4).protocol())[0] < theirs + 0.01


def test_a_protocol_keeps_to_the_rounds_the_cap_and_the_budget():
    model = fitted("cascade", predictor="gaussian", lam=None, budget=12, max_cost=33, max_rounds=2)
    found = model.protocol().acquire(X)
    assert (
        found["rounds"].max() <= 2 and found["cost"].max() <= 33 and 0 < found["cost"].mean() < 12.6
    )


def test_a_protocol_asks_first_for_the_test_that_says_which_other_to_order():
    problem = PROBLEMS["switch"]
    model = AcquisitionClassifier(
        "exhaustive", prices=problem.prices, error_costs=problem.error_costs, random_state=0
    )
    model.fit(*problem.sample(1500, np.random.default_rng(0)))
    assert problem.expected_total(model.protocol()) == pytest.approx(problem.optimum(None))


def test_intervals_hold_their_share_and_are_wider_where_less_was_bought():
    model = AcquisitionRegressor(lam=0.01, **GIVEN).fit(X, RISK)
    widths = []
    for each in (model, model.at(budget=1), model.protocol()):
        for coverage in (0.5, 0.9):
            low, high = each.predict_interval(NEW_X, coverage).T
            assert np.mean((low <= NEW_RISK) & (high >= NEW_RISK)) == pytest.approx(
                coverage, abs=0.07
            )
        widths.append((high - low).mean())
    assert widths[0] < widths[1]
    case = model.predict_on_demand(NEW_X.iloc[0].get)
    assert case.interval() == pytest.approx(model.predict_interval(NEW_X[:1])[0], rel=1e-4)
    for coverage, message in {90: "between 0 and 1", 0.9999: "allow at most 0.997"}.items():
        with pytest.raises(TafaError, match=message):
            case.interval(coverage)


def test_a_model_of_the_first_release_says_to_refit_for_what_it_lacks():
    old = load(Path(__file__).with_name("format1") / "tafa-plus.tafa")
    assert not hasattr(old, "curve_")
    for use in (lambda: old.curve_, lambda: old.at(budget=1), old.protocol, old.plot_curve):
        with pytest.raises(TafaError, match="refit it"):
            use()
    case = old.start({"age": 60})
    assert old.resume(case.to_json()).reason == case.reason


def test_a_move_that_changes_next_to_nothing_keeps_the_policy():
    model = AcquisitionClassifier("cascade", error_costs=[300, 10, 100], **GIVEN).fit(
        X[:300], Y[:300]
    )
    for change in ({"lam": 1}, {"budget": 1000}, {"prices": {"site": 1.01}}):
        assert (model.at(**change).predict(NEW_X) == model.predict(NEW_X)).all()


def test_a_protocol_follows_a_correction_to_its_new_end():
    protocol = fitted().protocol()
    for (_, wrong), (_, right) in zip(NEW_X[:20].iterrows(), NEW_X[20:].iterrows(), strict=False):
        case = protocol.predict_on_demand(wrong.get)
        for name in case.features:
            case.correct(name, right[name])
        expected = protocol.predict_on_demand(right.get).probabilities
        np.testing.assert_array_equal(case.finish(right.get).probabilities, expected)
