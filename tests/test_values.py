"""One value of a live case is read and encoded with NumPy alone."""

import datetime as dt
import pickle
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from tafa import TafaError
from tafa.core.errors import naming
from tafa.data.user import encoding
from tafa.data.user.new_values import read_column
from tafa.runtime.target import Target
from tafa.runtime.values import LevelReading, NumberReading, Spelling
from tafa.runtime.values.encoding import encode_column, encode_value

NUMBER = NumberReading("v", ("-9",), Spelling(), -5, 20)
DATE = NumberReading("v", (), Spelling("date"), 0, 20_000)
LEVEL = LevelReading("v", (), ["1", "no", "yes"])


def test_reading_a_value_imports_nothing_but_numpy():
    code = """
import sys, numpy.random
before = set(sys.modules)
import tafa.runtime.target, tafa.runtime.values.encoding, tafa.runtime.values.names
from tafa.runtime.values import NumberReading, Spelling
for kind, text in [("date", "31 Jan 2024"), ("number", "1,5"), ("time", "6:30 pm")]:
    assert NumberReading("v", (), Spelling(kind), 0, 2e4).value(text, {})
print(*{name.partition(".")[0] for name in set(sys.modules) - before})
"""
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert set(loaded) - sys.stdlib_module_names <= {"numpy", "tafa"}


@pytest.mark.parametrize("reading", [NUMBER, DATE, LEVEL], ids=["number", "date", "level"])
def test_the_empty_objects_of_numpy_and_pandas_are_empty(reading):
    empty = None, pd.NA, pd.NaT, np.nan, np.float32("nan"), np.datetime64("NaT"), Decimal("NaN")
    assert [reading.value(each, {}) for each in empty] == [None] * len(empty)


def test_every_form_of_a_value_gives_the_same_float():
    moment = pd.Timestamp("2024-03-01 12:29:07")
    zoned = moment.tz_localize("UTC").tz_convert("Asia/Tokyo")
    forms = moment, zoned, moment.to_pydatetime(), moment.to_datetime64(), str(moment), str(zoned)
    assert {DATE.value(each, {}) for each in forms} == {moment.timestamp() / 86400}
    assert DATE.value(dt.date(1970, 2, 1), {}) == DATE.value(np.datetime64("1970-02"), {}) == 31
    forms = 3, 3.0, np.int8(3), np.float32(3), np.float64(3), Decimal(3), " 3 ", "3,0"
    assert {repr(NUMBER.value(each, {})) for each in forms} == {"3.0"}


@pytest.mark.parametrize(
    ("reading", "given", "code"),
    [
        (NUMBER, "high", "wrong_kind"),
        (NUMBER, [1], "wrong_kind"),
        (NUMBER, "3 kg", "wrong_unit"),
        (NUMBER, "1,250", "ambiguous"),
        (NUMBER, np.inf, "infinite"),
        (NUMBER, 10**400, "infinite"),
        (DATE, "01/02/2024", "wrong_kind"),
        (LEVEL, "maybe", "unknown_level"),
    ],
    ids=lambda each: str(each)[:12],
)
def test_an_error_carries_its_code_the_feature_and_the_cause(reading, given, code):
    with pytest.raises(TafaError) as raised, naming("X"):
        reading.value(given, {})
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.code, error.fields["feature"]) == (code, "v")
    assert str(error) == f"X: column 'v': {error.fields['cause']}"


@pytest.mark.parametrize(
    ("reading", "cells"),
    [
        (NUMBER, [1.5, np.nan, -9, 500, np.inf, 500, 2]),
        (NUMBER, pd.array([1, None, -9], "Int64")),
        (NUMBER, ["1,5", None, "high", True, 1, [2], np.nan, "high"]),
        (LEVEL, ["YES", None, "no", 1.0, np.nan, "no"]),
        (LEVEL, pd.Categorical(["yes", None, "no", "yes"])),
    ],
)
def test_a_column_is_read_as_each_of_its_values_is(reading, cells):
    given = pd.Series(cells)
    column = read_column(reading, given)
    for row, cell in enumerate(given):
        try:
            value = reading.value(cell, {})
        except TafaError as error:
            assert str(column.faults[row]) == str(error)
        else:
            assert row not in column.faults
            assert pd.isna(column.values[row]) if value is None else column.values[row] == value
    pd.testing.assert_series_equal(given, pd.Series(cells))


def test_a_live_number_is_encoded_as_in_a_column_at_knots_between_them_and_beyond():
    values = np.random.default_rng(0).exponential(3, 300).round()
    features = encoding.describe(pd.DataFrame({"v": values, "few": values.clip(0, 3), "one": 2.0}))
    tried = np.arange(-2, 30, 0.25)
    for feature in range(3):
        found = [encode_value(features, feature, each) for each in tried.tolist()]
        np.testing.assert_allclose(found, encode_column(features, feature, tried), atol=1e-14)


def test_the_costs_of_errors_are_said_in_words():
    assert Target(["no", "yes"]).error_costs_in_words() == []
    costs = np.array([[0, 5, 5], [100, 2.5, 7], [1000, 1000, 0]])
    assert Target(["a", "b", "c"], error_costs=costs).error_costs_in_words() == [
        "If the truth is 'a', any wrong answer costs 5.",
        "If the truth is 'b', answering 'a' costs 100; answering 'c' costs 7; "
        "the right answer costs 2.5.",
        "If the truth is 'c', any wrong answer costs 1000.",
    ]
