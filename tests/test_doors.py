"""A value means the same from a file, a data frame, a live case and the prompt."""

import datetime as dt
import io
import warnings
from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from tafa import AcquisitionClassifier, TafaError, load
from tafa.cli import main
from tafa.data.user import read_table
from tafa.data.user.frames import read_frame
from tafa.methods.static import Static
from tafa.runtime.values import NumberReading, Spelling
from tests import clinic

QUICK = ["--method", "static", "--predictor", "gaussian", "--lam", "0", "--test-share", "0"]
DAY = dt.date(2023, 1, 1)
# For each column, the ways to write the nth value. The table itself has the first.
WRITERS = {
    "spo2": [
        lambda n: f"{80 + n // 5}%",
        lambda n: f"{80 + n // 5} %",
        lambda n: str((80 + n // 5) / 100),
    ],
    "weight": [lambda n: f"{40 + n},5 kg", lambda n: f"{40 + n}.5", lambda n: f"{40 + n},50KG"],
    "fee": [lambda n: f"{1 + n % 9}.{n:03} €", lambda n: f"{1 + n % 9}{n:03}"],
    "visit": [
        lambda n, form=x: f"{DAY + dt.timedelta(3 * int(n)):{form}}"
        for x in ("%d/%m/%Y", "%Y-%m-%d", "%Y%m%d")
    ],
    "stay": [lambda n: f"{n}:30", lambda n: f"{n}:30:00", lambda n: f"{n}.5"],
    "crp": [lambda n: f"{n},5" if n > 9 else "<9,5", lambda n: f"{max(n, 9)}.5"],
    "smoker": [
        lambda n, form=x: form(["Yes", "No"][n % 2]) for x in (str, str.lower, " {} ".format)
    ],
    "zip": [
        lambda n: ["00501", "01235", "10001"][n % 3],
        lambda n: ["501", "1235", "10001"][n % 3],
    ],
}
pytestmark = pytest.mark.filterwarnings("ignore:.*(looks like|read as)")


def quick(**settings):
    return AcquisitionClassifier("static", predictor="gaussian", lam=0, random_state=0, **settings)


def written(numbers, pick):
    rows = (
        {name: pick(ways)(n) for (name, ways), n in zip(WRITERS.items(), row, strict=True)}
        for row in numbers
    )
    return pd.DataFrame(rows, dtype=object)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("doors"), np.random.default_rng(0)
    numbers = rng.integers(100, size=(400, 8))
    risk = (
        (numbers[:, :6] - 50).sum(axis=1) / 30
        + numbers[:, 6] % 2
        - (numbers[:, 7] % 3 == 0)
        + (numbers[:, 2] % 9 - 4) / 3
    )
    table = written(numbers, lambda ways: ways[0]).assign(
        y=np.where(risk > rng.logistic(size=400), "ill", "well")
    )
    table.to_csv(folder / "cases.csv", sep=";", index=False)
    flags = (
        "--target",
        "y",
        "--method",
        "cascade",
        "--predictor",
        "gaussian",
        "--lam",
        "0.002",
        "--test-share",
        "0",
    )
    assert main(["fit", str(folder / "cases.csv"), *flags, "-o", str(folder / "model")]) == 0
    return folder


@pytest.mark.parametrize("seed", range(4))
def test_the_four_doors_give_the_same_answer_and_bill(seed, run):
    rng, model = np.random.default_rng(seed), load("model")
    numbers = rng.integers(100, size=(8, 8))
    is_blank = rng.random(numbers.shape) < 0.1
    as_the_table = written(numbers, lambda ways: ways[0]).mask(is_blank, "")
    expected = model.acquire(as_the_table, probabilities=True)
    assert expected["features"].explode().nunique() >= 6
    styles = {id(ways): rng.choice(ways) for ways in WRITERS.values()}
    rows = written(numbers, lambda ways: styles[id(ways)]).mask(is_blank, "?")
    pd.testing.assert_frame_equal(model.acquire(rows, probabilities=True), expected)
    rows.to_csv("new.csv", sep=";", index=False)
    by_file = pd.read_csv(io.StringIO(run("predict", "model", "new.csv").out))
    np.testing.assert_allclose(by_file[["cost", "p_ill"]], expected[["cost", "p_ill"]], atol=1e-6)
    for (_, row), wanted in zip(rows.iterrows(), expected.itertuples(), strict=True):
        case = model.predict_on_demand(row.get)
        assert (case.features, case.cost, case.probabilities[0]) == (
            wanted.features,
            wanted.cost,
            pytest.approx(wanted.p_ill),
        )
        said = run("ask", "model", typed="".join(f"{row[name]}\n" for name in case.features)).out
        assert f"ill: {wanted.p_ill:.1%}" in said and said.endswith(f"Cost: {wanted.cost:.2f}\n")


def test_a_frame_of_text_gives_the_model_that_its_file_gives(folder):
    table = pd.read_csv(folder / "cases.csv", sep=";", dtype=str)
    model = AcquisitionClassifier("cascade", predictor="gaussian", lam=0.002, random_state=0)
    with pytest.warns(UserWarning, match="'crp' has values such as '<9,5', read as their bound"):
        model.fit(table.drop(columns="y"), table["y"])
    by_file = load(folder / "model")
    np.testing.assert_array_equal(model.predict_proba(table), by_file.predict_proba(table))
    np.testing.assert_array_equal(
        model.predict_proba(table), model.predict_proba(read_table(folder / "cases.csv").frame)
    )


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("spo2", "86", "86 has no %, but the column is in percent; write 86% or 0.86"),
        ("spo2", 86, "86 has no %"),
        ("weight", "150 lb", "is in 'lb', but the column is in 'kg'"),
        ("crp", "12%", "is in '%', but the column has no unit"),
        ("fee", "$5", "is in '\\$', but the column is in '€'"),
        ("visit", "01/31/2023", "is not a date such as 2023-"),
        ("visit", 20231305, "is not a date"),
        ("crp", DAY, "is a date, but the column holds numbers"),
        ("smoker", "Yse", "unknown level 'Yse'; did you mean 'Yes'"),
    ],
)
def test_a_value_that_means_something_else_is_refused_at_every_door(name, value, message, run):
    model = load("model")
    case, row = model.start(), written([[50] * 8], lambda ways: ways[0]).assign(**{name: [value]})
    with pytest.raises(TafaError, match=f"column '{name}': .*{message}"):
        case.observe(name, value)
    assert case.cost == 0
    assert f"column '{name}'" in run("ask", "model", "--known", f"{name}={value}", status=1).err
    row.to_csv("bad.csv", sep=";", index=False)
    if name == "smoker":  # a table cannot be asked again
        with pytest.warns(UserWarning, match="'smoker' never had 'Yse'"):
            model.predict(row, [name])
        assert "never had 'Yse'" in run("predict", "model", "bad.csv", "--known", name).err
        return
    with pytest.raises(TafaError, match=f"X: row 0: column '{name}': .*{message}"):
        model.predict(row, [name])
    assert (
        f"bad.csv: line 2: column '{name}'"
        in run("predict", "model", "bad.csv", "--known", name, status=1).err
    )


