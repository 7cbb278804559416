"""Exports and records as they really come: each is read rightly, or refused, or gets a note."""

import csv
import json
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tafa import AcquisitionClassifier, AcquisitionRegressor, TafaError, load
from tafa.core.files import atomic
from tafa.data.user import ReadOptions, limits, read_table
from tafa.data.user.error_costs import cost_table
from tafa.data.user.frames import read_frame
from tafa.data.user.labelled import read_labelled
from tafa.data.user.suspects import suspects

ROWS = 60
QUICK = {"method": "static", "predictor": "gaussian", "lam": 0, "random_state": 0}
FIT = "fit", "file", "--method", "static", "--predictor", "gaussian", "--lam", "0", "-o", "model"


@pytest.fixture
def folder(tmp_path):
    return tmp_path


@pytest.fixture(autouse=True)
def rng(folder, monkeypatch):
    monkeypatch.chdir(folder)
    return np.random.default_rng(0)


def read(header, columns, separator=",", names=None, **options):
    with Path("file").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([*header, *zip(*columns, strict=True)])
    return read_table("file", ReadOptions(**options), names=names)


def codes(notes):
    return [note.code for note in notes]


@pytest.mark.parametrize("items", [2, 12])
@pytest.mark.parametrize("answers", [["Agree", "Disagree"], [1, 2, 3]], ids=["words", "numbers"])
@pytest.mark.parametrize("has_id", [True, False])
def test_a_second_header_row_names_the_items_of_a_grid(rng, items, answers, has_id):
    grid = [f"Item {letter}" for letter in "abcdefghijkl"[:items]]
    upper = ["ID", "Your age", "The clinic", *[""] * (items - 1), "Signs", "", "Come back?"]
    lower = ["", "Response", *grid, "Cough", "Fever", "Response"]
    choices = [["18-29", "60+"], *[answers] * items, ["Cough", ""], ["Fever", ""], ["No", "Yes"]]
    columns = [range(5000, 5000 + ROWS), *(rng.choice(each, ROWS) for each in choices)]
    kept = slice(not has_id, None)
    table = read([upper[kept], lower[kept]], columns[kept])
    names = ["ID", "Your age", *grid, "Cough", "Fever", "Come back?"][kept]
    assert list(table.frame) == names
    assert table.frame["Come back?"].tolist() == columns[-1].tolist()
    assert table.notes == ["skipped line 2 (part of the header)"]
    one = read([upper[kept], lower[kept]], [each[:1] for each in columns[kept]], names=names)
    assert (list(one.frame), one.lines) == (names, [3])


