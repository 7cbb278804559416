from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from tafa.core import STOP, Prices, State
from tafa.evaluation.episodes import Episodes
from tafa.evaluation.rollout import rollout, validation_reward
from tafa.methods import registry
from tafa.methods.planner import Planner, learner
from tafa.methods.planner.policy import Rule
from tafa.methods.planner.walks import Exploration, walk
from tafa.methods.static import Static
from tafa.methods.tafa_interp import TafaInterp
from tafa.predictors.fitting import PredictorSettings, fit_mlp
from tafa.testing import Contract
from tests import problems, reference

QUICK = {"width": 32, "second_width": 32, "batch": 32, "rounds": 2, "check_rows": 400}


class TestContract(Contract):
    method = Planner(steps=200, tuning_steps=90, **QUICK)


class TestJointContract(Contract):
    method = Planner(steps=150, tuning_steps=30, joint_steps=100, **QUICK)


@cache
def fitted(problem, look_ahead=True, steps=500):
    setup = problem()
    method = Planner(
        steps=steps, tuning_steps=0, look_ahead=look_ahead, fall_back=look_ahead, **QUICK
    )
    return setup, registry.fit(method, setup, 0.05)


def test_it_buys_the_xor_pair_and_only_by_looking_ahead():
    setup, agent = fitted(problems.xor)
    log = rollout(agent, setup.problem, setup.problem.valid)
    assert (log.bought == [False, True, True, False]).all()
    assert (log.predictions.argmax(axis=1) == setup.problem.valid.y).all()
    assert validation_reward(fitted(problems.xor, False)[1], setup.problem, 0.05) < -0.6


def test_joint_training_replaces_a_poor_predictor_and_still_looks_ahead():
    setup = problems.xor()
    weak = fit_mlp(setup.problem, PredictorSettings(width=2, steps=1), np.random.default_rng(0))
    method = Planner(steps=20, tuning_steps=1, joint_steps=400, **QUICK)
    agent = registry.fit(method, replace(setup, predictor=weak), 0.05)
    log = rollout(agent, setup.problem, setup.problem.valid)
    assert (log.bought == [False, True, True, False]).all()
    assert log.loss.mean() < 0.05


def test_one_fit_serves_every_lam_and_budget():
    setup, agent = fitted(problems.switch)

    def cost(policy):
        return np.mean([len(policy.decide(row)) for row in setup.problem.valid.x])

    assert cost(agent.policy) == 2
    assert cost(agent.policy.at(2)) == cost(agent.policy.within(0)) == 0
    assert 2 <= cost(agent.policy.within(2.6)) < 2.6


@pytest.mark.parametrize("seed", range(2))
def test_the_switch_is_bought_first_even_where_that_saves_little(seed):
    setup = replace(problems.switch(), seed=seed)
    planner = Planner(steps=600, tuning_steps=300, focus=0.02, **QUICK)
    log = rollout(registry.fit(planner, setup, 0.02), setup.problem, setup.problem.valid)
    assert {path[0] for path in log.purchases} == {0}
    assert log.cost.mean() < 2.4  # any other opening needs 2.5


def test_it_is_never_below_the_best_fixed_set_or_buying_nothing_on_validation_rows():
    setup, untrained, static = (
        problems.clinic(),
        Planner(steps=2, tuning_steps=0, **QUICK),
        Static(tuning_steps=0),
    )
    shared, nothing = (
        untrained.prepare(setup),
        setup.predictor.losses(setup.problem.valid, np.zeros(6, bool)),
    )
    for lam in (0, 0.02, 0.1, 0.3, 3):
        agents = untrained.fit(setup, shared, lam), registry.fit(static, setup, lam)
        ours, fixed = (validation_reward(agent, setup.problem, lam) for agent in agents)
        assert ours >= max(fixed, -nothing.mean()) - 1e-6


def test_it_buys_a_substitute_for_an_empty_value_and_only_then():
    setup, agent = fitted(problems.stand_in)
    log = rollout(agent, setup.problem, setup.problem.valid)
    assert log.bought[:, 0].all()
    assert (log.bought[:, 1] == np.isnan(setup.problem.valid.x[:, 0])).all()