def test_a_value_far_outside_the_training_range_gets_a_warning(run):
    model, row = load("model"), written([[50] * 8], lambda ways: ways[0]).assign(weight=71000)
    for use in (lambda: model.start({"weight": 71000}), lambda: model.predict(row, ["weight"])):
        with pytest.warns(
            UserWarning, match="71000 kg is far outside the training values, 40,5 kg to 140 kg"
        ):
            use()
    with warnings.catch_warnings(action="error"):
        model.start({"weight": 150, "visit": 20230105})
    said = run("ask", "model", "--known", "weight=0.5", typed="\n" * 8)
    assert "warning: 'weight': 0,5 kg is far outside" in said.err
    assert "; 80% to 99%): " in said.out and "; No, Yes): " in said.out


def test_a_protocol_asks_in_the_tables_own_units():
    days = pd.DataFrame(
        {
            "day": pd.date_range("2023-01-01", periods=200),
            "share": [f"{n % 50}%" for n in range(200)],
        }
    )
    late, high = (
        quick().fit(days, y).protocol().summary_ for y in (days.index > 99, days.index % 50 > 24)
    )
    assert "Is day ≤ 2023-04-" in late
    assert "%?" in high


@pytest.mark.parametrize(
    ("levels", "given"),
    [
        ([0, 1], [False, True]),
        ([False, True], [0, 1]),
        ([0.1, 0.2], np.float32([0.1, 0.2])),
        (["NA", "EU"], ["NA", "eu"]),
        (["250.0", "250.00"], ["250.0", "250.00"]),
        (["01", "1"], ["01", "1"]),
    ],
    ids=str,
)
def test_a_level_is_known_in_any_of_its_forms_and_codes_stay_apart(levels, given):
    y = np.arange(40) % 2
    model = quick().fit(pd.DataFrame({"k": pd.Categorical(levels * 20)}), y)
    assert model.predict(pd.DataFrame({"k": given})).tolist() == [0, 1]
    assert [model.start({"k": each}).prediction for each in given] == [0, 1]


