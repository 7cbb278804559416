"""Tiny seeded runs of every method, against a record of what they gave."""

import numpy as np
import pandas as pd
import pytest

from tafa.core import TafaError
from tafa.methods import registry
from tests.golden import datasets, plugins, record
from tests.golden.unchanged import declarations

RECORD = record.recorded()
SEFA, SPAM = "tafa.methods.sefa", "tafa.data.datasets.spam"


def test_no_result_has_moved():
    if moved := record.moved(RECORD, record.run_all()):
        pytest.fail(record.describe(moved), pytrace=False)


@pytest.mark.parametrize(
    ("method", "change"), [("sefa", {"beta": 0.00051}), ("ol", {"rate": 0.0501}), ("sefa", {})]
)
def test_a_method_moves_with_a_small_change_and_not_without(tmp_path, method, change):
    only = {"datasets": ["ward"], "methods": [method], "method_settings": {method: change}}
    changed = RECORD | record.run_study(tmp_path, **only)
    (policy,) = set(changed["cases"]["policy"])
    assert (policy in record.moved(RECORD, changed)) == bool(change)


def test_a_dataset_moves_with_one_cell_or_with_the_order_of_its_rows():
    def outline(x):
        return pd.DataFrame({"result": ["x"], "part": "values", "sum": datasets.weighted_sum(x)})

    x = np.random.default_rng(0).normal(size=(5000, 40)).astype(np.float32)
    assert not datasets.moved(outline(x), outline(x * np.float32(3) / np.float32(3)))
    for other in (x[::-1], np.where(x == x[7, 7], x + 0.02, x), np.where(x == x[7, 7], np.nan, x)):
        assert datasets.moved(outline(x), outline(other))


def test_every_edit_of_a_plugin_is_declared_or_recorded():
    edited = plugins.edited(RECORD["plugins"], plugins.table())
    assert not edited, "run `make unchanged` if no result should change, or else `make golden`"


def test_the_record_has_every_method():
    recorded = {policy.split("/")[2] for policy in RECORD["cases"]["policy"]}
    assert recorded == set(registry.builtin_names()), "add it to study.yaml, and run `make golden`"


def test_a_moved_result_is_recorded_only_under_a_new_fingerprint():
    cases, fingerprints = RECORD["cases"], RECORD["fingerprints"]
    worse = RECORD | {"cases": cases.assign(loss=cases["loss"] + 0.001 * (1 + cases["loss"]))}
    assert set(record.unexplained(RECORD, worse)) == set(cases["policy"])
    assert "raise REVISION" in record.describe(record.moved(RECORD, worse))
    revised = worse | {"fingerprints": fingerprints.assign(fingerprint="new")}
    assert not record.unexplained(RECORD, revised)


def after_editing(*modules, moving=None, **columns):
    """What a run would give after these edits, which move the losses of the method `moving`."""
    table, cases = RECORD["plugins"].copy(), RECORD["cases"]
    table["present"] = table["stored"]
    for column, value in {"present": "new", "stored": "new", **columns}.items():
        table.loc[table["name"].isin(modules), column] = value
    loss = cases["loss"] + cases["policy"].str.contains(f"/{moving}/")
    return RECORD | {"plugins": table, "cases": cases.assign(loss=loss)}


def test_an_edit_that_moves_nothing_is_declared():
    stored = RECORD["plugins"].set_index("name")["stored"]
    found = declarations(RECORD, after_editing(SEFA, SPAM))
    assert found == {name: {"new": stored[name]} for name in (SEFA, SPAM)}


def test_nothing_is_declared_if_a_result_moved_unless_that_was_meant():
    today = after_editing(SEFA, SPAM, moving="sefa")
    with pytest.raises(TafaError, match="ward/seed=0/sefa"):
        declarations(RECORD, today)
    assert list(declarations(RECORD, today, changed=[SEFA])) == [SPAM]


def test_what_the_golden_run_cannot_see_is_not_declared():
    with pytest.raises(TafaError, match="the default of steps went from 3000 to 2000"):
        declarations(RECORD, after_editing(SEFA, defaults='{"steps": "2000"}'))
    without_mirror = {"fingerprints": RECORD["fingerprints"].query("result != 'spam'")}
    with pytest.raises(TafaError, match="spam was edited, but no golden result"):
        declarations(RECORD, after_editing(SPAM) | without_mirror)
