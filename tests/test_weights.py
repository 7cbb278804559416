"""Weighted rows. The contract of each method checks that the weights decide what it buys."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, LogisticRegression

from tafa.core import Agent, Features, Prices, Problem, Rows, Setup, State, Task
from tafa.core.problem import standard_error
from tafa.core.sampling import half_and_half
from tafa.evaluation.rollout import rollout
from tafa.evaluation.scores import auroc
from tafa.evaluation.validation import is_ahead
from tafa.methods import registry
from tafa.predictors import boosting
from tafa.predictors.binned_fitter import BinnedFitter
from tafa.predictors.boosted_fitter import BoostedFitter
from tafa.predictors.fitting import PredictorSettings
from tafa.predictors.gaussian import GaussianFitter
from tafa.predictors.scikit import ScikitFitter
from tafa.protocol.fitting import best_flowchart
from tafa.protocol.lesson import LEAST_ROWS, Lesson
from tafa.templates.fixed import FixedSet
from tafa.templates.greedy import greedy
from tafa.templates.policy import TemplatePolicy

FEATURES, EFFECTS, PREVALENCE = Features.of("abc"), np.array([1.5, 1, 0]), 1 / 451
FITTERS = {
    "gaussian": GaussianFitter(),
    "binned": BinnedFitter(thresholds=4, width=16, steps=300, batch=64, weight_decay=1),
    "mlp": PredictorSettings(width=16, steps=300, batch=64, rate=0.01),
    "boosted": BoostedFitter(copies=5, leaves=4),
}
METHODS = {
    "static": {"tuning_steps": 300},
    "cascade": {"tuning_steps": 300},
    "static-anova": {"sizes": (2,)},
    "static-boosted": {"sizes": (2,)},
    "cegb": {"trade_offs": (0.001,), "leaves": 4},
}


def case_control(size, seed):
    """Half the rows are cases, and each control stands for 450 times as many people."""
    y = np.arange(size) % 2
    x = np.random.default_rng(seed).normal(size=(size, 3)) + y[:, None] * EFFECTS
    weights = np.where(y, 1, 450)
    return Rows(x.astype(np.float32), y, weights=weights / weights.mean())


STUDY = Problem(FEATURES, Task(2), Prices.unit(3), case_control(1500, 0), case_control(600, 1))
FRESH = case_control(10_000, 2)


def assert_gives_the_populations_risks(chances):
    true = expit(FRESH.x @ EFFECTS - EFFECTS @ EFFECTS / 2 - np.log(450))
    assert PREVALENCE / 1.6 < FRESH.mean(chances[:, 1]) < 1.6 * PREVALENCE
    assert auroc(chances, FRESH.y) > auroc(np.column_stack([1 - true, true]), FRESH.y) - 0.03


@pytest.mark.parametrize(
    "fitter",
    [
        *FITTERS.values(),
        ScikitFitter(LogisticRegression()),
        ScikitFitter(LinearDiscriminantAnalysis()),  # it takes no weights
    ],
    ids=[*FITTERS, "logistic", "discriminant"],
)
def test_a_predictor_gives_the_populations_risks_and_ranks_the_rare_class(fitter):
    predictor = fitter.fit(STUDY, np.random.default_rng(0))
    nothing, everything = (State.reveal(FEATURES, FRESH.x, np.full(3, x)) for x in (False, True))
    assert PREVALENCE / 2 < predictor.predict(nothing)[0, 1] < 2 * PREVALENCE
    assert_gives_the_populations_risks(predictor.predict(everything))


@pytest.mark.parametrize("name", METHODS)
def test_a_methods_own_or_tuned_predictor_does_so_too(name):
    setup = Setup(STUDY, FITTERS["binned"].fit(STUDY, np.random.default_rng(0)))
    agent = registry.fit(registry.create(name, **METHODS[name]), setup, 1e-5)
    assert_gives_the_populations_risks(rollout(agent, STUDY, FRESH).predictions)


@pytest.mark.parametrize(
    "fitter", [*FITTERS.values(), ScikitFitter(LinearRegression())], ids=[*FITTERS, "linear"]
)
def test_a_weight_counts_once_in_a_regression(fitter):
    """The target is 1 at a weight of 3, and else 0. Counting that twice would give 0.9."""
    x = np.random.default_rng(0).normal(size=(2000, 3)).astype(np.float32)
    y = np.arange(2000, dtype=np.float32) % 2
    rows = Rows(x, y, weights=0.5 + y.astype(float))
    problem = Problem(FEATURES, Task(), STUDY.prices, rows[:1400], rows[1400:])
    predictor = fitter.fit(problem, np.random.default_rng(0))
    found = predictor.predict(State.reveal(FEATURES, x, np.ones(3, bool))).mean(axis=0)
    np.testing.assert_allclose(found, [0.75, 0.75 * 0.25], atol=0.05)


def test_drawn_rows_have_no_weights_and_other_selections_keep_theirs():
    rows, rng = replace(STUDY.train, weights=0.5 + STUDY.train.y), np.random.default_rng(0)
    masks = np.ones((len(rows), 3), bool)
    for drawn in rows.batch(4000, rng), half_and_half(rows, masks, rows, masks)(rng, 4000)[0]:
        assert drawn.weights is None
        assert drawn.y.mean() == pytest.approx(0.75, abs=0.03)
    assert rows.y[rows.pick(4000, rng)].mean() == pytest.approx(0.75, abs=0.03)
    for kept in rows.sample(50, rng), rows[:50], boosting.revealed(FEATURES, rows, masks):
        np.testing.assert_array_equal(kept.weights, 0.5 + kept.y)
    assert Rows.join(rows[:2], rows.unweighted[:2]).weights.tolist() == [0.5, 1.5, 1, 1]


def test_a_heavy_row_is_no_more_evidence():
    gains, weights = np.eye(100)[0], np.append(450.0, np.ones(99))
    assert standard_error(gains, np.ones(100)) == pytest.approx(standard_error(gains, None))
    assert is_ahead(gains, 0 * gains, 0.9, weights)
    assert not is_ahead(gains, 0 * gains, 1.1, weights)
    rows = Rows(STUDY.train.x[:100], STUDY.train.y[:100], weights=weights)
    assert rows.counts.sum() < 2
    assert rows.target_evidence(Task(2)) < 2
    assert boosting.grow(Task(2), rows, None, 5).feature_importance().sum() == 0


def test_templates_and_neighbours_follow_the_heavy_rows():
    losses, weights = np.array([[0, 0, 1], [1, 1, 0]], np.float32), np.array([1.0, 1, 3])
    assert greedy(losses, np.zeros(2), 1).tolist() == [0]
    assert greedy(losses, np.zeros(2), 1, weights=weights).tolist() == [1]
    table = np.eye(2, 3, dtype=bool), np.arange(3), STUDY.train.x[:3], losses.T, weights
    policy = TemplatePolicy(FEATURES, STUDY.prices, 0.0, 3, -1, *table)
    nothing = np.zeros((1, 3), bool)
    bill = STUDY.prices.bill(nothing, nothing, np.full((1, 3), -1))
    scores = policy.scores(State.reveal(FEATURES, table[2][:1], nothing), bill)
    np.testing.assert_allclose(scores, [[0.6, 0.4]])


def test_a_protocol_states_the_populations_shares_and_risks():
    rows, predictor = STUDY.train, GaussianFitter().fit(STUDY, np.random.default_rng(0))
    log = rollout(Agent(FixedSet(np.arange(3)), predictor), STUDY, rows)
    assert log.reward(0.1) == pytest.approx(-rows.mean(log.loss) - 0.3)
    chart, _ = best_flowchart(Lesson(STUDY, rows, log, 1e-4, np.inf))
    found, fresh = (rollout(Agent(chart, chart), STUDY, x).predictions for x in (rows, FRESH))
    assert auroc(fresh, FRESH.y) > 0.7
    assert PREVALENCE / 1.3 < rows.mean(found[:, 1]) < 1.3 * PREVALENCE
    steps = [chart.start]
    for step in steps:
        steps += step.branches
        if not step.branches:
            ends_here = found[:, 1] == step.prediction[1]
            assert step.share == pytest.approx(rows.mean(ends_here))
            assert ends_here.sum() >= LEAST_ROWS