def test_a_column_of_levels_that_are_all_new_gets_a_warning_even_beside_rare_ones():
    towns = pd.DataFrame({"town": [f"t{n % 40 if n < 200 else n}" for n in range(240)]})
    model = quick().fit(towns, np.arange(240) % 2)
    with pytest.warns(UserWarning, match="none of the levels that were common"):
        model.predict(towns.replace("t", "town ", regex=True))


@pytest.mark.parametrize("labels", [["age", 2020, 2021], [5, 7, 9], [0, 1, 2]], ids=str)
def test_names_need_not_be_text(labels):
    x = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 3)), columns=labels)
    model = quick().fit(x, x[labels[2]] > 0)
    np.testing.assert_array_equal(model.predict_proba(x.iloc[:, [2, 0, 1]]), model.predict_proba(x))
    for row in (x.iloc[0], x.iloc[0].to_dict()):
        np.testing.assert_allclose(
            model.predict_on_demand(row.get).probabilities, model.predict_proba(x[:1])[0]
        )


@pytest.mark.parametrize("kind", [pl.from_pandas, pa.Table.from_pandas], ids=["polars", "arrow"])
def test_other_frames_keep_their_names_and_types(kind):
    rng = np.random.default_rng(0)
    codes, days = rng.integers(100, 130, 200), rng.integers(900, size=200)
    x = pd.DataFrame(
        {
            "k": pd.Categorical(codes.astype(str)),
            "day": pd.Timestamp(DAY) + pd.to_timedelta(days, "D"),
        }
    )
    y = (codes % 2 == 0) & (days > 200)
    model, expected = quick().fit(kind(x), y), quick().fit(x, y).predict_proba(x)
    np.testing.assert_array_equal(model.predict_proba(kind(x[["day", "k"]])), expected)
    row = pl.from_pandas(x).row(0, named=True)
    np.testing.assert_allclose(model.predict_on_demand(row.get).probabilities, expected[0])


def test_an_array_after_a_frame_gets_scikit_learns_warning():
    x = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 2)), columns=["a", "b"])
    with pytest.warns(UserWarning, match="X does not have valid feature names"):
        quick().fit(x, x.sum(axis=1) > 0).predict(x.to_numpy())


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (
            ["01/02/2024", "03/04/2024"] * 20,
            "day and month are unclear; convert the column with pandas",
        ),
        (["1,250", "2,500"] * 20, "could be a decimal one or part thousands; convert"),
        (
            [*(f"{n}.5" for n in range(39)), "high"],
            "row 39: column 'v' has 'high' among its numbers; give",
        ),
    ],
)
def test_text_that_a_file_could_not_have_is_refused_in_a_frame_too(values, message):
    with pytest.raises(TafaError, match=message):
        quick().fit(pd.DataFrame({"v": values}), np.arange(40) % 2)


@cache
def priced(method="static", predictor="gaussian"):
    x, y, _ = clinic.table(100)
    given = {"prices": clinic.PRICES, "panels": clinic.PANELS, "lam": 0.01, "random_state": 0}
    return AcquisitionClassifier(method, predictor=predictor, **given).fit(x, y)


