"""The benchmark of the default: its generated records, its verdicts and its file."""

import json
import subprocess
import sys

import numpy as np
import pytest

from benchmarks.default import honesty, records, run, runtime, targets


def verdicts(found):
    return [target.met for target in found]


@pytest.mark.parametrize("cause", records.CAUSES)
def test_the_weights_of_grouped_records_restore_the_population(cause):
    rng = np.random.default_rng(0)
    population = records.Population(np.array([1, 0.5, 0.5, 0.5, 0]), 0.5, [0.0])
    x, y, weights, groups = records.sample(population, 30_000, cause, True, rng)
    fresh_x, fresh_y = population.draw(np.arange(100_000), rng)
    sampled, fresh = np.column_stack([x, y]), np.column_stack([fresh_x, fresh_y]).mean(axis=0)
    assert len(y) == 30_000 > 2 * len(set(groups))
    assert np.average(sampled, axis=0, weights=weights) == pytest.approx(fresh, abs=0.05)
    assert y.mean() > fresh_y.mean() + 0.1


@pytest.mark.parametrize("cause", records.CAUSES)
def test_dear_tests_are_blank_as_often_as_their_cause_says(cause):
    rng = np.random.default_rng(0)
    x, y = records.Population.random(True, rng).draw(np.arange(10_000), rng)
    blank = records.with_blanks(x, y, ["x1"], "x0", cause, rng).isna()
    is_high = y > y.mean() if cause == "the label" else x["x0"] > 0
    assert blank["x1"].groupby(is_high).mean().tolist() == pytest.approx([0.7, 0.1], abs=0.03)
    assert not blank.drop(columns="x1").any(axis=None)


def fit(condition, loss=0.5, cost=2.0, covered=0.9):
    stated = {"loss": 0.5, "loss_margin": 0.1, "cost": 2.0, "cost_margin": 0.0}
    real = {"loss": loss, "cost": cost, "covered": covered}
    return {"conditions": [condition], "stated": stated, "real": real}


def test_a_miss_on_either_side_counts_against_its_condition():
    fits = [fit("groups", 0.55), fit("groups", 0.7), fit("rounds", 0.3, cost=2.1)]
    table = honesty.by_condition(fits)
    assert table["loss_held"].to_dict() == pytest.approx({"all": 1 / 3, "groups": 0.5, "rounds": 0})
    assert table["loss_error"].tolist() == pytest.approx([0.5 / 3, 1.25, -2])
    assert table["cost_held"].tolist() == pytest.approx([2 / 3, 1, 0])


def test_prediction_intervals_must_cover_neither_too_little_nor_too_much_in_any_condition():
    fits = [fit("groups", covered=0.85), fit("rounds", covered=0.95)]
    assert verdicts(targets.of_honesty(fits)) == [True, True, True, False, False]


@pytest.mark.parametrize(
    ("lead", "error", "is_met"),
    [(-0.004, 0.001, True), (-0.02, 0.011, True), (-0.02, 0.009, False)],
)
def test_being_behind_takes_both_two_standard_errors_and_a_real_gap(lead, error, is_met):
    table = {"rows": 500, "leads": [0.1, lead], "errors": [0.01, error], "live_seconds": 0.0005}
    found = targets.of_tables({"one": table | {"seconds": [7, 1]}})
    assert verdicts(found) == [is_met, False, False, True]


@pytest.mark.parametrize(("promised", "is_met"), [(-0.4, True), (-0.29, True), (-0.27, False)])
def test_a_promise_may_be_beyond_its_margin_only_on_the_safe_side(promised, is_met):
    found = {"the label": {"promised": promised, "margin": 0.02, "real": -0.3}}
    assert verdicts(targets.of_blanks({"grid": found})) == [True, is_met]


def test_a_part_keeps_the_others_in_the_file_unless_their_format_differs(tmp_path):
    path = tmp_path / "default.json"
    path.write_text('{"format_version": 1, "tables": {}}')
    for part, found in [("wide", [9, 9]), ("open", {}), ("wide", [2, 1])]:
        run.SUITE.save(path, part, found)
    expected = {"format_version": run.SUITE.format_version, "wide": [2, 1], "open": {}}
    assert json.loads(path.read_text()) == expected


def test_a_part_that_lacks_its_data_is_not_counted_as_met(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("TAFA_DATA_MIRROR", str(tmp_path))
    assert not run.SUITE.run(tmp_path, ["tables"], jobs=1)
    assert "not measured, for lack of" in capsys.readouterr().out
    assert not (tmp_path / "default.json").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="it has no module `resource`")
def test_a_fresh_python_is_charged_its_own_memory_and_its_failure_is_not_a_figure():
    assert runtime.in_fresh_python("pass")[1] < 40
    assert 100 < runtime.in_fresh_python("data = b'x' * 100_000_000")[1] < 140
    with pytest.raises(subprocess.CalledProcessError):
        runtime.in_fresh_python("raise SystemExit(1)")
