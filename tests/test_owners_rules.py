"""Prerequisites, unavailable tests and further answers, in a batch, live and round by round."""

from functools import cache

import numpy as np
import pandas as pd
import polars
import pytest

from benchmarks.clinic.exact import PROBLEMS, under_rules
from tafa import AcquisitionClassifier, AcquisitionRegressor, TafaError, load
from tafa.data.user.error_costs import cost_table
from tests import clinic

pytestmark = pytest.mark.filterwarnings("ignore:.*far outside the training values")
X, Y, _ = clinic.table(400)
NEW_X = clinic.table(40, seed=1)[0]
GIVEN = {"prices": clinic.PRICES, "panels": clinic.PANELS, "random_state": 0}
REQUIRES = {"scan": ["noise", "chol"], "chol": ["site"]}
COSTS = pd.DataFrame(
    {"ill": [0, 400, 400], "rare": [900, 0, 400], "well": [900, 400, 0], "refer": 90},
    ["ill", "rare", "well"],
)
MODELS = {
    "plain": {"lam": 0.001, "requires": REQUIRES},
    "rounds": {"error_costs": COSTS, "requires": REQUIRES, "max_rounds": 2},
    "capped": {"lam": 0.001, "requires": REQUIRES, "max_cost": 42},
    **{x: {"lam": 0.001, "method": x, "predictor": "gaussian"} for x in ("cascade", "tafa-interp")},
    "static": {"lam": 0.001, "method": "static", "predictor": "gaussian", "max_rounds": 1},
}


@cache
def fitted(name):
    if name == "protocol":
        return fitted("rounds").protocol()
    if name == "repriced":
        return fitted("plain").at(prices={"scan": 10})
    return AcquisitionClassifier(**GIVEN, **MODELS[name]).fit(X, Y)


@pytest.fixture
def folder(tmp_path):
    return tmp_path


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", [*MODELS, "protocol", "repriced"])
def test_no_rule_is_ever_broken_and_every_door_buys_the_same(name, seed):
    model, rng = fitted(name), np.random.default_rng(seed)
    known = [each for each in X if seed and rng.random() < 0.2]
    lacked = pd.DataFrame(rng.random(NEW_X.shape) < 0.1 * seed, columns=X.columns)
    batch = model.acquire(NEW_X, known, unavailable=lacked)
    assert batch["cost"].max() > 0
    for number, found in enumerate(batch.itertuples()):
        row, barred = NEW_X.iloc[number], X.columns[lacked.iloc[number]].tolist()
        assert not set(barred) & set(found.features)
        for place, test in enumerate(found.features):
            assert set((model.requires or {}).get(test, ())) <= {*known, *found.features[:place]}
        assert found.cost <= (model.max_cost or np.inf)
        case = model.start(row[known], barred)
        while order := case.next_round():
            case.observe(test := order[-1], row[test])  # A round's results come in any order.
            case = model.resume(case.to_json())
        assert sorted(case.features) == sorted(found.features)
        assert (case.prediction, case.cost, case.rounds) == (
            found.prediction,
            found.cost,
            found.rounds,
        )

    results = NEW_X.astype(object).where(NEW_X.notna(), "?")
    table, rounds = results[known].reindex(columns=X.columns).astype(object), 0
    while (orders := model.next_round(table, known, lacked)).map(len).any():
        rounds += orders.map(bool)
        for number, order in orders.items():
            table.loc[number, order] = results.loc[number, order]
    pd.testing.assert_frame_equal(model.acquire(table, known, unavailable=lacked), batch)
    assert rounds.tolist() == batch["rounds"].tolist()


SUBTLE = pytest.mark.xfail(reason="it stops after a negative screen, 8% above the optimum")


@pytest.mark.parametrize(
    ("name", "rule"),
    [
        ("random 0", "referral"),
        ("random 0", "prerequisite"),
        ("screening", "unavailable"),
        pytest.param("screening", "referral", marks=SUBTLE),
        pytest.param("screening", "prerequisite", marks=SUBTLE),
    ],
)
def test_the_default_comes_near_the_optimum_under_each_rule(name, rule):
    plain = PROBLEMS[name]
    problem = under_rules(plain)[rule]
    model = AcquisitionClassifier(**problem.settings, random_state=0)
    model.fit(*problem.sample(4000, np.random.default_rng(0)))
    assert problem.optimum(None) != pytest.approx(plain.optimum(None), rel=0.005)
    assert 1 - 1e-9 < problem.expected_total(model) / problem.optimum(None) < 1.05


def test_a_live_case_refuses_what_a_rule_forbids_and_turns_elsewhere():
    model = fitted("plain")
    case = model.start(unavailable=["fbs"])
    for name, message in {"scan": "requires 'chol' first", "fbs": "is unavailable"}.items():
        with pytest.raises(TafaError, match=message):
            case.observe(name, 1)
    case.rule_out("site")
    assert not {"site", "chol", "scan"} & set(case.finish(NEW_X.iloc[0].get).features)
    assert "ward" in case.features


