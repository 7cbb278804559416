"""The suite: each real table that the project knows but mnist, and those of scikit-learn."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.model_selection import KFold, StratifiedKFold, train_test_split

from tafa.data.datasets import SOURCES, DataSettings
from tafa.data.datasets.tabular import Tabular
from tafa.data.user import ReadOptions, read_table

LAMS = 0.003, 0.01, 0.03  # for a mean price of 1
TRAIN_ROWS, TEST_ROWS, SMALL_ROWS = 4000, 4000, 1000
GENERATED_ROWS = 20_000


class Table(NamedTuple):
    x: pd.DataFrame
    y: np.ndarray
    is_regression: bool = False
    prices: list[float] | None = None  # 1 each by default

    @property
    def price(self) -> np.ndarray:
        return np.array(self.prices or [1.0] * self.x.shape[1])

    def rows(self, numbers: np.ndarray) -> "Table":
        return self._replace(x=self.x.iloc[numbers], y=self.y[numbers])

    def splits(self, seed: int = 0) -> Iterator[tuple["Table", "Table"]]:
        """Training and test rows. A small table has three folds, so that each row is tested."""
        numbers, strata = np.arange(len(self.y)), None if self.is_regression else self.y
        if len(numbers) < SMALL_ROWS:
            folds = KFold if self.is_regression else StratifiedKFold
            parts = list(folds(3, shuffle=True, random_state=seed).split(numbers, strata))
        else:
            train = min(TRAIN_ROWS, len(numbers) * 2 // 3)
            sizes = {"train_size": train, "test_size": min(TEST_ROWS, len(numbers) - train)}
            parts = [train_test_split(numbers, **sizes, random_state=seed, stratify=strata)]
        return ((self.rows(train), self.rows(test)) for train, test in parts)


def _path(name: str) -> Path:
    return Path(os.environ.get("TAFA_DATA_MIRROR", "TAFA_DATA_MIRROR")) / name


def _file(name, target, drop=(), is_regression=False, **options) -> Table:
    _path(name).stat()  # the benchmark reports a missing file and goes on
    frame = read_table(_path(name), ReadOptions(**options)).frame.dropna(subset=target)
    return Table(frame.drop(columns=[target, *drop]), frame[target].to_numpy(), is_regression)


def _bundled(load, is_regression=False) -> Table:
    x, y = load(return_X_y=True, as_frame=True)
    return Table(x, y.to_numpy(), is_regression)


def _big5() -> Table:
    """The study's label: the quartile of the sum of the ten conscientiousness items."""
    answers = pd.read_csv(_path("big5/data.csv"), sep="\t").loc[:, "E1":"O10"]
    return Table(answers, np.searchsorted([29, 32, 34], answers.filter(regex="^C").sum(axis=1)))


def thyroid_in_full() -> Table:
    parts = [_file(f"thyroid/ann-{name}.data", "column22") for name in ("train", "test")]
    x = pd.concat([part.x for part in parts], ignore_index=True)
    return Table(x, np.concatenate([part.y for part in parts]))


def _of_the_benchmark(name: str) -> Table:
    """As its plug-in reads it, with each feature at what it costs alone."""
    source = SOURCES.find(name)()
    for file in source.files:
        _path(file.path).stat()  # The benchmark reports a missing file and goes on.
    if isinstance(source, Tabular):
        x, y = source.cases(_path(""))
        x = x.astype(dict.fromkeys(x.select_dtypes(exclude="number"), object))
    else:
        table = source.table(_path(""), np.random.default_rng(0))
        x, y = pd.DataFrame(table.x, columns=table.names), table.y
    prices = source.priced(DataSettings(name), list(x)).alone.tolist()
    return Table(x, np.asarray(y), source.is_regression, prices if source.real_prices else None)


def _generated(name: str) -> Table:
    """cube-nm's context, which the study spreads over five columns, becomes one category."""
    table = SOURCES.find(name)(rows=GENERATED_ROWS).table(Path(), np.random.default_rng(0))
    width = table.widths[0] if table.widths else 1
    x = pd.DataFrame(table.x[:, width - 1 :], columns=table.names)
    if width > 1:
        x[table.names[0]] = pd.Series(table.x[:, :width].argmax(axis=1)).map("b{}".format)
        x = x.astype({table.names[0]: object})
    return Table(x, table.y)


_numeric = partial(_file, is_regression=True)
GENERAL = {
    "air": partial(
        _numeric, "messy/AirQualityUCI.csv", "C6H6(GT)", ["Date", "Time"], missing=("-200",)
    ),
    "big5": _big5,
    "cancer": partial(_bundled, datasets.load_breast_cancer),
    "cars": partial(_numeric, "messy/autompg.arff", "class"),
    "diabetes": partial(_bundled, datasets.load_diabetes, is_regression=True),
    "digits": partial(_bundled, datasets.load_digits),
    "energy": partial(_numeric, "messy/ENB2012_data.xlsx", "Y1", ["Y2"]),
    "fires": partial(
        _file, "messy/Algerian_forest_fires_dataset_UPDATE.csv", "Classes", skip_bad_rows=True
    ),
    "fish": partial(_file, "messy/Fish.csv", "Species"),
    "gas": partial(_file, "gas/HT_Sensor_per_minute_derived.csv", "class", ["id", "minute"]),
    "grid": partial(_file, "grid/Data_for_UCI_named.csv", "stabf", ["stab"]),
    "inflammation": partial(_file, "messy/diagnosis.data", "column7", ["column8"]),
    "iris": partial(_bundled, datasets.load_iris),
    "orders": partial(
        _numeric, "messy/Daily_Demand_Forecasting_Orders.csv", "Target (Total orders)"
    ),
    "red-wine": partial(_numeric, "regression/winequality-red.csv", "quality"),
    "wine": partial(_bundled, datasets.load_wine),
}
OF_THE_BENCHMARK = "actg", "bank", "ckd", "heart", "housing", "physionet", "spam", "thyroid"
GENERAL |= {name: partial(_of_the_benchmark, name) for name in OF_THE_BENCHMARK}
# These were picked because adapting was expected to pay on them.
MANY_CLASSES = "covertype", "dermatology", "letter", "pendigits", "satimage", "soybean", "splice"
TABLES = dict(sorted(GENERAL.items())) | {x: partial(_of_the_benchmark, x) for x in MANY_CLASSES}
# Here features pay only together, so a policy must look ahead.
TOGETHER = {
    "grid": GENERAL["grid"],
    **{name: partial(_generated, name) for name in ("cube-nm", "syn1", "syn2", "syn3")},
}
