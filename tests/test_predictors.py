from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from tafa.core import Predictor, State, TafaError
from tafa.predictors.boosted import fit_boosted
from tafa.predictors.fitting import PredictorSettings, fit_mlp, random_subsets
from tests import problems

SETUPS = {
    "classes": problems.clinic,
    "regression": lambda: problems.clinic(True),
    "cube": problems.cube,
}


@pytest.mark.parametrize("name", SETUPS)
@pytest.mark.parametrize("rows", [1, 20, 129, 1500])
def test_the_fast_loss_cache_equals_predicting_subset_by_subset(name, rows):
    setup, rng = SETUPS[name](), np.random.default_rng(rows)
    sample, count = setup.problem.train[rng.integers(800, size=rows)], len(setup.problem.features)
    subsets = random_subsets(np.arange(70) % (count + 1), count, rng)
    expected = Predictor.subset_losses(setup.predictor, sample, subsets)
    np.testing.assert_allclose(setup.predictor.subset_losses(sample, subsets), expected, 1e-4, 2e-4)


def test_the_cube_predictor_is_the_posterior_of_the_model():
    setup = problems.cube()
    rows = setup.problem.valid[:200]
    masks = np.random.default_rng(0).random(rows.x.shape) < 0.4
    density = np.repeat(((rows.x >= 0) & (rows.x <= 1))[None].astype(float), 8, axis=0)
    for label, bit in np.ndindex(8, 3):
        density[label, :, label + bit] = norm.pdf(rows.x[:, label + bit], label >> bit & 1, 0.3)
    joint = np.where(masks, density, 1).prod(axis=2).T
    found = setup.predictor.predict(State.reveal(setup.problem.features, rows.x, masks))
    np.testing.assert_allclose(found, joint / joint.sum(axis=1, keepdims=True), atol=1e-5)


def test_with_all_features_cube_is_right_889_times_in_1000():
    setup = problems.cube(80_000)
    rows = setup.problem.train
    found = setup.predictor.predict(State.reveal(setup.problem.features, rows.x, np.ones(20, bool)))
    assert (found.argmax(axis=1) == rows.y).mean() == pytest.approx(0.889, abs=0.006)


def test_a_regression_network_is_less_sure_with_fewer_features():
    setup = problems.clinic(True)
    features, x = setup.problem.features, setup.problem.valid.x
    blind, informed = (
        setup.predictor.predict(State.reveal(features, x, np.full(6, seen)))[:, 1].mean()
        for seen in (False, True)
    )
    assert blind == pytest.approx(1, abs=0.3)
    assert informed < 0.3


@pytest.mark.parametrize("setup", [problems.switch, problems.clinic, SETUPS["regression"]])
def test_exported_trees_predict_as_scikit_learn(setup):
    problem = setup().problem
    subset = np.arange(len(problem.features)) > 0
    columns, regression = subset[problem.features.owner], problem.task.is_regression
    kind = HistGradientBoostingRegressor if regression else HistGradientBoostingClassifier
    model = kind(max_iter=15, early_stopping=True, l2_regularization=1, random_state=0)
    train, x = problem.train, problem.valid.x[:, columns]
    model.fit(train.x[:, columns], train.y, X_val=x, y_val=problem.valid.y)
    state = State.reveal(problem.features, problem.valid.x, subset)
    found = fit_boosted(problem, subset, 15, seed=0).predict(state)
    if regression:
        np.testing.assert_allclose(found[:, 0], model.predict(x), atol=1e-6)
    else:
        np.testing.assert_allclose(found, model.predict_proba(x), atol=1e-6)


def test_a_device_that_is_not_there_is_named():
    with pytest.raises(TafaError, match="device 'cuda:99'"):
        fit_mlp(problems.switch().problem, PredictorSettings(), np.random.default_rng(0), "cuda:99")


def test_the_cube_predictor_refuses_other_data():
    with pytest.raises(TafaError, match="cube data"):
        replace(problems.cube().predictor, features=problems.switch().problem.features)
