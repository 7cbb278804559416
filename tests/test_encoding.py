import numpy as np
import pandas as pd
import pytest

from tafa.core import Rows, State, TafaError, Task
from tafa.data.splits import deal, split
from tafa.data.user import encoding
from tafa.data.user.frames import read_frame
from tafa.predictors.gaussian import fit_gaussian
from tafa.runtime.values.encoding import encode_column, encode_value
from tests import problems


def read(columns):
    return read_frame(pd.DataFrame(columns)).frame


def test_numbers_keep_their_order_and_a_long_tail_does_not_squeeze_them():
    values = np.sort(np.exp(3 * np.random.default_rng(0).normal(size=2000)))
    frame = pd.DataFrame({"a": values})
    features = encoding.describe(frame)
    encoded = encoding.encode(features, frame)[:, 0]
    assert (np.diff(encoded) >= 0).all()
    assert (encoded.mean(), encoded.std()) == pytest.approx((0, 1), abs=1e-4)
    assert encoded[1500] - encoded[500] > 0.5
    np.testing.assert_allclose(features.original(0, encoded), values, rtol=1e-3)


def test_a_few_codes_get_a_column_for_each_step():
    features = encoding.describe(pd.DataFrame({"code": [3, 6, 7] * 5}))
    encoded = encoding.encode(features, pd.DataFrame({"code": [3, 6, 7, 99, None]}))
    assert (encoded[:4] > 0).tolist() == [[False, False], [True, False], [True, True], [True, True]]
    assert np.isnan(encoded[4]).all()


def test_every_kind_of_column_is_encoded():
    frame = read(
        {
            "text": ["b", None, " a"],
            "codes": pd.Categorical([3.0, 4.0, None]),
            "flag": pd.array([True, None, False]),
            "day": pd.to_datetime(["1970-01-02", "1970-01-04", None]),
            "empty": [None] * 3,
            "same": 5,
        }
    )
    features = encoding.describe(frame)
    assert features.levels == [["a", "b"], ["3", "4"], ["False", "True"], [], [], []]
    n = np.nan
    expected = [
        [0, 1, 1, 0, 0, 1, -1, n, 0],
        [n, n, 0, 1, n, n, 1, n, 0],
        [1, 0, n, n, 1, 0, n, n, 0],
    ]
    np.testing.assert_allclose(encoding.encode(features, frame), expected)
    assert features.original(6, [-1, 1]).tolist() == [1, 3]


def test_rare_levels_share_a_column_and_limits_are_kept(monkeypatch):
    frame = read({"town": [f"t{n}" for n in range(60)] * 2 + ["t0"]})
    features = encoding.describe(frame)
    assert len(features.levels[0]) == encoding.KEPT_LEVELS + 1
    rare = encoding.encode(features, pd.DataFrame({"town": ["t59", "new"]}))
    assert rare[:, -1].tolist() == rare.sum(axis=1).tolist() == [1, 1]
    monkeypatch.setattr(encoding, "MAX_LEVELS", 59)
    with pytest.raises(TafaError, match="'town' has 60 recurring levels"):
        encoding.describe(frame)
    with pytest.raises(TafaError, match="1,001 features"):
        encoding.describe(pd.DataFrame(np.zeros((2, 1001))))


@pytest.mark.parametrize("seed", range(5))
def test_a_split_is_stratified_and_keeps_every_class(seed):
    y = np.repeat([0, 1, 2, 3], [200, 50, 2, 1])
    rng = np.random.default_rng(seed)
    kept, held = split(deal(y, False, rng), 0.2, rng)
    assert sorted([*kept, *held]) == list(range(len(y)))
    assert set(y[kept]) == {0, 1, 2, 3}
    assert np.bincount(y[held])[:2] == pytest.approx([40, 10], abs=1)


@pytest.mark.parametrize("regression", [False, True])
def test_the_gaussian_kernel_solves_each_cases_own_system(regression):
    problem, rng = problems.clinic(regression).problem, np.random.default_rng(0)
    model, rows = fit_gaussian(problem.features, problem.task, problem.train), problem.valid[:60]
    masks = (rng.random((20, 6)) < 0.6).repeat(3, axis=0)
    state = State.reveal(problem.features, rows.x, masks)
    for x, present, predicted in zip(rows.x, state.present, model.predict(state), strict=True):
        have = present[problem.features.owner]
        weights = np.linalg.solve(model.covariance[have][:, have], model.effects[:, have].T).T
        fits, norms = weights @ (x - model.centre)[have], (weights * model.effects[:, have]).sum(1)
        if regression:
            expected = model.baseline + np.array([fits[0], -norms[0]])
        else:
            expected = problem.task.from_raw((model.baseline + fits - norms / 2)[None])[0]
        np.testing.assert_allclose(predicted, expected, atol=1e-6)


@pytest.mark.parametrize("blanks", [0, 0.6])
def test_the_gaussian_model_recovers_a_linear_target_and_its_variance(blanks):
    x = np.random.default_rng(0).normal(size=(30_000, 2)).astype(np.float32)
    problem = problems.make_problem(x, x @ np.array([0.6, 0.8]))
    holed = np.where(np.random.default_rng(1).random(x.shape) < blanks, np.nan, x)
    model = fit_gaussian(problem.features, Task(), Rows(holed, x @ [0.6, 0.8]))
    state = State.reveal(problem.features, np.ones((1, 2), np.float32), np.array([True, False]))
    assert model.predict(state)[0] == pytest.approx([0.6, 0.64], abs=0.03)


def test_one_value_is_encoded_as_it_is_in_a_column():
    frame = read({"number": [1.5, 2, 7, 9, 11, 30], "code": [1, 2, 5] * 2, "word": list("abc") * 2})
    features = encoding.describe(frame)
    for feature, values in enumerate([[2.0, 99, None], [1.0, 3.0, None], ["a", "new", None]]):
        column = np.array(values, object if feature == 2 else float)
        found = [encode_value(features, feature, value) for value in values]
        np.testing.assert_array_equal(found, encode_column(features, feature, column))
