import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from tafa import AcquisitionClassifier, AcquisitionRegressor, TafaError, load
from tafa.core import storage
from tafa.methods.aaco import Aaco
from tafa.methods.planner import Planner
from tests import clinic

X, Y, RISK = clinic.table()
NEW_X, NEW_Y, NEW_RISK = clinic.table(400, seed=1)
GIVEN = {"prices": clinic.PRICES, "panels": clinic.PANELS, "random_state": 0}
PLANNER = Planner(width=32, second_width=32, steps=200, rounds=1)


@cache
def fitted(method="tafa-plus", regression=False, **settings):
    kind = AcquisitionRegressor if regression else AcquisitionClassifier
    settings = {"lam": 0.003, "predictor": "gaussian"} | settings
    return kind(method, **GIVEN, **settings).fit(X, RISK if regression else Y)


@pytest.mark.filterwarnings("ignore:column .* looks like a copy")
@parametrize_with_checks(
    [
        AcquisitionClassifier(),
        AcquisitionRegressor(),
        AcquisitionClassifier("static", predictor="gaussian"),
    ]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_default_is_about_as_good_as_everything_for_less_and_says_what_it_chose():
    model = AcquisitionClassifier(**GIVEN).fit(X, Y)
    assert model.score(NEW_X, NEW_Y) > fitted("static", lam=0).score(NEW_X, NEW_Y) - 0.03
    assert model.acquire(NEW_X)["cost"].mean() < 38 < sum(clinic.PRICES.values())
    assert f"{model.method_} with the {model.predictor_} predictor" in model.summary_
    assert model.classes_.tolist() == ["ill", "rare", "well"]


def test_a_large_table_gets_a_network_and_an_adaptive_policy_where_they_pay():
    x = np.random.default_rng(0).normal(size=(2500, 4))
    y = np.where(x[:, 0] > 0, x[:, 1], -x[:, 2]) > 0
    model = AcquisitionClassifier(lam=0.05, random_state=0).fit(x[:1500], y[:1500])
    assert model.score(x[1500:], y[1500:]) > 0.95
    assert model.acquire(x[1500:])["cost"].mean() < 2.3


@pytest.mark.parametrize("budget", [0, 12, 20])
@pytest.mark.parametrize("predictor", ["auto", "gaussian"])
def test_a_budget_is_the_mean_cost(budget, predictor):
    x = X.fillna({"chol": 200})  # A budget is for cases in which every ordered test returns.
    model = AcquisitionClassifier(**GIVEN, budget=budget, predictor=predictor).fit(x, Y)
    cost = model.acquire(x)["cost"].mean()
    assert 0.6 * budget <= cost <= budget


def test_no_case_passes_the_cap():
    assert 0 < fitted(lam=0, max_cost=8).acquire(NEW_X)["cost"].max() <= 8


def test_a_regression_answers_in_the_targets_units():
    model = fitted(regression=True)
    assert model.score(NEW_X, NEW_RISK) > 0.85
    assert model.start().probabilities is None


@pytest.mark.parametrize(
    "method", ["static", "tafa", "tafa-plus", "tafa-interp", PLANNER, Aaco(k=5)], ids=str
)
@pytest.mark.parametrize("known", [[], ["scan", "chol"]])
def test_a_live_case_gets_the_answer_and_bill_of_the_batch(method, known):
    model, rows = fitted(method), NEW_X[:25]
    batch, chances = model.acquire(rows, known), model.predict_proba(rows)
    for (_, row), expected, expected_chances in zip(rows.iterrows(), batch.itertuples(), chances):  # noqa: B905
        asked = []
        case = model.predict_on_demand(
            lambda name, row=row, asked=asked: asked.append(name) or row[name], row[known]
        )
        assert (case.prediction, case.cost, case.features, case.rounds) == tuple(expected)[1:]
        assert asked == case.features
        assert not set(asked) & set(known)
        if not known:
            np.testing.assert_allclose(case.probabilities, expected_chances, atol=1e-5)


def test_values_not_bought_change_nothing():
    model = fitted()
    before, changed = model.acquire(NEW_X), NEW_X.copy()
    for name in ("scan", "noise", "fbs"):
        changed.loc[[name not in bought for bought in before["features"]], name] = 1e6
    assert not changed.equals(NEW_X)
    pd.testing.assert_frame_equal(model.acquire(changed), before)


def test_known_values_inform_the_first_choice():
    model = fitted(lam=0.006)
    clear = model.start({"age": 95, "chol": 300, "fbs": 3, "ward": "north"})
    unclear = model.start({"age": 60, "chol": 205, "fbs": 0.3, "ward": "east"})
    assert (clear.next_feature(), unclear.next_feature()) == (None, "scan")
    assert (clear.prediction, clear.cost) == ("ill", 0)


@pytest.mark.parametrize("empty", [None, np.nan, pd.NA, ""])
def test_an_empty_value_is_paid_for_once(empty):
    case = fitted("static").predict_on_demand(lambda name: empty)
    assert len(set(case.features)) == len(case.features) > 2
    assert case.cost == fitted("static").acquire(X[:1])["cost"].item()


def test_a_case_goes_on_after_an_error():
    model, row = fitted("static"), NEW_X.iloc[0]

    def flaky(name):
        if name == "scan":
            raise TimeoutError
        return row[name]

    with pytest.raises(TimeoutError) as caught:
        model.predict_on_demand(flaky)
    case = caught.value.case
    spent = case.cost
    for name, value, message in [
        ("scan", "large", "column 'scan': 'large' is not a number"),
        ("scna", 1, "did you mean 'scan'"),
        (case.features[0], 1, "already part of this case"),
    ]:
        with pytest.raises(TafaError, match=message):
            case.observe(name, value)
    assert (case.next_feature(), case.cost) == ("scan", spent)
    assert case.finish(row.get).cost == model.predict_on_demand(row.get).cost == spent + 30


def test_one_loaded_model_serves_several_threads(tmp_path):
    fitted().save(tmp_path / "model.tafa")
    model, rows = load(tmp_path / "model.tafa"), [row for _, row in NEW_X[:60].iterrows()]
    with ThreadPoolExecutor(6) as pool:
        bought = list(pool.map(lambda row: model.predict_on_demand(row.get).features, rows))
    assert bought == fitted().acquire(NEW_X[:60])["features"].tolist()


def test_columns_match_by_name_and_an_unseen_level_is_an_empty_value():
    model = fitted()
    expected = model.predict_proba(NEW_X)
    np.testing.assert_array_equal(model.predict_proba(NEW_X.iloc[:, ::-1]), expected)
    with pytest.warns(UserWarning, match="'ward' never had 'south'"):
        unseen, empty = (model.acquire(NEW_X.assign(ward=ward)) for ward in ("south", None))
    pd.testing.assert_frame_equal(unseen, empty)
    with pytest.raises(TafaError, match="unknown feature 'scna'; did you mean 'scan'"):
        model.predict(NEW_X.rename(columns={"scan": "scna"}))
    with pytest.raises(TafaError, match="nothing is given for 'scan'"):
        model.predict(NEW_X.drop(columns="scan"))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"prices": {**clinic.PRICES, "scan": -1}}, "the price of 'scan' is -1"),
        ({"prices": {"age": 1}}, "nothing is given for 'ward'"),
        ({"prices": {**clinic.PRICES, "scanner": 1}}, "did you mean 'scan'"),
        ({"prices": [1, 2]}, "one for each of the 7"),
        ({"panels": {"a": (["chol"], 1), "b": (["chol"], 1)}}, "'chol' is in panels 'a' and 'b'"),
        ({"panels": {"a": ["chol", "fbs"]}}, "must be a pair"),
        ({"lam": 1, "budget": 1}, "not both"),
        ({"budget": np.nan}, "budget is nan"),
        ({"method": "planer"}, "did you mean 'planner'"),
        ({"predictor": "mpl"}, "did you mean 'mlp'"),
        ({"predictor": Ridge()}, "not a scikit-learn classifier"),
    ],
)
def test_a_bad_argument_is_named(settings, message):
    with pytest.raises(TafaError, match=message):
        AcquisitionClassifier(**settings).fit(X, Y)


