import io
import json
from contextlib import redirect_stdout

import pandas as pd
import pytest

import tafa
from tafa.cli import main
from tests import clinic

X, Y, RISK = clinic.table()
QUICK = ["--method", "static", "--predictor", "gaussian"]
FIT = ["fit", "cases.csv", "--target", "state", "--drop", "id", "--prices", "prices.csv"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cli")
    X.assign(state=Y, id=range(len(X))).to_csv(folder / "cases.csv", index=False)
    (folder / "prices.csv").write_text(clinic.PRICE_FILE)
    with pytest.MonkeyPatch.context() as patch, redirect_stdout(io.StringIO()) as said:
        patch.chdir(folder)
        assert main([*FIT, "--predictor", "gaussian", "--report", "r.html", "-o", "m.tafa"]) == 0
    (folder / "said.txt").write_text(said.getvalue(), encoding="utf-8")
    return folder


def test_inspect_gives_the_fixed_json(run):
    found = json.loads(run("inspect", "cases.csv", "--json").out)
    assert found["rows"] == 300
    assert found["columns"][1:3] == [
        {"name": "ward", "kind": "category", "missing": 0},
        {"name": "chol", "kind": "number", "missing": X["chol"].isna().sum()},
    ]


def test_fit_ends_with_the_comparison_on_held_out_rows(folder):
    lines = (folder / "said.txt").read_text(encoding="utf-8").splitlines()
    assert lines[0].startswith("Chose ")
    assert lines[2].endswith(" held-out rows:")
    rows = {line[:17].strip(): line[17:].split() for line in lines[4:8]}
    assert list(rows) == ["this policy", "best fixed set", "buying everything", "buying nothing"]
    assert float(rows["this policy"][-1]) < float(rows["buying everything"][-1]) == 44
    assert float(rows["this policy"][0]) > 0.8
    assert all(cells.count("±") == 3 for cells in rows.values())
    assert (folder / "r.html").read_text(encoding="utf-8").count("<polyline") == 2


def test_predict_matches_the_library_whatever_the_layout(run, folder):
    expected = tafa.load("m.tafa").acquire(X)
    X.iloc[:, ::-1].to_csv("reversed.tsv", sep="\t", index=False)
    X.assign(id=0).to_csv("bare.csv", index=False, header=False)
    for name in ("cases.csv", "reversed.tsv", "bare.csv"):
        found = pd.read_csv(io.StringIO(run("predict", "m.tafa", name).out))
        assert found["prediction"].tolist() == expected["prediction"].tolist()
        assert found["cost"].tolist() == expected["cost"].tolist()
        assert found["features"].str.split("; ").tolist() == expected["features"].tolist()
    X[:1].assign(ward="south").to_csv("one.csv", index=False)
    assert "'ward' never had 'south'" in run("predict", "m.tafa", "one.csv", "-o", "out.csv").err
    assert len(pd.read_csv("out.csv")) == 1


def test_ask_takes_a_second_try_and_ends_as_the_library_does(run):
    row = X.iloc[3]
    case = tafa.load("m.tafa").predict_on_demand(row.get, {"age": row["age"]})
    typed = "".join(f"what\n{row[name]}\n" for name in case.features)
    said = run("ask", "m.tafa", "--known", f"age={row['age']}", typed=typed)
    assert f"Prediction: {case.prediction}\n" in said.out
    assert said.out.endswith(f"Cost: {case.cost:.2f}\n")
    assert said.err.count("try again") == len(case.features)
    assert "the input ended before" in run("ask", "m.tafa", status=1).err


def test_explain_gives_a_tree_in_the_tables_own_words(run):
    frame = X.assign(fbs=[1, -1, 1] * 100, noise=[2.5, 2.5, -4, 2.5] * 75)
    state = frame["fbs"].where(frame["ward"] == "north", frame["noise"]) > 0
    frame.assign(state=state)[["ward", "fbs", "noise", "state"]].to_csv("tree.csv", index=False)
    run("fit", "tree.csv", "--target", "state", "--method", "tafa-interp", "--lam", 0.05, "-o", "t")
    said = run("explain", "t").out
    assert "The commonest paths:" in said
    assert 'ward is "north"' in said


def test_how_the_table_was_read_stays_with_the_model(run, folder):
    rows = [
        f"{n + 1}.{n:03};{'-9' if n % 9 == 0 else n % 5};;0{n % 9 + 1}/02/2024;{n > 29}"
        for n in range(60)
    ]
    (folder / "de.csv").write_text("\n".join(["a;b;empty;day;y", *rows]))
    flags = "--decimal", ",", "--missing=-9", "--drop", "day", "--test-share", 0, "--lam", 0
    said = run("fit", "de.csv", "--target", "y", *QUICK, *flags, "-o", "de.tafa").out
    assert " validation rows, which also made the choice" in said
    (folder / "one.csv").write_text("a;b;empty\n50.100;-9;\n")
    found = pd.read_csv(io.StringIO(run("predict", "de.tafa", "one.csv").out))
    case = tafa.load("de.tafa").start({"a": 50100, "b": -9, "empty": None})
    assert found["p_True"].item() == pytest.approx(case.probabilities[1], abs=0.02)
    assert case.prediction == "True"
    assert "Prediction: True" in run("ask", "de.tafa", "--known", "a=50.100", typed="\n\n").out


def test_users_text_stays_text_in_the_page_and_the_spreadsheet(run, folder):
    labels = pd.Series(Y).replace({"ill": "=1+1", "well": "<b>well"})
    names = {"age": "@<script>", "scan": "$scan"}
    X.rename(columns=names).assign(**{"<i>": labels}).to_csv("odd.csv", index=False)
    run("fit", "odd.csv", "--target", "<i>", *QUICK, "--report", "odd.html", "-o", "odd.tafa")
    page = (folder / "odd.html").read_text(encoding="utf-8")
    assert "@&lt;script&gt;" in page
    assert "<script" not in page
    assert "<i>" not in page
    found = pd.read_csv(io.StringIO(run("predict", "odd.tafa", "odd.csv").out))
    assert set(found["prediction"]) == {"'=1+1", "<b>well"}
    assert not found["features"].str.startswith("@").any()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["inspect", "none.csv"], "none.csv"),
        (["explain", "none.tafa"], "none.tafa: No such file"),
        (["explain", "cases.csv"], "cases.csv is damaged or is not a tafa file"),
        (["fit", "cases.csv", "--target", "stat", "-o", "x"], "did you mean 'state'"),
        ([*FIT[:4], *FIT[6:], "-o", "x"], "prices.csv: nothing is given for 'id'"),
        ([*FIT, "--lam", "-1", "-o", "x"], "lam is -1.0"),
        ([*FIT, "--task", "regression", "-o", "x"], "'state' holds text"),
        ([*FIT, "-o", "cases.csv"], "would be overwritten"),
        ([*FIT, "-o", "cases.csv/x"], "is not a folder"),
        (["predict", "m.tafa", "prices.csv"], "prices.csv: nothing is given for 'age'"),
        (["predict", "m.tafa", "cases.csv", "--known", "agee"], "did you mean 'age'"),
        (["ask", "m.tafa", "--known", "ward=nort"], "did you mean 'north'"),
    ],
)
def test_an_error_is_one_line_that_names_its_cause(run, arguments, message):
    (line,) = run(*arguments, status=1).err.splitlines()
    assert line.startswith("error: ")
    assert message in line


