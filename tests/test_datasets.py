from pathlib import Path

import numpy as np
import pytest

from tafa.core import TafaError
from tafa.data.datasets import SOURCES, DataSettings, load_dataset
from tafa.data.datasets.big5 import Big5
from tafa.data.datasets.gas_extract import GasExtract
from tafa.data.table import split


@pytest.mark.parametrize(
    ("source", "features", "counts"),
    [
        ("grid", 11, [3620, 6380]),
        ("gas-extract", 10, [1099, 1268, 1764]),
    ],
)
def test_tables_are_split_70_10_20_and_scaled_on_training_rows(mirror, source, features, counts):
    dataset = load_dataset(DataSettings(source), mirror, seed=0)
    parts = dataset.problem.train, dataset.problem.valid, dataset.test
    assert np.bincount(np.concatenate([part.y for part in parts])).tolist() == counts
    assert [round(len(part) / sum(counts), 2) for part in parts] == [0.7, 0.1, 0.2]
    np.testing.assert_allclose(parts[0].x.mean(axis=0), np.zeros(features), atol=1e-4)
    np.testing.assert_allclose(parts[0].x.std(axis=0), 1, atol=1e-4)
    assert np.abs(dataset.test.x.mean(axis=0)).max() > 1e-3


def test_the_big5_label_is_the_quartile_of_ten_items(mirror):
    table = Big5().table(mirror, None)
    total = table.x[:, 30:40].sum(axis=1)
    assert table.x.shape == (19_718, 50)
    assert [total[table.y == label].max() for label in range(3)] == [29, 32, 34]
    keyed = Big5(reverse_keyed=True).table(mirror, None).y
    assert (
        np.corrcoef(keyed, table.x[:, 30])[0, 1]
        > 0.5
        > -0.5
        > np.corrcoef(keyed, table.x[:, 35])[0, 1]
    )


def test_mnist_keeps_the_official_test_set(mirror):
    dataset = load_dataset(DataSettings("mnist", split=(5, 1, 1)), mirror, seed=0)
    assert sorted(dataset.test_index) == list(range(60_000, 70_000))
    assert dataset.problem.train.x.shape == (50_000, 256)
    assert (dataset.test.x.min(), dataset.test.x.max()) == (0, 1)


def test_a_grouped_split_keeps_each_recording_in_one_part(mirror):
    table = GasExtract().table(mirror, None)
    parts = split(table, (0.7, 0.1, 0.2), True, np.random.default_rng(0))
    assert sum(len(set(table.groups[part])) for part in parts) == 97
    assert sorted(np.concatenate(parts)) == list(range(4131))


def test_a_seed_fixes_the_split():
    first, again, other = (
        load_dataset(DataSettings("cube", rows=200), Path(), s) for s in (0, 0, 1)
    )
    np.testing.assert_array_equal(first.test.x, again.test.x)
    assert not np.array_equal(first.test_index, other.test_index)


def test_prices_and_panels_go_by_name():
    panels = {"lab": {"features": ["x1", "x2"], "fee": 4}}
    settings = DataSettings("cube", rows=50, prices={"x1": 0.5}, panels=panels, max_cost=9)
    prices = load_dataset(settings, Path(), 0).problem.prices
    assert (prices.cost(np.arange(20) < 3), prices.cap) == (6.5, 9)
    with pytest.raises(TafaError, match="prices: unknown feature 'X19'; did you mean 'x19'"):
        load_dataset(DataSettings("cube", rows=50, prices={"X19": 1}), Path(), 0)


@pytest.mark.parametrize(
    ("source", "features", "counts", "dropped"),
    [
        ("heart", 13, [164, 139], []),
        ("thyroid", 20, [166, 368, 6666], ["FTI"]),
        ("physionet", 41, [10_293, 1707], []),
        ("spam", 57, [2531, 1679], []),
        ("bank", 15, [39_922, 5289], ["duration"]),
        ("ckd", 24, [150, 250], []),
        ("actg", 21, [1618, 521], ["time"]),
    ],
)
def test_the_benchmarks_tables_are_whole_but_for_what_gives_the_label_away(
    mirror, source, features, counts, dropped
):
    dataset = load_dataset(DataSettings(source), mirror, seed=0)
    parts, names = (
        (dataset.problem.train, dataset.problem.valid, dataset.test),
        dataset.problem.features.names,
    )
    assert np.bincount(np.concatenate([part.y for part in parts])).tolist() == counts
    assert len(names) == features and not set(dropped) & set(names)
    assert SOURCES.find(source)().shape == (sum(counts), features)


@pytest.mark.parametrize(
    ("source", "rows", "features", "classes", "official_test"),
    [
        ("covertype", 15_120, 12, 7, None),
        ("dermatology", 366, 34, 6, None),
        ("letter", 18_668, 16, 26, None),
        ("pendigits", 10_992, 16, 10, 3498),
        ("satimage", 6435, 36, 6, 2000),
        ("soybean", 631, 35, 19, None),
        ("splice", 3006, 60, 3, None),
    ],
)
def test_the_tables_with_many_classes_have_no_test_row_among_their_training_rows(
    mirror, source, rows, features, classes, official_test
):
    dataset = load_dataset(DataSettings(source), mirror, seed=0)
    problem, test = dataset.problem, dataset.test
    assert len(problem.train) + len(problem.valid) + len(test) == rows
    assert (len(problem.features), problem.task.n_classes) == (features, classes)
    assert SOURCES.find(source)().shape == (rows, features)
    seen, new = ({row.tobytes() for row in np.c_[x.x, x.y]} for x in (problem.train, test))
    assert seen.isdisjoint(new)
    if official_test:
        assert sorted(dataset.test_index) == list(range(rows - official_test, rows))


def test_physionet_keeps_its_blanks_and_housing_is_a_regression(mirror):
    icu, housing = (
        load_dataset(DataSettings(x), mirror, 0).problem for x in ("physionet", "housing")
    )
    assert icu.features.has_blanks and np.isnan(icu.train.x).mean() > 0.1
    assert housing.task.is_regression and len(housing.features) == 9


@pytest.mark.parametrize(
    ("source", "bought", "cost"),
    [
        ("heart", ["chol"], 7.27),
        ("heart", ["chol", "fbs"], 10.37),
        ("heart", ["thalach", "thal", "exang"], 191.2),
        ("thyroid", ["age", "TSH", "T3"], 33.09),
    ],
)
def test_real_prices_charge_a_panels_fee_once(mirror, source, bought, cost):
    problem = load_dataset(DataSettings(source), mirror, 0).problem
    assert problem.prices.cost(np.isin(problem.features.names, bought)) == pytest.approx(cost)
