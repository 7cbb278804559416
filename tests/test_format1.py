"""Files of every format: results of the golden study, saved models, and saved cases.

Release 1b07651 stored results.zip and MODELS. The rest were stored up to release aa5b48e, which
also gave the recorded answers and saved the cases. Version 0.2.0 stored those in format2/.
No later release may store any of them again.
"""

import importlib
import json
import pkgutil
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tafa
from tafa.cli import main
from tafa.core import storage
from tafa.evaluation.rollout import rollout
from tafa.study import publish
from tafa.study.report.verdicts import TOO_SMALL
from tests import clinic
from tests.format1 import answers

FOLDER = Path(__file__).parent / "format1"
MODELS = ["tafa-plus", "planner", "tafa-interp", "sklearn"]
LATER_MODELS = ["wide-default", "cegb", "curved-planner", "clinical", "repriced", "forest"]
SAVED = {path.stem: path for path in FOLDER.parent.glob("format*/*.tafa")}
ANSWERS = {x.stem: json.loads(x.read_bytes()) for x in FOLDER.parent.glob("format*/answers/*.json")}
# A move of a model whose prices have changed plans new policies, which the file does not hold.
PLANNED_ANEW = [("repriced", "moved"), ("default-at-prices", "moved")]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format1")
    with zipfile.ZipFile(FOLDER / "results.zip") as archive:
        archive.extractall(folder)
    return folder


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """The files in the folders of all formats, with those inside their archives."""
    for module in pkgutil.walk_packages(tafa.__path__, "tafa."):
        importlib.import_module(module.name)  # which registers its kinds
    unpacked, folders = tmp_path_factory.mktemp("stored"), list(FOLDER.parent.glob("format*/"))
    for path in (path for folder in folders for path in folder.rglob("*.zip")):
        shutil.unpack_archive(path, unpacked / path.parent.name / path.stem)
    files = (path for folder in (*folders, unpacked) for path in folder.rglob("*"))
    return sorted(path for path in files if path.suffix in (".npz", ".tafa"))


def kinds_in(path):
    found = set()
    with np.load(path) as arrays:
        json.loads(
            arrays["manifest"].tobytes(),
            object_hook=lambda x: found.add("fields" in x and x.get("kind", False)),
        )
    return found - {False}


def test_every_kind_has_a_fixture_that_opens(stored):
    for path in stored:
        assert (tafa.load if path.suffix == ".tafa" else storage.load)(path) is not None
    # Other tests register kinds of their own.
    ours = {kind for kind, cls in storage._CLASSES.items() if cls.__module__.startswith("tafa.")}
    assert "agent" in ours
    assert not ours.difference(*map(kinds_in, stored)), "add a file to the newest tests/format*/"


def test_each_stored_agent_repeats_its_stored_log(stored):
    paths = [path for path in stored if path.name == "agent.npz"]
    assert len(paths) > 30
    for path in paths:
        problem, test = (storage.load(path.parents[3] / f"{x}.npz") for x in ("problem", "test"))
        log = rollout(storage.load(path), problem, test["rows"])
        then = pd.read_parquet(path.with_name("rollouts.parquet"))
        same = np.array(list(map(np.array_equal, log.purchases, then["features"])))
        assert same.mean() >= 0.95, path  # another processor may break a near tie the other way
        np.testing.assert_allclose(log.loss[same], then["loss"][same], atol=1e-3)


def test_the_results_folder_can_be_published_and_drawn(results, tmp_path):
    publish.add(results, tmp_path)
    publish.draw(tmp_path)
    assert {path.stem for path in tmp_path.glob("figures/*.png")} >= {f"fig{n}" for n in "12345678"}
    assert "ward" in (tmp_path / "report.html").read_text("utf-8")
    old, new = (pd.read_parquet(folder / "claims.parquet") for folder in (results, tmp_path))
    # That release had no verdict "level", which now settles these two claims overall.
    old.loc[old["dataset"].isna() & old["claim"].isin(["1c", "7"]), "verdict"] = "fails"
    # The other claims were judged by reward in that release, and are now judged by accuracy.
    for then, now in {**{x: x for x in ("1c", "2", "3", "4", "6", "7")}, "5a": "5c"}.items():
        stored = sorted(old.loc[old["claim"] == then, "verdict"])
        coarse = new["verdict"].replace({TOO_SMALL: "fails", "level": "unclear"})
        assert stored == sorted(coarse[new["claim"] == now])