@pytest.mark.parametrize(
    ("file", "target", "flags", "least"),
    [
        ("physionet/physionet.csv", "Outcome", [], 0.85),
        ("regression/housing.csv", "median_house_value", [], 0.55),
        ("regression/winequality-red.csv", "quality", ["--task", "regression"], 0.2),
        ("messy/AirQualityUCI.csv", "C6H6(GT)", ["--missing=-200"], 0.9),
        ("messy/Algerian_forest_fires_dataset_UPDATE.csv", "Classes", ["--skip-bad-rows"], 0.85),
        ("messy/Daily_Demand_Forecasting_Orders.csv", "Target (Total orders)", [], 0.7),
        ("messy/diagnosis.data", "column8", [], 0.95),
        ("messy/ENB2012_data.xlsx", "Y1", [], 0.9),
        ("messy/Fish.csv", "Species", [], 0.6),
        ("messy/autompg.arff", "class", [], 0.7),
    ],
)
def test_each_real_table_fits_and_predicts(run, mirror, file, target, flags, least):
    path = mirror / file
    said = run("fit", path, "--target", target, *flags, *QUICK, "--lam", 0.001, "-o", "real").out
    figures = said.splitlines()[4].replace(",", "").split()
    assert float(figures[5 if "R²" in said else 2]) > least
    again = [flag for flag in flags if flag == "--skip-bad-rows"]
    rows = json.loads(run("inspect", path, "--json", *again).out)["rows"]
    # A malformed row is answered all the same, if the model does not buy its bad value.
    assert len(run("predict", "real", path, *again).out.splitlines()) - 1 in (
        rows,
        rows + len(again),
    )


