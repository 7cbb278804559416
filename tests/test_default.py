"""What `auto` gives for a table and nothing else, and what it says of it."""

import re
import subprocess
import sys
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, roc_auc_score

from tafa import AcquisitionClassifier, AcquisitionRegressor, TafaError, load
from tafa.cli import main
from tafa.core import Features, Prices
from tafa.templates.screening import Screen
from tests import clinic

X, Y, RISK = clinic.table()
NEW_X = clinic.table(60, seed=1)[0]


@cache
def fitted(**settings):
    given = {"prices": clinic.PRICES, "panels": clinic.PANELS, "random_state": 0}
    return AcquisitionClassifier(**given, **settings).fit(X, Y)


def rare_class(rows, seed):
    """One case in eight is positive. The first feature says most, but four others add much."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 12))
    return x, x[:, :5] @ [1.1, 0.6, 0.6, 0.6, 0.6] + rng.logistic(size=rows) > 2.7


# The held-out rows of these seeds flatter a policy that buys too little.
@pytest.mark.parametrize("seed", [0, 3])
def test_a_rare_class_is_ranked_about_as_well_as_with_everything(seed):
    (x, y), (new_x, new_y) = rare_class(4000, seed), rare_class(20_000, 1)
    model = AcquisitionClassifier(random_state=0).fit(x, y)
    best = roc_auc_score(new_y, new_x[:, :5] @ [1.1, 0.6, 0.6, 0.6, 0.6])
    assert roc_auc_score(new_y, model.predict_proba(new_x)[:, 1]) > best - 0.03
    assert roc_auc_score(new_y, new_x[:, 0]) < best - 0.08
    assert model.acquire(new_x)["cost"].mean() < 6.5


def test_the_summary_has_each_measure_with_its_interval_and_a_line_for_buying_nothing():
    head, *lines = fitted().summary_.splitlines()[3:7]
    assert re.split(r"\s{2,}", head.strip()) == ["accuracy", "log loss", "AUROC", "mean cost"]
    assert [line[:17].strip() for line in lines] == [
        "this policy",
        "buying everything",
        "buying nothing",
    ]
    assert all(line.count(" ± ") == 3 for line in lines)
    summary = AcquisitionRegressor(lam=0.01, random_state=0).fit(X, RISK).summary_
    assert re.search(r"error \(RMS\) +R² +mean cost", summary)
    assert float(re.search(r"buying nothing +(\S+)", summary)[1]) == pytest.approx(
        RISK.std(), rel=0.01
    )


@pytest.mark.parametrize(
    ("settings", "said", "unsaid"),
    [
        ({"max_cost": 1}, "it is not about as good as buying everything", "unspent"),
        ({"budget": 200}, "Most of the budget is unspent", "about as good"),
        ({"lam": 5}, "It buys nothing that has a price", "about as good"),
        ({}, "was about as good as buying everything", "buys nothing"),
    ],
)
def test_the_summary_says_what_a_user_would_not_expect(settings, said, unsaid):
    assert said in fitted(**settings).summary_
    assert unsaid not in fitted(**settings).summary_


def test_a_table_of_noise_buys_next_to_nothing():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(200, 10)), rng.random(200) < 0.3
    model = AcquisitionClassifier(random_state=0).fit(x, y)
    assert model.acquire(x)["cost"].mean() < 1
    assert "not clearly better than none" in model.summary_


def test_a_small_table_may_buy_every_feature():
    x = np.random.default_rng(0).normal(size=(90, 12))
    model = AcquisitionRegressor(lam=1e-4, random_state=0).fit(x, x.sum(axis=1))
    assert model.acquire(x)["cost"].mean() > 11.5


def test_it_says_so_if_no_row_could_be_held_out():
    model = AcquisitionClassifier("static", predictor="gaussian").fit(np.eye(3), list("abc"))
    assert "none could be held out" in model.summary_
    assert "too few to be sure" in model.summary_


def test_what_is_free_is_always_taken():
    assert fitted(lam=5).acquire(NEW_X)["features"].tolist() == [["age"]] * len(NEW_X)


def test_the_model_is_the_same_for_any_number_of_cores():
    expected = fitted().predict_proba(NEW_X)
    np.testing.assert_array_equal(fitted(n_jobs=3).predict_proba(NEW_X), expected)
    with pytest.raises(TafaError, match="n_jobs is 0"):
        fitted(n_jobs=0)


def test_the_command_line_and_python_make_the_same_model_of_the_same_rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X.assign(state=Y)[::-1].to_csv("cases.csv", index=False)
    (tmp_path / "prices.csv").write_text(clinic.PRICE_FILE)
    flags = "--target state --prices prices.csv --test-share 0 -o model"
    assert main(["fit", "cases.csv", *flags.split()]) == 0
    assert load("model").summary_ == fitted().summary_
    np.testing.assert_array_equal(load("model").predict_proba(NEW_X), fitted().predict_proba(NEW_X))


def test_trees_give_the_answer_where_a_table_has_sharp_thresholds():
    x = np.random.default_rng(0).random((2600, 4))
    y = (np.floor(9 * x[:, 0]) % 2 == 0) & (x[:, 1] > 0.2)
    model = AcquisitionClassifier(lam=0.01, random_state=0).fit(x[:600], y[:600])
    alone = AcquisitionClassifier("cascade", lam=0.01, random_state=0).fit(x[:600], y[:600])
    losses = [log_loss(y[600:], each.predict_proba(x[600:])) for each in (model, alone)]
    assert losses[0] < min(0.1, 0.8 * losses[1])


def test_one_predictor_answers_in_every_state():
    model, row = fitted(), NEW_X.iloc[0]
    finished = model.predict_on_demand(row.get)
    told = model.start(row[finished.features])
    np.testing.assert_allclose(finished.probabilities, model.predict_proba(NEW_X[:1])[0], atol=1e-6)
    np.testing.assert_allclose(told.probabilities, finished.probabilities)
    assert model.predict_proba(NEW_X).sum(axis=1) == pytest.approx(1, abs=1e-12)


def test_every_stated_cost_is_that_of_the_saved_policy():
    x, y = X.fillna({"chol": 200}), Y
    model = AcquisitionClassifier(prices=clinic.PRICES, budget=20, max_rounds=3, random_state=0)
    for each in (model.fit(x, y), model.at(budget=6), model.at(budget=40)):
        stated = each.curve_.query("chosen")["cost"].item()
        assert stated == pytest.approx(each.acquire(x)["cost"].mean())


def test_buying_nothing_includes_what_is_free():
    line = next(x for x in fitted().summary_.splitlines() if x.startswith("buying nothing"))
    assert float(line.split()[8]) > 0.65  # the AUROC, from the age


def test_it_says_so_when_a_fixed_set_wins():
    x = np.random.default_rng(0).normal(size=(150, 4))
    model = AcquisitionRegressor(lam=0.03, random_state=0).fit(x, x[:, 0] + x[:, 1])
    assert "It is a fixed set" in model.summary_
    assert "It is a fixed set" not in fitted(lam=0.005).summary_


def test_a_target_that_is_never_negative_gets_no_negative_answer():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(600, 2))
    days = np.exp(x[:, 0] + rng.normal(size=600) / 2)
    for model in (AcquisitionRegressor(), AcquisitionRegressor(predictor="gaussian")):
        model.set_params(lam=0.01, random_state=0).fit(x[:200], days[:200])
        assert model.predict(x[200:]).min() >= model.predict_interval(x[200:]).min() == 0


def test_hundreds_of_levels_are_told_apart():
    rng = np.random.default_rng(0)
    code = rng.integers(120, size=2400)
    x, y = pd.DataFrame({"code": [f"D{n}" for n in code]}), rng.random(120)[code] < 0.5
    model = AcquisitionClassifier(lam=0.01, random_state=0).fit(x[:1600], y[:1600])
    assert model.score(x[1600:], y[1600:]) > 0.97


@pytest.mark.parametrize("method", ["auto", "cegb"])
def test_an_ordered_category_keeps_its_order(method, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    levels, codes = ["never", "rarely", "sometimes", "often", "always"], np.arange(200) % 5
    x = pd.DataFrame(
        {"q": pd.Categorical.from_codes(codes, levels, ordered=True), "n": X["noise"][:200]}
    )
    x.assign(y=codes >= 3).to_parquet("cases.parquet")
    assert main(f"fit cases.parquet --target y --method {method} --lam 0.05 -o m".split()) == 0
    for model in (load("m"), AcquisitionClassifier(method, lam=0.05).fit(x, codes >= 3)):
        assert "Is q at least 'often'?" in model.protocol().summary_
        live = [model.start({"q": each}).probabilities for each in levels]
        np.testing.assert_allclose(live, model.predict_proba(x[:5], ["q"]), atol=0.1)
        assert [each[1] > 0.5 for each in live] == [False, False, False, True, True]


def test_verbose_prints_its_stages_into_a_log(capsys):
    AcquisitionClassifier("static", predictor="gaussian", verbose=True).fit(X, Y)
    said = capsys.readouterr()
    assert "tafa: learning" in said.err and "Chose static" in said.out


@pytest.mark.parametrize("method", ["auto", "static"])
def test_a_wide_table_is_screened_and_still_answers_for_all_its_columns(method, tmp_path):
    x = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 300))).add_prefix("c")
    y = x["c17"] + x["c290"] > 0
    predictor = "auto" if method == "auto" else "gaussian"
    model = AcquisitionClassifier(method, lam=0.03, predictor=predictor, random_state=0)
    model.fit(x[:200], y[:200]).save(tmp_path / "model")
    model, new = load(tmp_path / "model"), x[200:]
    assert model.score(new, y[200:]) > 0.85
    for known in ([], ["c0", "c290", "c299"]):
        batch = model.acquire(new[:5], known)
        cases = [model.predict_on_demand(row.get, row[known]) for _, row in new[:5].iterrows()]
        assert [case.features for case in cases] == batch["features"].tolist()
        assert set(batch["features"].explode().dropna()) & {"c17", "c290"}


def test_a_screen_renumbers_the_order_of_purchases():
    screen, order = Screen(Features.of("abcde"), np.array([1, 3, 4])), np.array([[4, 0, 1, -1, -1]])
    bought = np.isin(np.arange(5), order)[None]
    bill = screen.bill(Prices.of([1, 2, 3, 4, 5]).bill(bought, bought, order))
    assert (bill.order.tolist(), bill.offers.tolist()) == ([[2, 0, -1]], [[np.inf, 4, np.inf]])


def test_deciding_needs_neither_lightgbm_nor_torch(tmp_path):
    NEW_X.to_csv(tmp_path / "new.csv", index=False)
    models = (
        fitted(),
        fitted(method="cegb", lam=0.003),
        fitted(method="cascade", predictor="boosted", lam=0.003),
    )
    for number, model in enumerate(models):
        model.save(tmp_path / str(number))
    script = """
import sys
from tafa.cli import main
for name in "012":
    assert main(["predict", name, "new.csv", "-o", f"{name}.csv"]) == 0
assert not {"torch", "lightgbm", "sklearn", "scipy.special"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    for number, model in enumerate(models):
        found = pd.read_csv(tmp_path / f"{number}.csv")
        assert found["prediction"].tolist() == model.predict(NEW_X).tolist()