def test_only_the_columns_that_are_bought_are_needed(run):
    model, x = priced(), clinic.table(20, 1)[0]
    expected = model.acquire(x)
    assert "noise" not in set(expected["features"].explode())
    for rows in (x.drop(columns="noise").assign(id=range(20)), x.assign(noise="broken")):
        pd.testing.assert_frame_equal(model.acquire(rows), expected)
    with pytest.raises(TafaError, match=r"X: nothing is given for 'age'$"):
        model.predict(x.drop(columns="age").assign(id=0))
    model.save("priced")
    x.drop(columns="noise").assign(id=0, age=["old", *x["age"][1:]]).to_csv("few.csv", index=False)
    said = run("predict", "priced", "few.csv", "--skip-bad-rows")
    assert "ignored the column 'id'" in said.err and "skipped line 2" in said.err
    assert (
        pd.read_csv(io.StringIO(said.out))["prediction"].tolist()
        == expected["prediction"][1:].tolist()
    )


@pytest.mark.parametrize(
    "given",
    [
        {},
        {"method": Static(max_size=2)},
        {"predictor": RandomForestClassifier(3, max_depth=2)},
        {"predictor": make_pipeline(StandardScaler(), LogisticRegression(C=0.1))},
    ],
    ids=["names", "method", "forest", "pipeline"],
)
def test_the_clone_of_a_loaded_model_fits_as_the_first_did(given, tmp_path):
    priced(**given).save(tmp_path / "model")
    loaded, (x, y, _) = load(tmp_path / "model"), clinic.table(100)
    assert list(loaded.panels) == ["blood"]
    np.testing.assert_array_equal(
        clone(loaded).fit(x, y).predict_proba(x), priced(**given).predict_proba(x)
    )


def test_a_clone_says_so_if_a_file_could_not_hold_its_predictor(tmp_path):
    priced(predictor=make_pipeline(FunctionTransformer(np.tanh), LogisticRegression())).save(
        tmp_path / "model"
    )
    with pytest.raises(TafaError, match="the Pipeline of the first fit, which a file cannot hold"):
        clone(load(tmp_path / "model")).fit(*clinic.table(100)[:2])


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_an_array_goes_by_position_whatever_the_labels_of_the_fit():
    x = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 3)), columns=[2, 0, 1])
    model = quick().fit(x, x[2] > 0)
    np.testing.assert_array_equal(model.predict_proba(x.to_numpy()), model.predict_proba(x))


def test_one_stray_cell_does_not_change_how_the_others_are_read():
    model = quick().fit(
        pd.DataFrame({"v": [f"{n},500.5" for n in range(1, 41)]}), np.arange(40) > 3
    )
    assert model.predict(pd.DataFrame({"v": ["30,500"]})).tolist() == [True]
    with pytest.raises(TafaError, match="'30,500' can be read in two ways"):
        model.predict(pd.DataFrame({"v": ["30,500", "7,5"]}))
    assert not model.predict(pd.DataFrame({"v": ["30,500", "7,5", "8,5", "9,25"]})).any()


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (["3.1", "3.9", "3.10"] * 20, "category"),
        (["0", "1", "2"] * 19 + ["4+"] * 3, "category"),
        ([f"{n:02}" for n in range(60)], "number"),
        (["1", "2", "?"] * 20, "number"),
        (["5%", "10%"] * 30, "number"),
    ],
)
def test_few_texts_in_a_frame_stay_a_category_unless_they_say_otherwise(values, kind):
    assert read_frame(pd.DataFrame({"v": values})).spellings["v"].kind == kind


@pytest.mark.parametrize(
    "column",
    [
        pd.to_timedelta(np.arange(40) * 3, "h"),
        pd.date_range("2023-01-01", periods=40, tz="Asia/Tokyo"),
        [dt.time(n // 2, tzinfo=dt.timezone(dt.timedelta(hours=5))) for n in range(40)],
        np.arange(40) // 20,
    ],
    ids=["duration", "date", "time", "flag"],
)
def test_an_object_and_the_text_that_pandas_writes_of_it_are_one_value(column):
    x = pd.DataFrame({"v": column})
    model = quick().fit(x, np.arange(40) > 19)
    texts = (x.astype(bool) if x["v"].dtype == int else x).astype(str)
    np.testing.assert_allclose(model.predict_proba(texts), model.predict_proba(x), atol=1e-6)


def test_a_model_of_the_first_release_reads_dates_and_units_as_it_did():
    reading = NumberReading("v", (), Spelling("any"), 0, 20_000)
    found = [reading.value(text, {}) for text in ("25/10/2023", "19600", "50%", "$3", "18:30")]
    assert found == [19_655, 19_600, 0.5, 3, 18.5]