@pytest.fixture(scope="module")
def clinical(folder):
    """A model with every clinical flag, and what its fit printed."""
    table = X.assign(state=Y, patient=[f"p{n // 2}" for n in range(300)], w=[1, 2.5, 0] * 100)
    table.to_csv(folder / "visits.csv", index=False)
    (folder / "errors.csv").write_text("class,cost\nill,900\nwell,200\nrare,10\n")
    flags = "--error-costs errors.csv --scoring balanced_accuracy --weights w --groups patient"
    command = f"fit visits.csv --target state --prices prices.csv {flags} --max-rounds 2"
    with pytest.MonkeyPatch.context() as patch, redirect_stdout(io.StringIO()) as said:
        patch.chdir(folder)
        assert main([*command.split(), *QUICK[2:], "--report", "c.html", "-o", "c.tafa"]) == 0
    return said.getvalue()


def test_the_clinical_flags_reach_the_model_and_its_report(clinical, run, folder):
    assert "balanced_accuracy" in clinical and "tests + errors" in clinical
    model = tafa.load("c.tafa")
    assert list(model.feature_names_in_) == list(X)
    found = pd.read_csv(io.StringIO(run("predict", "c.tafa", "visits.csv").out))
    assert found["rounds"].tolist() == model.acquire(X)["rounds"].tolist()
    assert found["rounds"].max() == 2
    page = (folder / "c.html").read_text(encoding="utf-8")
    assert "What each further round is worth" in page and "% of cases" in page


def test_the_curve_its_moves_and_the_protocol_are_on_the_command_line(clinical, run, folder):
    model = tafa.load("c.tafa")
    assert len(run("curve", "c.tafa", "--chart", "c.png").out.splitlines()) == len(model.curve_) + 3
    assert (folder / "c.png").read_bytes().startswith(b"\x89PNG")
    assert model.at(budget=5).summary_ in run("at", "c.tafa", "--budget", 5, "-o", "5.tafa").out
    (folder / "new.csv").write_text("feature,price\nscan,1\n")
    assert "only estimates" in run("at", "c.tafa", "--prices", "new.csv", "-o", "n.tafa").out
    assert tafa.load("n.tafa").prices == clinic.PRICES | {"scan": 1}
    said = run("protocol", "c.tafa", "-o", "p.tafa", "--chart", "p.svg").out
    assert tafa.load("p.tafa").summary_ in said
    assert tafa.load("p.tafa").summary_ in run("explain", "c.tafa").out
    assert "must end in .svg" in run("curve", "c.tafa", "--chart", "c.txt", status=1).err


def test_ask_goes_by_round_and_keeps_the_case_for_later(clinical, run):
    model, row = tafa.load("c.tafa"), X.iloc[3]
    first, expected = model.start().next_round(), model.predict_on_demand(row.get)
    said = run("ask", "c.tafa", "--case", "bed.json", typed="1\n").out
    assert f"Order together: {', '.join(first)}" in said and "The same command resumes it" in said
    typed = "".join(f"{row[name]}\n" for name in expected.features[1:])
    said = run(
        "ask",
        "c.tafa",
        "--case",
        "bed.json",
        "--correct",
        f"{first[0]}={row[first[0]]}",
        typed=typed,
    ).out
    assert expected.reason in said and said.endswith(f"Cost: {expected.cost:.2f}\n")
    assert (
        "bed.json: the case was started with another"
        in run("ask", "m.tafa", "--case", "bed.json", status=1).err
    )