@pytest.mark.parametrize("name", MODELS)
def test_a_saved_model_decides_as_it_did(name):
    cases = pd.read_csv(FOLDER / "cases.csv")
    found = tafa.load(FOLDER / f"{name}.tafa").acquire(cases[list(clinic.PRICES)])
    expected = cases.filter(like=f"{name} ").set_axis(["prediction", "cost"], axis=1)
    pd.testing.assert_frame_equal(found[list(expected)], expected, check_dtype=False, rtol=1e-4)


@pytest.mark.parametrize("name", LATER_MODELS)
def test_a_model_with_later_kinds_answers_as_it_did(name):
    model, cases = tafa.load(FOLDER / f"{name}.tafa"), pd.read_csv(FOLDER / "cases.csv")
    cases = cases.reindex(columns=model.feature_names_in_, fill_value=0)
    expected = pd.read_csv(FOLDER / "later.csv")
    np.testing.assert_allclose(model.acquire(cases)["cost"], expected[f"{name} cost"])
    np.testing.assert_allclose(model.predict_proba(cases)[:, 0], expected[f"{name} ill"], atol=1e-4)


def test_a_stored_case_resumes():
    case = tafa.load(FOLDER / "clinical.tafa").resume((FOLDER / "case.json").read_text("utf-8"))
    assert (case.features, case.rounds) == (["age"], 1)
    np.testing.assert_allclose(case.probabilities, [0.1926, 0.034, 0.7734], atol=1e-3)


def assert_alike(found, expected, place):
    """Numbers may differ by rounding. A later release may add keys, such as a column."""
    if isinstance(expected, dict):
        for key in expected:
            assert_alike(found[key], expected[key], f"{place}, {key}")
    elif isinstance(expected, list):
        assert len(found) == len(expected), f"{place}: {found} is not {expected}"
        for index, pair in enumerate(zip(found, expected, strict=True)):
            assert_alike(*pair, f"{place}, {index}")
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-4, abs=1e-4), place
    else:
        assert pd.isna(found) if expected is None else found == expected, place


@pytest.mark.parametrize(
    ("name", "part"),
    [
        (name, part)
        for name in sorted(ANSWERS)
        for part in ANSWERS[name]
        if part != "questions" and (name, part) not in PLANNED_ANEW
    ],
)
def test_a_saved_model_gives_its_recorded_answers(name, part):
    model, recorded = tafa.load(SAVED[name]), ANSWERS[name]
    assert_alike(getattr(answers, part)(model, recorded["questions"]), recorded[part], part)


@pytest.mark.parametrize("name", [name for name, _ in PLANNED_ANEW])
def test_a_repriced_model_still_moves_to_each_goal(name):
    model, rows = tafa.load(FOLDER / f"{name}.tafa"), clinic.table(2000, seed=5)[0]
    by_lam, by_lower_lam, by_budget = ANSWERS[name]["questions"]["goals"]
    costs = [model.at(**x).acquire(rows)["cost"].mean() for x in (by_lam, by_lower_lam, by_budget)]
    assert costs[0] <= costs[1]
    assert 0.5 < costs[2] / by_budget["budget"] < 1.25


def test_every_saved_model_has_recorded_answers():
    assert set(ANSWERS) == set(SAVED)


def test_a_model_from_a_file_still_reads_its_dates_units_and_decimal_commas(tmp_path):
    model, output = FOLDER / "default-from-file.tafa", tmp_path / "answers.csv"
    assert main(["predict", str(model), str(FOLDER / "export.csv"), "-o", str(output)]) == 0
    found, expected = (
        pd.read_csv(x).to_dict("list") for x in (output, FOLDER / "export-answers.csv")
    )
    assert_alike(found, expected, "export.csv")
