"""Live cases that are stored, resumed, corrected and explained."""

import json
import subprocess
import sys
from functools import cache

import numpy as np
import pytest

from tafa import AcquisitionClassifier, AcquisitionRegressor, TafaError
from tests import clinic

pytestmark = pytest.mark.filterwarnings("ignore:.*far outside the training values")
X, Y, RISK = clinic.table()
ROWS = [row for _, row in clinic.table(20, seed=1)[0].iterrows()]
GIVEN = {"prices": clinic.PRICES, "panels": clinic.PANELS, "random_state": 0, "lam": 0.002}


@cache
def fitted(**settings):
    return AcquisitionClassifier(**GIVEN | settings).fit(X, Y)


def facts(case):
    return case.features, case.cost, case.rounds, case.next_round(), case.probabilities.tolist()


@pytest.mark.parametrize("limit", [None, 2])
@pytest.mark.parametrize("known", [[], ["ward"]])
def test_a_case_that_is_stored_after_each_result_ends_as_one_that_is_not(limit, known):
    model = fitted(max_rounds=limit)
    for row in ROWS:
        case = model.start(row[known])
        while name := case.next_feature():
            case.observe(name, row[name])
            text = json.dumps(json.loads(case.to_json()), sort_keys=True)  # as a database might
            case = model.resume(text)
        assert facts(case) == facts(model.predict_on_demand(row.get, row[known]))
        assert len(case.to_json()) < 300


def test_another_process_resumes_it_and_another_model_refuses_it(tmp_path):
    model, row = fitted(max_rounds=2), ROWS[0]
    model.save(tmp_path / "model")
    case = model.start()
    case.observe(name := case.next_round()[-1], row[name])
    script = f"import tafa; print(tafa.load('model').resume({case.to_json()!r}).next_round())"
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed == f"{case.next_round()}\n"
    for other in (fitted(max_rounds=None), model.at(budget=3), model.protocol()):
        with pytest.raises(TafaError, match="started with another model"):
            other.resume(case.to_json())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"tafa_case": 3}, "upgrade"),
        ({"results": 7}, "damaged"),
        ({"rounds": -1}, "its number of rounds is -1"),
        ({"results": [["age", "old"]]}, "column 'age': 'old' is not a number"),
        ({"results": [["age", 1]], "pending": ["age"]}, "lists a feature twice"),
    ],
)
def test_a_damaged_case_is_refused(change, message):
    model = fitted(max_rounds=None)
    with pytest.raises(TafaError, match=message):
        model.resume(json.dumps(json.loads(model.start().to_json()) | change))
    for text in ("", "[]", model.start().to_json()[:-3], None):
        with pytest.raises(TafaError, match="not a case"):
            model.resume(text)


def test_a_corrected_result_costs_nothing_and_leads_where_the_right_one_would_have():
    model = fitted(max_rounds=None)
    for row in ROWS:
        case = model.start()
        case.observe(first := case.next_feature(), 1e6)
        spent = case.cost
        case.correct(first, row[first])
        assert case.cost == spent
        assert facts(case.finish(row.get)) == facts(model.predict_on_demand(row.get))
    before = facts(case)
    for name, value, message in [
        (first, "high", "not a number"),
        ("site", 7, "not part of this case"),
    ]:
        with pytest.raises(TafaError, match=message):
            case.correct(name, value)
    assert facts(case) == before


def test_no_correction_wins_a_further_round():
    model, row = fitted(max_rounds=1), ROWS[0]
    case = model.predict_on_demand(row.get)
    case.correct("age", 60)
    assert (case.next_round(), case.rounds) == ([], 1)
    assert case.reason.endswith("It has had its one round of tests.")


def test_a_case_says_what_a_test_could_show_and_why_it_stopped():
    model = fitted(method="cascade", predictor="gaussian")
    case = model.start({"age": 60, "chol": 205, "fbs": 0.3, "ward": "east"})
    standing, test = case.reason.splitlines()
    assert f"is {case.probabilities.max():.0%}, so the answer is '{case.prediction}'" in standing
    assert test.startswith("scan (costs 30.00): its usual results would put that chance between ")
    assert test.endswith("some would change the answer.")
    sure = model.start({"age": 95, "chol": 300, "fbs": 3, "ward": "north"})
    assert sure.reason.endswith("any further test to be worth its price.")
    assert model.start(ROWS[0]).reason.endswith("It has every feature.")
    capped = fitted(method="static", predictor="gaussian", max_cost=0).predict_on_demand(
        ROWS[0].get
    )
    assert capped.reason.endswith("would take the cost past 0.")


def test_the_range_in_a_reason_is_what_those_results_give():
    model = AcquisitionRegressor("static", predictor="gaussian", **GIVEN).fit(X, RISK)
    case = model.start()
    low, high = map(float, case.reason.removesuffix(".").split("between ")[1].split(" and "))
    name = case.next_feature()
    expected = [model.start({name: each}).prediction for each in X[name].quantile([0.05, 0.95])]
    np.testing.assert_allclose([low, high], sorted(expected), rtol=0.05)
