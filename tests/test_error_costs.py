"""Costs of errors, scorers, weights and groups."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.metrics import f1_score, log_loss, make_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from benchmarks.clinic.exact import PROBLEMS, Exact
from tafa import AcquisitionClassifier, AcquisitionRegressor, TafaError, load, reward_scorer
from tafa.core import Rows, Task
from tafa.core.decisions import DecisionTask
from tafa.data.cases.population import Population
from tafa.data.folds import stratified
from tafa.data.splits import split
from tafa.data.user.error_costs import cost_table
from tests import clinic

X, Y, RISK = clinic.table()
QUICK = {"method": "cascade", "predictor": "gaussian", "random_state": 0}
GRADED = PROBLEMS["graded"]


@cache
def graded(**settings):
    given = {"prices": GRADED.prices, "error_costs": GRADED.error_costs}
    x, y = GRADED.sample(4000, np.random.default_rng(0))
    return AcquisitionClassifier(**QUICK | given | settings).fit(x, y)


@pytest.mark.parametrize(("name", "limit"), [("switch", 2), ("irrelevant", None), ("pair", 1)])
def test_the_default_comes_near_the_exact_optimum(name, limit):
    problem = PROBLEMS[name]
    given = {"prices": problem.prices, "error_costs": problem.error_costs, "max_rounds": limit}
    model = AcquisitionClassifier(**given, random_state=0)
    model.fit(*problem.sample(1500, np.random.default_rng(0)))
    assert 1 - 1e-9 < problem.expected_total(model) / problem.optimum(limit) < 1.05
    assert model.lam_ == pytest.approx(1)
    assert "tests plus errors" in model.summary_
    if name == "irrelevant":  # x0 says most of the class, and never changes the answer
        assert "x0" not in set(model.acquire(problem.results)["features"].explode())


def test_a_fixed_set_does_not_win_by_its_luck_on_the_held_out_rows():
    """In this sample they lack some misses of a set that is 20% above the optimum."""
    problem = PROBLEMS["random 0"]
    model = AcquisitionClassifier(**problem.settings, max_rounds=2, random_state=0)
    model.fit(*problem.sample(8000, np.random.default_rng(1)))
    assert problem.expected_total(model) / problem.optimum(2) < 1.05


def test_the_optimum_itself_is_right_where_it_can_be_worked_out_by_hand():
    joint = np.array([[0.72, 0.02], [0.18, 0.08]])
    assert Exact(joint, [5], np.array([[0, 100], [1000, 0]])).optimum(1) == pytest.approx(43)
    assert Exact(joint, [60], np.array([[0, 100], [1000, 0]])).optimum(None) == pytest.approx(90)


def test_the_answer_is_the_cheapest_to_expect_and_the_probabilities_stay_calibrated():
    x, y = GRADED.sample(20_000, np.random.default_rng(1))
    chances = graded().predict_proba(x)[:, 1]
    assert (graded().predict(x) == (chances > 1 / 9)).all()
    for low, high in [(0, 0.03), (0.03, 0.3), (0.3, 1)]:
        band = (low < chances) & (chances <= high)
        assert y[band].mean() == pytest.approx(chances[band].mean(), abs=0.03)
    assert GRADED.expected_total(graded()) < 1.08 * GRADED.optimum(None)


def test_a_budget_and_a_cap_still_bind_and_a_loose_budget_is_not_spent():
    x = GRADED.sample(4000, np.random.default_rng(1))[0]
    free, tight, loose, capped = (
        graded(**each).acquire(x)["cost"]
        for each in ({}, {"budget": 6}, {"budget": 99}, {"max_cost": 15})
    )
    assert 3 < tight.mean() < 6.5 < free.mean()
    assert loose.equals(free)
    assert capped.max() <= 15 < free.max()


@pytest.mark.parametrize("method", ["static", "tafa", "cegb", "static-boosted"])
def test_other_methods_buy_by_the_costs_too(method):
    x = GRADED.sample(500, np.random.default_rng(1))[0]
    given = QUICK | {"method": method, "prices": GRADED.prices}
    dear, cheap = (
        AcquisitionClassifier(**given, error_costs=scale * GRADED.error_costs).fit(
            *GRADED.sample(1200, np.random.default_rng(0))
        )
        for scale in (1, 0.005)
    )
    first = 10.1 if method == "tafa" else 0  # it always buys one feature
    assert cheap.acquire(x)["cost"].mean() <= first + 1 < dear.acquire(x)["cost"].mean()


@pytest.mark.parametrize("method", ["dime", "jafa", "tafa-plus"])
def test_a_method_that_would_ignore_the_costs_says_so(method):
    with pytest.raises(TafaError, match=f"{method}: it does not support costs of errors"):
        graded(method=method)


@pytest.mark.parametrize("seed", range(5))
def test_a_gain_is_what_the_new_answer_saves_and_is_zero_if_the_answer_stays(seed):
    rng = np.random.default_rng(seed)
    task = DecisionTask(3, regrets=rng.random((3, 3)) * (1 - np.eye(3)))
    before, after = rng.dirichlet(np.ones(3), (2, 50))

    def expected(predictions):
        return sum(after[:, y] * task.loss(predictions, np.full(50, y)) for y in range(3))

    np.testing.assert_allclose(task.uncertainty(after), expected(after))
    np.testing.assert_allclose(
        task.divergence(after, before), expected(before) - expected(after), atol=1e-12
    )


@pytest.mark.parametrize(
    "given",
    [
        {"died": 50, "lived": 5},
        {"Lived": {"died": 5}, "died": {"lived": 50, "died": 0}},
        [[0, 50], [5, 0]],
        pd.Series({"lived": 5, "died": 50}),
        pd.DataFrame({"lived": [0, 50], "died": [5, 0]}, index=["lived", "died"]),
        "class,cost\nlived,5\ndied,50\n",
        "Outcome;Cost (€)\r\nlived;5,00\r\ndied;50,00\r\n",
        "true,lived,died\nlived,,5\ndied,50,0\n",
    ],
)
def test_every_way_to_write_the_costs_gives_one_matrix(given, tmp_path):
    if isinstance(given, str):
        (tmp_path / "costs.csv").write_text(given, encoding="utf-8")
        given = tmp_path / "costs.csv"
    assert cost_table(given, ["died", "lived"])[0].tolist() == [[0, 50], [5, 0]]


def test_a_label_matches_however_its_number_is_written():
    assert cost_table({"1": 9, 0: 1}, [0.0, 1.0])[0].tolist() == [[0, 1], [9, 0]]


@pytest.mark.parametrize(
    ("settings", "given", "message"),
    [
        ({"error_costs": {"il": 1}}, {}, "error_costs: unknown class 'il'; did you mean 'ill'"),
        ({"error_costs": {"ill": 1, "well": 1}}, {}, "nothing is given for 'rare'"),
        ({"error_costs": [1, -1, 1]}, {}, "the cost of missing 'rare' is -1"),
        ({"error_costs": np.ones((3, 2))}, {}, "the row of 'ill': name the classes"),
        ({"error_costs": [[0, 1, 1], [1], 2]}, {}, "the row of 'rare': name the classes"),
        ({"error_costs": [0, 0, 0]}, {}, "nothing to decide"),
        ({"scoring": "roc_acu"}, {}, "did you mean 'roc_auc'"),
        ({"scoring": "f1"}, {}, "scoring 'f1' cannot score this target"),
        ({"effort": 0}, {}, "effort is 0"),
        ({"informative_blanks": ["chl"]}, {}, "did you mean 'chol'"),
        ({"max_rounds": 0}, {}, "max_rounds is 0"),
        ({"max_rounds": 1.5}, {}, "max_rounds is 1.5"),
        ({}, {"sample_weight": 2 - np.arange(300)}, "sample_weight is -1 at position 3"),
        ({}, {"sample_weight": np.zeros(300)}, "zero for every row"),
        ({}, {"sample_weight": [1, 2]}, "there are 300 rows"),
        ({}, {"groups": ["a"] * 300}, "only one group"),
        ({}, {"groups": ["a", None, "b"] * 100}, "groups is empty at position 1"),
    ],
)
def test_a_bad_value_is_named(settings, given, message):
    with pytest.raises(TafaError, match=message):
        AcquisitionClassifier(**settings).fit(X, Y, **given)


def test_a_regression_refuses_costs_of_errors():
    with pytest.raises(TafaError, match="error_costs: they apply to classes"):
        AcquisitionRegressor(error_costs={0: 1}).fit(X, RISK)


def test_a_saved_model_keeps_its_costs(tmp_path):
    graded().save(tmp_path / "model")
    loaded, x = load(tmp_path / "model"), GRADED.sample(200, np.random.default_rng(1))[0]
    pd.testing.assert_frame_equal(loaded.acquire(x), graded().acquire(x))
    assert loaded.error_costs == GRADED.error_costs.tolist()


def test_the_scorer_decides_what_is_about_as_good():
    """The first feature ranks the cases nearly as well as all, but the second adds certainty."""
    rng = np.random.default_rng(0)
    y = rng.random(3000) < 0.5
    x = rng.normal(np.outer(y, [3.4, 2]))
    models = {
        scoring: AcquisitionClassifier(**QUICK | {"method": "static"}, scoring=scoring).fit(x, y)
        for scoring in ("roc_auc", "neg_log_loss")
    }
    assert [each.acquire(x)["cost"].mean() for each in models.values()] == [1, 2]
    point = models["roc_auc"].curve_.query("chosen").iloc[0]
    assert point["roc_auc"] == pytest.approx(point["auroc"])
    assert (
        0.3
        < (point["roc_auc_high"] - point["roc_auc"]) / (point["auroc_high"] - point["auroc"])
        < 2
    )


def test_a_scorer_of_ones_own_sees_the_labels_as_they_were_given():
    scorer = make_scorer(f1_score, labels=["ill"], average="macro")
    model = AcquisitionClassifier(**QUICK, scoring=scorer).fit(X, Y)
    assert 0.8 < model.curve_.query("chosen")["score"].item() < 1


def test_the_reward_scorer_lets_a_search_weigh_the_cost():
    x, y = GRADED.sample(600, np.random.default_rng(0))
    model = AcquisitionClassifier(**QUICK, prices=GRADED.prices)
    search = GridSearchCV(model, {"lam": [1e-5, 0.01, 5]}, scoring=reward_scorer(0.01), cv=2).fit(
        x, y
    )
    assert search.best_params_ == {"lam": 0.01}
    best, cost = search.best_estimator_, search.best_estimator_.acquire(x)["cost"].mean()
    expected = -log_loss(y, best.predict_proba(x)) - 0.01 * cost
    assert reward_scorer(0.01)(make_pipeline(best), x, y) == pytest.approx(expected)
    found = graded().acquire(x)
    expected = -(GRADED.error_costs[y, found["prediction"]] + found["cost"]).mean()
    assert reward_scorer()(graded(), x, y) == pytest.approx(expected)
    with pytest.raises(TafaError, match="needs lam"):
        reward_scorer()(best, x, y)


@pytest.mark.parametrize("scale", [1, 0.37, 5000])
def test_weights_shift_the_probabilities_to_the_weighted_population(scale):
    x, y = GRADED.sample(1500, np.random.default_rng(0))
    weights = scale * np.where(y, 5, 1)
    model = AcquisitionClassifier(**QUICK, lam=9).fit(x, y, sample_weight=weights)
    assert model.predict_proba(x[:1])[0, 1] == pytest.approx(
        np.average(y, weights=weights), abs=0.02
    )


def test_copies_of_a_row_are_no_more_evidence_than_the_row():
    plain, heavy = (
        AcquisitionClassifier(**QUICK, lam=0.01)
        .fit(X, Y, sample_weight=np.full(300, weight))
        .curve_.query("chosen")
        .iloc[0]
        for weight in (1, 4)
    )
    assert heavy["loss_high"] - heavy["loss"] > 0.7 * (plain["loss_high"] - plain["loss"])


def test_groups_keep_a_patient_from_vouching_for_the_same_patient():
    """The label is noise, but each patient's rows are alike."""
    rng = np.random.default_rng(0)
    patient = np.arange(60).repeat(12)
    x, y = rng.normal(size=(60, 4))[patient] + rng.normal(size=(720, 4)) / 50, patient % 2
    model = AcquisitionClassifier("static-boosted", lam=0.001, predictor="gaussian", random_state=0)
    leaky, honest = (model.fit(x, y, groups=each).curve_["auroc"].max() for each in (None, patient))
    assert honest < 0.75 < 0.95 < leaky


