"""Tiny seeded runs of every method, against a record of what they gave."""

import pytest

from tafa.methods import registry
from tests.golden import record

RECORD = record.recorded()


@pytest.fixture(scope="module")
def today(tmp_path_factory):
    return record.run_study(tmp_path_factory.mktemp("golden"))


def test_no_result_has_moved(today):
    if moved := record.moved(RECORD, today):
        pytest.fail(record.describe(moved), pytrace=False)


@pytest.mark.parametrize(
    ("method", "change"), [("sefa", {"beta": 0.00051}), ("ol", {"rate": 0.0501}), ("sefa", {})]
)
def test_a_method_moves_with_a_small_change_and_not_without(tmp_path, method, change):
    only = {"datasets": ["ward"], "methods": [method], "method_settings": {method: change}}
    changed = record.run_study(tmp_path, **only)
    (policy,) = set(changed["cases"]["policy"])
    assert (policy in record.moved(RECORD, changed)) == bool(change)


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