def test_a_case_is_referred_where_that_is_cheapest_and_a_file_remembers_it(tmp_path):
    fitted("rounds").save(tmp_path / "model")
    model, x = load(tmp_path / "model"), clinic.table(1000, seed=2)[0]
    risks = model.predict_proba(x) @ COSTS.to_numpy()
    assert (model.predict(x) == COSTS.columns[risks.argmin(axis=1)]).all()
    assert 0.02 < (model.predict(x) == "refer").mean() < 0.9
    assert "Answer 'refer' (chance of '" in model.protocol().summary_
    assert "answering 'refer' costs 90" in model.summary_
    assert model.requires == {"chol": ["site"], "scan": ["chol", "noise"]}
    np.testing.assert_array_equal(cost_table(model.error_costs, list(COSTS.index))[0], COSTS)


@pytest.mark.parametrize(
    "text", ["true,0,1,refer\n0,0,5,2\n1,50,0,3\n", "predicted,0,1\n0,0,50\nrefer,2,3\n1,5,0\n"]
)
def test_a_file_of_costs_can_have_a_further_answer(text, tmp_path):
    (tmp_path / "costs.csv").write_text(text)
    matrix, further = cost_table(tmp_path / "costs.csv", [0, 1])
    assert (matrix.tolist(), further) == ([[0, 5, 2], [50, 0, 3]], ["refer"])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"requires": {"scan": ["chol"], "chol": "scan"}}, "requires '.*', which is a circle"),
        ({"requires": {"scan": ["chl"]}}, "requires: unknown feature 'chl'"),
        ({"requires": REQUIRES, "method": "tafa"}, "tafa: it does not support tests that require"),
        ({"error_costs": COSTS, "method": "static"}, "does not support answers that are no class"),
        (
            {"error_costs": COSTS.rename(columns={"ill": "il"})},
            "nothing is given for 'ill'",
        ),
    ],
)
def test_a_rule_that_cannot_be_kept_is_refused(settings, message):
    with pytest.raises(TafaError, match=message):
        AcquisitionClassifier(**settings).fit(X, Y)


def test_the_command_line_orders_by_the_price_files_rules(run, folder):
    lines = clinic.PRICE_FILE.splitlines()
    cells = ["requires", *("; ".join(REQUIRES.get(name, ())) for name in clinic.PRICES)]
    (folder / "prices.csv").write_text("\n".join(map(",".join, zip(lines, cells, strict=True))))
    X.assign(y=Y).to_csv("cases.csv", index=False)
    run(
        *[
            "fit",
            "cases.csv",
            "--target",
            "y",
            "--prices",
            "prices.csv",
            "--lam",
            "0.001",
            "--max-rounds",
            "1",
            "-o",
            "m",
        ]
    )
    (folder / "open.csv").write_text("bed,age,scan\n=A,,\nB,61,?\n")
    run("next", "m", "open.csv", "--id", "bed", "--unavailable", "fbs", "-o", "orders.csv")
    orders = pd.read_csv("orders.csv", keep_default_na=False).groupby("id")
    first, second = (orders.get_group(x).set_index("feature") for x in ("'=A", "B"))
    case = load("m").predict_on_demand(X.iloc[0].get, unavailable=["fbs"])
    assert {"scan", "noise", "chol", "site"} <= set(first.index) == set(case.features)
    assert first["price"].sum() == case.cost
    assert first.loc["chol"].tolist() == [2, "'=A", "blood", 5]
    assert set(first.index) - set(second.index) == {"age", "scan"}
    (folder / "new.csv").write_text("age,scan\n61,\n,\n")
    assert "line 3: it has no value at all" in run("next", "m", "new.csv", status=1).err
    assert "scan" not in run("predict", "m", "cases.csv", "--unavailable", "noise").out


def test_every_way_to_say_what_is_unavailable_means_the_same():
    model, flags = fitted("plain"), pd.Series(X.columns == "chol", X.columns)
    expected = model.acquire(NEW_X, unavailable=["chol"])
    columns = {name: np.full(len(NEW_X), is_so) for name, is_so in flags.items()}
    for given in (flags, flags.to_dict(), columns, polars.DataFrame(columns), "chol"):
        pd.testing.assert_frame_equal(model.acquire(NEW_X, unavailable=given), expected)
    case = model.predict_on_demand(NEW_X.iloc[0].get, unavailable=flags)
    assert case.features == expected["features"][0]


def test_a_protocol_takes_a_test_whose_prerequisite_is_unavailable_for_empty():
    protocol = fitted("plain").protocol()
    assert "Is chol" in protocol.summary_
    by_itself, spelt_out = (
        protocol.predict_proba(NEW_X, unavailable=x) for x in (["site"], ["site", "chol", "scan"])
    )
    np.testing.assert_array_equal(by_itself, spelt_out)


def test_a_null_is_not_measured_yet_and_a_table_may_have_no_column_at_all():
    model, first = fitted("plain"), fitted("plain").start().next_round()
    assert model.next_round(pd.DataFrame({"age": ["NA", "NULL", "", None]})).tolist() == [first] * 4
    assert model.next_round(pd.DataFrame(index=["a"])).to_dict() == {"a": first}
    assert model.next_round(NEW_X[:0]).empty
    with pytest.warns(UserWarning, match="unknown feature 'agee'; did you mean 'age'"):
        model.next_round(pd.DataFrame({"agee": [60]}))


def test_a_case_that_cannot_have_its_fixed_set_still_keeps_near_the_budget():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(600, 12))
    y = x @ np.linspace(1, 0.5, 12) + rng.normal(size=600)
    model = AcquisitionRegressor(budget=2, random_state=0).fit(x, y)
    first = model.acquire(x)["features"][0][0]
    assert model.acquire(x, unavailable=[first])["cost"].mean() < 4