@pytest.mark.parametrize("seed", range(10))
def test_no_group_is_split_and_no_class_is_lost(seed):
    rng = np.random.default_rng(seed)
    y, groups = rng.choice(4, 80, p=[0.7, 0.2, 0.05, 0.05]), rng.integers(15, size=80)
    kept, held = split(stratified(Rows(np.zeros((80, 1)), y, groups), Task(4), rng), 0.4, rng)
    assert len(held) and not set(groups[kept]) & set(groups[held])
    assert set(y[kept]) == set(y)


def test_rows_that_are_alike_by_chance_are_not_taken_for_copies():
    x, y = PROBLEMS["switch"].sample(500, np.random.default_rng(0))
    assert len(Population(pd.DataFrame(x), y, False, {}).distinct().y) == 500
    some_twice = Population(pd.concat([X, X[:20]]), np.append(Y, Y[:20]), False, {})
    assert np.bincount(some_twice.distinct().weights.astype(int)).tolist() == [0, 280, 20]


def test_a_case_control_study_keeps_its_cases_and_gives_the_populations_risks():
    rng, y = np.random.default_rng(0), np.arange(400) % 2
    x, weights = rng.normal(np.outer(y, [1.5, 1, 0])), np.where(y, 6.6, 2993)
    model = AcquisitionClassifier(random_state=0).fit(x, y, sample_weight=weights)
    risks = model.predict_proba(rng.normal(np.outer(y, [1.5, 1, 0])))[:, 1]
    assert roc_auc_score(y, risks) > 0.85
    assert np.average(risks, weights=weights) == pytest.approx(6.6 / 3000, rel=0.5)