def test_what_is_free_is_taken_at_any_lam_and_outside_the_horizon():
    setup = problems.xor()
    prices = Prices.of([0, 1, 0, 0], {(1, 2): 1})
    setup = replace(setup, problem=replace(setup.problem, prices=prices))
    planner = Planner(steps=200, tuning_steps=0, horizon=1, **QUICK)
    shared, rows = planner.prepare(setup), setup.problem.valid
    for lam, expected in {0.05: [0, 1, 2, 3], 5: [0, 3]}.items():
        log = rollout(agent := planner.fit(setup, shared, lam), setup.problem, rows)
        assert {tuple(sorted(path)) for path in log.purchases} == {tuple(expected)}
        assert agent.policy.decide(rows.x[0]).tolist() == log.purchases[0].tolist()


def test_it_teaches_a_tree():
    setup, agent = fitted(problems.switch)
    student = TafaInterp(max_leaves=8, iterations=2).fit(setup, agent, 0.05)
    rewards = [validation_reward(each, setup.problem, 0.05) for each in (student, agent)]
    assert rewards[0] == pytest.approx(rewards[1], abs=0.01)
    assert rewards[0] > -0.2


@pytest.mark.parametrize("regression", [False, True])
def test_the_kernels_agree_with_plain_numpy(regression):
    problem, agent, _ = TestContract.fitted(regression)
    worth, rows, lam = agent.policy.worth, problem.valid[:80], 0.05
    exploration, rng = Exploration(4, 2, 0.3, 0.9, 0.3), np.random.default_rng(0)
    walks = walk(worth, rows.x, np.full(len(rows), lam), Rule(1, 1, 1), exploration, rng)
    live = np.flatnonzero(walks.tries[:, 0] != STOP)
    x, masks, tries = rows.x[walks.walk[live]], walks.masks(live), walks.tries[live]
    state, each = State.reveal(problem.features, x, masks), np.arange(len(live))
    paid = masks & (walks.when[walks.walk[live]] >= 0)
    offers = problem.prices.bill(masks, paid, masks).offers
    gains, prospects = reference.worths(worth, state, lam)
    net = gains + prospects - lam * offers
    np.testing.assert_allclose(net[each, tries[:, 0]], net.max(axis=1), atol=2e-3)
    np.testing.assert_allclose(walks.gain[live], gains[each, tries[:, 0]], atol=2e-3)
    np.testing.assert_allclose(walks.price[live], offers[each, tries[:, 0]])
    assert np.isfinite(offers[each[:, None], tries]).all()

    given = x, masks, problem.features.starts, True, worth.curves, worth.spans
    columns, starts, values = learner._sparse_inputs(*given)
    dense = np.zeros_like(expected := reference.planner_inputs(worth, state))
    dense[np.repeat(each, np.diff(starts, append=len(values))), columns] = values
    np.testing.assert_allclose(dense, expected, atol=1e-5)
    plain = super(type(agent.predictor), agent.predictor).predict_ahead(x, masks, tries)
    np.testing.assert_allclose(agent.predictor.predict_ahead(x, masks, tries), plain, atol=1e-4)


def test_td_errors_pass_back_along_a_walk_until_it_stopped():
    surprises, follows = np.array([9.0, 1, 2, 4, 8]), np.array([False, True, True, False, True])
    assert learner._td_corrections(surprises, follows, 0.5).tolist() == [1, 1, 0, 4, 0]


def test_it_never_passes_its_horizon():
    setup = problems.xor()
    agent = registry.fit(Planner(steps=20, tuning_steps=0, horizon=2, **QUICK), setup, 0)
    episodes = Episodes(setup.problem.features, setup.problem.prices, setup.problem.valid.x[:1])
    for feature in (0, 3):
        episodes.buy(np.array([0]), np.array([feature]))
    assert agent.policy.choose(episodes.state(), episodes.bill()) == STOP
    assert len(agent.policy.decide(setup.problem.valid.x[0])) == 2


def test_under_a_cap_it_opens_with_the_switch_and_then_follows_it():
    free = problems.switch()
    capped = replace(free, problem=free.problem.capped(2))
    method = Planner(steps=300, tuning_steps=90, **QUICK)
    agent = method.fit(capped, method.under_cap(capped, method.prepare(free)), 0)
    log = rollout(agent, capped.problem, capped.problem.valid, fused=True)
    assert [each.tolist() for each in log.purchases] == [
        [0, 1 + x] for x in free.problem.valid.x[:, 0]
    ]
    assert log.reward(0) > -0.05
    row, bought = free.problem.valid.x[0], log.purchases[0]
    np.testing.assert_allclose(
        agent.predictor.predict_one(row, bought), log.predictions[0], atol=1e-5
    )