@pytest.mark.parametrize(
    ("column", "warning"),
    [
        (np.arange(300), "row id"),
        ([f"case {n}" for n in range(300)], "row id"),
        ([label.upper() for label in Y], "copy of the target"),
        ((Y == "ill") + 2.0 * (Y == "rare") + X["noise"] / 100, "copy of the target"),
    ],
)
def test_a_suspect_column_is_warned_of(column, warning):
    with pytest.warns(UserWarning, match=f"'extra' looks like a {warning}") as caught:
        AcquisitionClassifier("static", lam=1, predictor="gaussian").fit(X.assign(extra=column), Y)
    assert len(caught) == 1


@pytest.mark.parametrize(
    "predictor",
    [LogisticRegression(max_iter=300), LinearSVC(), HistGradientBoostingRegressor()],
    ids=["probabilities", "scores", "regression"],
)
def test_a_users_own_predictor_is_used(predictor):
    regression = isinstance(predictor, HistGradientBoostingRegressor)
    model = fitted("static", regression, predictor=predictor, lam=0.0005)
    assert model.predictor_ == type(predictor).__name__
    assert model.score(NEW_X, NEW_RISK if regression else NEW_Y) > 0.7
    assert not hasattr(predictor, "n_features_in_")


def test_an_own_predictor_is_saved_only_if_skops_trusts_it(tmp_path):
    path, trusted = tmp_path / "model.tafa", fitted("static", True, predictor=Ridge())
    trusted.save(path)
    own_code = make_pipeline(FunctionTransformer(clinic.unchanged), Ridge())
    with pytest.warns(UserWarning, match="`save` will fail"):
        untrusted = fitted("static", True, predictor=own_code)
    with pytest.raises(TafaError, match=r"Pipeline: skops does not trust .*unchanged"):
        untrusted.save(path)
    np.testing.assert_array_equal(load(path).predict(NEW_X), trusted.predict(NEW_X))