def test_weights_buy_no_interval_that_the_rows_cannot_support():
    model = AcquisitionRegressor(**QUICK).fit(X[:30], RISK[:30], sample_weight=[3, 4] * 15)
    with pytest.raises(TafaError, match="allow at most"):
        model.predict_interval(X[:1], 0.98)


@pytest.mark.parametrize("name", ["f1", "recall", "average_precision"])
def test_a_scorer_for_one_class_takes_the_yes_of_two_classes_in_words(name):
    words, codes = (
        AcquisitionClassifier(**QUICK, lam=0.01, scoring=name).fit(X, y).curve_[name]
        for y in (np.where(RISK > 130, "yes", "no"), (RISK > 130).astype(int))
    )
    pd.testing.assert_series_equal(words, codes)


def test_a_callable_scorer_gets_the_users_own_rows_and_may_pick_among_them():
    def in_the_north(model, x, y):
        is_north = (x["ward"] == "north").to_numpy()
        assert list(x) == list(X) and set(x["scan"]) <= set(X["scan"])
        return (model.predict(x[is_north]) == y[is_north]).mean()

    model = AcquisitionClassifier(**QUICK, lam=0.01, scoring=in_the_north).fit(X, Y)
    assert 0.75 < model.curve_.query("chosen")["score"].item() <= 1


@pytest.mark.parametrize("routed", [False, True])
def test_a_search_hands_its_weights_to_the_reward_scorer(routed):
    x, y = GRADED.sample(300, np.random.default_rng(0))
    weights, train, test = np.where(y, 9.0, 1), np.arange(200), np.arange(200, 300)
    with config_context(enable_metadata_routing=routed):
        model = AcquisitionClassifier(**QUICK, lam=0.01)
        model = model.set_fit_request(sample_weight=True) if routed else model
        search = GridSearchCV(model, {}, scoring=reward_scorer(0.01), cv=[(train, test)])
        found = search.fit(x, y, sample_weight=weights).best_score_
    model.fit(x[train], y[train], weights[train])
    assert found == pytest.approx(reward_scorer(0.01)(model, x[test], y[test], weights[test]))
