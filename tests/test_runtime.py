"""A default model's file: what it takes to use it, and what it must not hold."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from tafa import AcquisitionClassifier, AcquisitionRegressor, load
from tafa.core import storage
from tests import clinic

X, Y, RISK = clinic.table()
ABSENT = "torch sklearn pandas numba scipy pyarrow lightgbm joblib pydantic matplotlib"
LIVE_CASE = f"""
import json, sys
sys.modules.update(dict.fromkeys({ABSENT!r}.split()))
import tafa.runtime

for name in sys.argv[2:]:
    model, row = tafa.runtime.load(name), json.loads(sys.argv[1])
    case = model.resume(model.start().to_json())
    assert case.reason
    case = model.predict_on_demand(row.get)
    print(json.dumps([case.prediction, case.features, case.cost]))
"""


def test_numpy_alone_finishes_a_live_case(tmp_path):
    given = {"prices": clinic.PRICES, "panels": clinic.PANELS, "lam": 0.003, "random_state": 0}
    model = AcquisitionClassifier(**given, max_rounds=2).fit(X, Y)
    models = [model, model.protocol(), model.at(prices={"scan": 2})]
    models.append(AcquisitionRegressor(**given).fit(X, RISK))
    for number, each in enumerate(models):
        each.save(tmp_path / str(number))
    command = sys.executable, "-c", LIVE_CASE, X.iloc[1].to_json(), *"0123"
    lines = subprocess.check_output(command, cwd=tmp_path, text=True).splitlines()
    cases = [each.predict_on_demand(X.iloc[1].get) for each in models]
    assert list(map(json.loads, lines)) == [[x.prediction, x.features, x.cost] for x in cases]


@pytest.fixture(scope="module")
def visits(tmp_path_factory):
    """Forty people with ten visits each, and the file of a model that was fitted to them."""
    rng, person = np.random.default_rng(0), np.arange(40).repeat(10)
    table = pd.DataFrame(
        {
            "email": [f"person{n}@example.org" for n in person],
            "salary": rng.integers(20_000, 200_000, 40)[person].astype(float),
            "town": np.where(person < 20, "Leeds", [f"hamlet {n}" for n in person]),
            "pulse": rng.normal(70, 10, 400).round(1),
            "sex": np.where(person == 0, "other", np.where(person % 2, "f", "m")),
        }
    )
    path = tmp_path_factory.mktemp("visits") / "model.tafa"
    model = AcquisitionClassifier(lam=0.01, random_state=0)
    model.fit(table, table["pulse"] > 75, groups=person).save(path)
    return table, path


def test_the_file_names_no_level_that_few_people_have(visits):
    with np.load(visits[1]) as arrays:
        text = arrays["manifest"].tobytes().decode()
    assert "example.org" not in text and "hamlet" not in text
    assert "Leeds" in text and '"other"' in text
    assert "The rare levels of 'email', 'town' were merged" in load(visits[1]).summary_


def test_the_file_holds_no_row_and_no_exact_value_of_one_person(visits):
    table, path = visits
    with np.load(path) as arrays:
        assert '"kind": "rows"' not in arrays["manifest"].tobytes().decode()
        numbers = np.concatenate([x.ravel() for x in arrays.values() if x.dtype.kind == "f"])
    assert not np.isin(table["salary"], numbers).any()
    assert not np.isin([table["pulse"].min(), table["pulse"].max()], numbers).any()
    reading = storage.load(path).columns.readings[1]
    assert reading.low < table["salary"].min() < table["salary"].max() < reading.high


def test_the_file_gives_back_no_value_of_a_sparse_column_or_of_a_class_of_one(tmp_path):
    claims = np.append([9321.5, 52011.13, 187345.67], np.zeros(297))
    notes = [*(f"p{n}@example.org" for n in range(8)), *[None] * 292]
    model = AcquisitionClassifier(lam=0.01, effort=0.2, informative_blanks=True, random_state=0)
    model.fit(X.assign(claim=claims, note=notes), Y).save(tmp_path / "model")
    found = storage.load(tmp_path / "model")
    assert not np.isin(claims[:3], found.features.knots).any()
    assert found.features.levels[-1] == [None]
    rare, curve = model.classes_.tolist().index("rare"), found.report.curve
    members = [x for point in curve.points for x in point.agent.predictor.members]
    effects = [each.effects[rare] for each in members if hasattr(each, "effects")]
    assert effects and not np.any(effects) and not curve.sketch.means[rare].any()