def test_a_third_header_row_is_skipped_but_a_faulty_case_is_not(rng):
    names = ["StartDate", "Q1", "Q2"]
    header = [names, ["Start Date", "How old?", "Ill?"], [json.dumps({"Id": x}) for x in names]]
    ages = rng.integers(20, 80, ROWS).tolist()
    columns = [["2024-03-01 08:00:07"] * ROWS, ages, ["no", "yes"] * (ROWS // 2)]
    table = read(header, columns)
    assert (list(table.frame), table.frame["Q1"].tolist()) == (names, ages)
    assert table.notes[0] == "skipped lines 2, 3 (part of the header)"
    with pytest.raises(TafaError, match="line 4: column 'StartDate' has 'lost'"):
        read([*header, ["lost", "old", "yes"]], columns)


def test_a_first_case_with_rare_levels_stays_a_case(rng):
    columns = [[rare, *rng.choice(["a", "b"], ROWS)] for rare in ("x", "y", "a")]
    assert len(read([["town", "job", "class"]], columns).frame) == ROWS + 1


@pytest.mark.parametrize("separator", ["\t", " ", ","])
@pytest.mark.parametrize("label", ["{}", "case{}"])
def test_row_names_without_a_header_cell_shift_nothing(rng, separator, label):
    ages, ill = rng.integers(20, 80, ROWS).tolist(), rng.choice(["no", "yes"], ROWS).tolist()
    table = read([["age", "ill"]], [map(label.format, range(1, ROWS + 1)), ages, ill], separator)
    assert table.frame.to_dict("list") == {"age": ages, "ill": ill}
    assert codes(table.notes) == ["row_names"]


@pytest.mark.parametrize("first", [[1, 2] * 30, np.arange(60) + 0.5], ids=["repeats", "measure"])
def test_a_header_that_merely_lacks_a_name_is_refused(first):
    with pytest.raises(TafaError, match="line 2: has 3 cells where the table has 2"):
        read([["a", "b"]], [first] * 3)


def ticked(rng, options, most=2):
    picks = (rng.choice(options, rng.integers(1, most + 1), replace=False) for _ in range(ROWS))
    return [",".join(map(str, each + 1)) for each in picks]


@pytest.mark.parametrize("options", [3, 7, 15])
def test_ticked_options_are_no_decimals_and_settle_no_other_column(rng, options):
    incomes, signs = rng.integers(12_000, 90_000, ROWS).tolist(), ticked(rng, options)
    file = [["signs", "income"]], [signs, [f"{each:,}" for each in incomes]]
    with pytest.raises(TafaError, match=r"column 'signs' has .* or a list of options"):
        read(*file)
    with pytest.raises(TafaError, match=r"column 'income' has .* with --decimal"):
        read(*file, categories=("signs",))
    with pytest.raises(TafaError, match=r"column 'income' has .* with --decimal"):
        read_table("file", spare=["signs"])
    table = read(*file, decimal=".")
    assert table.frame.to_dict("list") == {"signs": signs, "income": incomes}
    assert codes(table.notes) == ["lists"]
    with pytest.raises(TafaError, match="list of options; give the column the dtype category"):
        read_frame(pd.DataFrame({"signs": signs}))


def test_lists_and_decimal_commas_can_share_a_file(rng):
    tenths = rng.integers(10, 100, ROWS)
    columns = [[f"{x // 10},{x % 10}" for x in tenths], ticked(rng, 6, 3), ticked(rng, 6)]
    table = read([["crp", "three", "two"]], columns, ";")
    assert table.frame["crp"].tolist() == (tenths / 10).tolist()
    assert table.frame["three"].tolist() == columns[1]
    assert [(x.code, x.fields["column"]) for x in table.notes] == [
        ("lists", "three"),
        ("comma", "two"),
    ]


@pytest.mark.parametrize("code", [99, 999, 998, 7777, 999.9, 9999999, -9, -99, -200])
def test_a_code_for_empty_is_pointed_out_in_a_file_and_in_a_frame(rng, code):
    bmi, pulse = np.append(rng.integers(18, 40, ROWS), [code] * 2), np.arange(ROWS + 2) + 50
    assert read([["bmi", "pulse"]], [bmi, pulse]).notes == [
        f"if {code} means empty in 'bmi', pass --missing={code}"
    ]
    assert read_frame(pd.DataFrame({"bmi": bmi, "pulse": pulse})).notes == [
        f"if {code} means empty in 'bmi', replace it with NaN"
    ]


def test_a_marker_that_strikes_real_values_is_noted_and_can_be_kept_to_one_column(run):
    pulse, smoker = np.arange(ROWS) + 60, np.tile([1, 2, 99], ROWS // 3)
    file = [["pulse", "smoker", "y"]], [pulse, smoker, pulse > 90]
    (note,) = read(*file, missing=("99",)).notes
    assert (note.code, note.fields) == ("struck", {"number": 99, "columns": ["pulse"]})
    table = read(*file, missing=("Smoker=99",))
    assert (table.frame.isna().sum().tolist(), table.notes) == ([0, ROWS // 3, 0], [])
    run(*FIT, "--target", "y", "--missing", "smoker=99")
    known = json.loads(load("model").start({"pulse": 99, "smoker": 99}).to_json())["known"]
    assert known == {"pulse": 99, "smoker": None}
    with pytest.raises(TafaError, match="--missing: unknown column 'smokr'; did you mean 'smoker'"):
        read(*file, missing=("smokr=99",))


def test_a_wild_target_is_pointed_out_and_a_long_tail_is_not(rng):
    x, y = pd.DataFrame({"a": rng.normal(size=300)}), rng.lognormal(size=300)
    assert not list(suspects(x, y, True))
    for wild in (4000, -4000):
        (note,) = suspects(x, np.append(y[1:], wild), True)
        assert (note.code, note.fields["number"]) == ("wild_target", wild)
    with pytest.warns(UserWarning, match="if 999 means empty in 'y'"):
        AcquisitionRegressor(**QUICK).fit(x, np.where(x["a"] > 0.5, 999, y))


@pytest.mark.parametrize("zero", [2.0**-260, 5.39761e-79])
def test_the_tiny_zero_of_sas_is_zero(rng, zero):
    flags = rng.integers(2, size=ROWS)
    written = np.where(flags, 1, zero)
    read([["a", "y"]], [written, written])
    cases = read_labelled(Path("file"), ReadOptions(), "y", [], None)
    assert not cases.is_regression and codes(cases.notes) == ["tiny_zero"]
    assert cases.y.tolist() == cases.frame["a"].tolist() == flags.tolist()
    x = pd.DataFrame({"a": written})
    with pytest.warns(UserWarning, match="is read as 0|copy of the target"):
        assert AcquisitionClassifier(**QUICK).fit(x, written).predict(x).tolist() == flags.tolist()
    assert x["a"].min() == written.min() == zero


def test_a_column_filled_for_one_class_or_for_no_kept_row_is_named(rng, run):
    y = np.append(rng.choice(["died", "lived", "lived"], ROWS), [""] * 5)
    day = np.where(y == "died", rng.integers(30, size=len(y)).astype(str), "")
    sex, rare = np.where(y == "", "m", ""), np.where((y == "lived").cumsum() == 1, "1", "")
    read([["day", "sex", "rare", "y"]], [day, sex, rare, y])
    warned = [x for x in run(*FIT, "--target", "y").err.splitlines() if "column" in x or "sex" in x]
    assert warned[:2] == [
        "warning: nothing can be learnt from 'sex': empty in every row that has a target",
        "warning: column 'day' is filled only for 'died', so it looks like a copy of the target; "
        "if it is, drop it with --drop",
    ]
    frame = read_table("file").frame[:ROWS]
    found = list(suspects(frame.drop(columns="y"), frame["y"].to_numpy(), False))
    assert codes(found) == ["all_empty", "one_class"] and found[1].endswith("drop it")


PLAIN, TURNED = "no,0,100\nyes,1000,0\n", "no,0,1000\nyes,100,0\n"


@pytest.mark.parametrize(
    ("corner", "rows"),
    [
        *((x, PLAIN) for x in ("", "actual \\ predicted", "True", "satisfaction", "prediabetes")),
        *((x, TURNED) for x in ("predicted \\ actual", "Prediction", "y_pred/y_true")),
        *((x, TURNED) for x in ("Decision vs. truth", ",Actual,\n", "predicted ↓ / actual →")),
    ],
)
def test_a_table_of_error_costs_is_read_by_its_label(corner, rows):
    Path("costs").write_text(f"{corner},no,yes\n{rows}", encoding="utf-8")
    assert cost_table("costs", ["no", "yes"])[0].tolist() == [[0, 100], [1000, 0]]


def test_the_columns_of_error_costs_are_known_by_what_they_hold():
    Path("costs").write_text("yes,no,actual,remark\n100,0,no,checked\n0,1000,yes,\n")
    assert cost_table("costs", ["no", "yes"])[0].tolist() == [[0, 100], [1000, 0]]
    Path("costs").write_text("actual,no\nno,0\nyes,1000\n")
    with pytest.raises(TafaError, match="the row of 'no': nothing is given for 'yes'"):
        cost_table("costs", ["no", "yes"])


def test_a_frame_of_error_costs_is_read_by_the_names_of_its_axes():
    turned = pd.DataFrame({"no": [0, 100], "yes": [1000, 0]}, index=["no", "yes"])
    by_answer = pd.Series({"no": 1000, "yes": 100}).rename_axis("predicted")
    for given in (turned.rename_axis("predicted"), turned.rename_axis(columns="actual"), by_answer):
        assert cost_table(given, ["no", "yes"])[0].tolist() == [[0, 100], [1000, 0]]


@pytest.mark.parametrize(
    "corner", ["Vorhersage \\ Wahrheit", "predicted → actual ↓", "predicted actual", "decision"]
)
def test_a_label_that_leaves_the_direction_open_is_refused(corner):
    Path("costs").write_text(f"{corner},no,yes\n{PLAIN}", encoding="utf-8")
    with pytest.raises(TafaError, match="does not say whether the rows are true classes"):
        cost_table("costs", ["no", "yes"])


def test_notes_and_errors_are_data_and_a_users_text_is_never_taken_for_a_flag(run):
    (note,) = pickle.loads(pickle.dumps(read([["zip", "n"]], [["00501"], [1]]).notes))
    assert isinstance(note, str)
    assert (note.code, note.fields) == ("codes", {"column": "zip", "text": "00501"})
    with pytest.raises(TafaError, match=r"has '--decimal \{x\}' among its numbers; give") as raised:
        read_frame(pd.DataFrame({"v": [*map(str, range(30)), "--decimal {x}"]}))
    assert (raised.value.code, raised.value.fields["line"]) == ("stray", 30)
    Path("p--sep").write_text("feature,price\nn,1,2\nm,1\nk,1\n")
    said = run(*FIT, "--target", "zip", "--prices", "p--sep", status=1).err
    assert "error: p--sep: line 2: has 3 cells" in said and "check --prices-sep" in said


def test_a_files_limits_do_not_apply_to_a_frame(rng, monkeypatch):
    x = rng.normal(size=(ROWS, 3))
    model = AcquisitionClassifier(**QUICK).fit(x, x.sum(axis=1) > 0)
    monkeypatch.setattr(limits, "MAX_CELLS", 10)
    assert (model.predict(x) == (x.sum(axis=1) > 0)).mean() > 0.9


def test_threads_that_write_one_path_each_leave_a_whole_file(folder):
    meeting = threading.Barrier(3, timeout=10)

    def write(letter):
        with atomic(folder / "out") as scratch, scratch.open("w") as file:
            file.write(letter * 10)
            meeting.wait()

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(write, "abc"))
    assert [each.read_text() for each in folder.iterdir()] in ([x * 10] for x in "abc")