def test_a_saved_model_decides_the_same_without_torch(tmp_path):
    NEW_X.to_csv(tmp_path / "new.csv", index=False)
    costs = []
    for number, method in enumerate(["tafa", "tafa-plus", "tafa-interp", PLANNER]):
        fitted(method).save(tmp_path / f"{number}.tafa")
        costs.append(str(fitted(method).acquire(NEW_X)["cost"].sum()))
    script = """
import sys, pandas, tafa
for number in range(4):
    model = tafa.load(f"{number}.tafa")
    print(model.acquire(pandas.read_csv("new.csv"))["cost"].sum())
    model.start().next_feature()
assert "torch" not in sys.modules
"""
    assert (
        subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).split()
        == costs
    )
    assert load(tmp_path / "0.tafa").get_params()["prices"] == clinic.PRICES


def test_a_damaged_newer_or_foreign_file_gets_a_clear_error(tmp_path, monkeypatch):
    path = tmp_path / "model.tafa"
    fitted().save(path)
    whole = path.read_bytes()
    flipped = bytearray(whole)
    flipped[len(whole) // 3] ^= 0xFF
    for content in (b"", b"text", whole[:-40], whole[: len(whole) // 2], bytes(flipped)):
        path.write_bytes(content)
        with pytest.raises(TafaError, match=r"model\.tafa is damaged"):
            load(path)
    with zipfile.ZipFile(path, "w") as archive, archive.open("manifest.npy", "w") as member:
        np.save(member, np.array([print], object), allow_pickle=True)
    with pytest.raises(TafaError, match="is damaged"):
        load(path)
    storage.save([1], path)
    with pytest.raises(TafaError, match="not a saved model"):
        load(path)
    with monkeypatch.context() as patch:
        patch.setattr(storage, "FORMAT_VERSION", 3)
        fitted().save(path)
    with pytest.raises(TafaError, match=r"has format 3.*upgrade"):
        load(path)


@pytest.mark.parametrize("method", ["auto", "tafa-plus"])
@pytest.mark.parametrize("dear", [10, 5000])
def test_a_budget_below_the_best_features_price_buys_the_next_best(method, dear):
    x = np.random.default_rng(0).normal(size=(200, 3))
    model = AcquisitionClassifier(method, prices=[dear, 4, 4], budget=5, predictor="gaussian")
    bought = model.set_params(random_state=0).fit(x, x @ [3, 1.5, 0] > 0).acquire(x)
    assert 3 < bought["cost"].mean() <= 5


def test_it_says_so_when_nothing_is_as_good_as_everything():
    assert "falls short there" in fitted("static", lam=None, max_cost=1).summary_


def test_known_features_cost_a_tree_nothing_and_can_stop_tafa_plus_at_once():
    tree = fitted("tafa-interp")
    plain, helped = tree.acquire(NEW_X), tree.acquire(NEW_X, known=["site", "noise"])
    spare = {"site", "noise"}
    assert [set(each) - spare for each in plain["features"]] == list(map(set, helped["features"]))
    unfree = AcquisitionClassifier("tafa-plus", lam=0.05, predictor="gaussian", random_state=0)
    model = unfree.fit(X.assign(risk=RISK + X["noise"], twin=RISK + X["fbs"]), Y)
    assert model.start().next_feature() is not None
    assert model.start({"age": 99, "ward": "north", "chol": 320, "scan": 20}).next_feature() is None


def test_numbers_that_pandas_read_as_text_and_nullable_labels_are_understood():
    texts = X.assign(scan=["?", *map(str, X["scan"][1:])])
    model = AcquisitionClassifier("static", lam=0, predictor="gaussian", random_state=0)
    labels = pd.Series(Y == "ill", dtype="Int64")
    expected = model.fit(X.assign(scan=X["scan"].mask(X.index == 0)), labels).predict_proba(NEW_X)
    np.testing.assert_array_equal(model.fit(texts, labels).predict_proba(NEW_X), expected)
    assert model.predict(NEW_X).dtype == np.int64
