"""Files of format 1: a results folder of the golden study, and saved models.

Release 1b07651 stored them, except for LATER_MODELS, which hold the kinds that it did not have.
"""

import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tafa
from tafa.core import storage
from tafa.evaluation.rollout import rollout
from tafa.study import publish
from tafa.study.report.claims import TOO_SMALL
from tests import clinic

FOLDER = Path(__file__).parent / "format1"
MODELS = ["tafa-plus", "planner", "tafa-interp", "sklearn"]
LATER_MODELS = ["wide-default", "cegb", "curved-planner", "clinical", "repriced", "forest"]
KINDS = {
    *("aaco-listing", "aaco-sampling", "agent", "boosted-trees", "cube-bayes", "dime-policy"),
    *("exact-greedy-policy", "features", "fixed-set", "foreign-predictor", "gaussian"),
    *("jafa-policy", "jafa-predictor", "masked-mlp", "model", "network", "planner-policy"),
    *("plus-policy", "prices", "problem", "rows", "set-encoder", "soft-tree", "student-policy"),
    *("target", "task", "template-policy", "tree-leaf", "tree-policy", "tree-split", "usage"),
    "worth-network",
    *("binned-mlp", "blend", "cascade-policy", "free-first", "lazy-trees", "prepared-planner"),
    *("screen", "screened-policy", "screened-predictor"),
    *("cells", "curve", "curve-point", "decision-task", "estimate", "flowchart", "flowchart-step"),
    *("flowchart-question", "forest", "gain-network", "lookup-policy", "old-prices"),
    *("rescored-predictor", "workup-policy", "spelling"),
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format1")
    with zipfile.ZipFile(FOLDER / "results.zip") as archive:
        archive.extractall(folder)
    tafa.load(FOLDER / "planner.tafa")  # imports every built-in method and predictor
    return folder


def kinds_in(path):
    found = set()
    with np.load(path) as arrays:
        json.loads(
            arrays["manifest"].tobytes(),
            object_hook=lambda x: found.add("fields" in x and x["kind"]),
        )
    return found - {False}


def test_every_kind_has_a_fixture_that_opens(results):
    files = [*results.rglob("*.npz"), *FOLDER.glob("*.tafa"), *FOLDER.glob("*.npz")]
    assert all(storage.load(path) is not None for path in files)
    assert set().union(*map(kinds_in, files)) == KINDS


def test_each_stored_agent_repeats_its_stored_log(results):
    paths = list(results.rglob("agent.npz"))
    assert len(paths) > 30
    for path in paths:
        problem, test = (storage.load(path.parents[3] / f"{x}.npz") for x in ("problem", "test"))
        log = rollout(storage.load(path), problem, test["rows"])
        stored = pd.read_parquet(path.with_name("rollouts.parquet"))
        same = np.array(list(map(np.array_equal, log.purchases, stored["features"])))
        assert same.mean() >= 0.95, path  # another processor may break a near tie the other way
        np.testing.assert_allclose(log.loss[same], stored["loss"][same], atol=1e-3)


def test_the_results_folder_can_be_published_and_drawn(results, tmp_path):
    publish.add(results, tmp_path)
    publish.draw(tmp_path)
    assert {path.stem for path in tmp_path.glob("figures/*.png")} >= {f"fig{n}" for n in "12345678"}
    assert "ward" in (tmp_path / "report.html").read_text("utf-8")
    old, new = (pd.read_parquet(folder / "claims.parquet") for folder in (results, tmp_path))
    # The other claims were judged by reward in that release, and are now judged by accuracy.
    for then, now in {**{x: x for x in ("1c", "2", "3", "4", "6", "7")}, "5a": "5c"}.items():
        stored = sorted(old.loc[old["claim"] == then, "verdict"])
        assert stored == sorted(new.loc[new["claim"] == now, "verdict"].replace(TOO_SMALL, "fails"))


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
