"""What every method promises. A method's tests inherit it:

class TestContract(Contract):
    method = MyMethod(steps=100)
"""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from tafa.core import Rows, storage
from tafa.evaluation.rollout import rollout
from tafa.methods import registry
from tests import problems

LAM = 0.02


def logs_equal(a, b):
    return [p.tolist() for p in a.purchases] == [p.tolist() for p in b.purchases]


class Contract:
    method = None

    @classmethod
    def fit(cls, setup, lam):
        """A student overrides this, to fit its teacher first."""
        return registry.fit(cls.method, setup, lam)

    @classmethod
    @cache
    def fitted(cls, regression):
        setup = problems.clinic(regression)
        agent = cls.fit(setup, LAM)
        return setup.problem, agent, rollout(agent, setup.problem, setup.problem.valid)

    @pytest.fixture(params=[False, True], ids=["classes", "regression"])
    def run(self, request):
        return self.fitted(request.param)

    def test_buying_beats_buying_nothing(self, run):
        problem, _, log = run
        blind = problems.clinic(problem.task.is_regression).predictor.losses(
            problem.valid, np.zeros(len(problem.features), bool)
        )
        assert log.reward(LAM) > -blind.mean() + 0.05

    def test_values_not_bought_change_nothing(self, run):
        problem, agent, log = run
        rows = problem.valid
        noise = np.random.default_rng(0).normal(0, 9, rows.x.shape).astype(np.float32)
        changed = np.where(log.bought[:, problem.features.owner], rows.x, noise)
        again = rollout(agent, problem, Rows(changed, rows.y))
        assert logs_equal(log, again)
        np.testing.assert_array_equal(log.predictions, again.predictions)

    def test_nothing_is_bought_twice(self, run):
        assert all(len(set(bought)) == len(bought) for bought in run[2].purchases)

    def test_the_bill_is_the_price_of_the_logged_set(self, run):
        problem, _, log = run
        for bought, cost in zip(log.purchases, log.cost, strict=True):
            fee = 1.0 if {1, 2} & set(bought) else 0.0
            assert cost == pytest.approx(problem.prices.price[bought].sum() + fee)

    def test_the_cap_is_never_passed(self, run):
        problem, _, log = run
        assert log.cost.max() <= 3.5 + 1e-9 < problem.prices.price.sum()

    def test_a_cap_below_every_price_buys_nothing(self):
        setup = problems.switch()
        problem = replace(setup.problem, prices=replace(setup.problem.prices, cap=0.5))
        agent = self.fit(replace(setup, problem=problem), LAM)
        assert not rollout(agent, problem, problem.valid).bought.any()

    def test_known_features_are_free_and_not_bought_again(self, run):
        problem, agent, _ = run
        known = np.array([False, True, False, False, True, False])
        log = rollout(agent, problem, problem.valid, known)
        assert not {1, 4} & set(np.concatenate(log.purchases))
        np.testing.assert_allclose(log.cost, problem.prices.cost(log.bought & ~known))

    def test_a_case_alone_is_decided_as_in_a_batch(self, run):
        problem, agent, log = run
        for case in range(10):
            alone = rollout(agent, problem, problem.valid[case : case + 1])
            assert alone.purchases[0].tolist() == log.purchases[case].tolist()

    def test_the_fused_path_equals_the_evaluator(self, run):
        problem, agent, log = run
        if agent.policy.decide(problem.valid.x[0]) is None:
            pytest.skip("this policy has no fused path")
        assert logs_equal(log, rollout(agent, problem, problem.valid, fused=True))
        for row, bought, predicted in zip(
            problem.valid.x, log.purchases, log.predictions, strict=True
        ):
            assert agent.policy.decide(row).tolist() == bought.tolist()
            np.testing.assert_allclose(
                agent.predictor.predict_one(row, bought), predicted, atol=1e-4
            )

    def test_a_stored_agent_decides_the_same(self, run, tmp_path):
        problem, agent, log = run
        storage.save(agent, tmp_path / "agent.npz")
        again = rollout(storage.load(tmp_path / "agent.npz"), problem, problem.valid)
        assert logs_equal(log, again)
        np.testing.assert_array_equal(log.predictions, again.predictions)

    def test_the_same_seed_gives_the_same_log(self):
        problem, _, log = self.fitted(False)
        again = rollout(self.fit(problems.clinic(False), LAM), problem, problem.valid)
        assert logs_equal(log, again)
        np.testing.assert_array_equal(log.predictions, again.predictions)

    @pytest.mark.parametrize("cheap", [0, 1])
    def test_of_two_identical_columns_the_cheap_one_is_bought(self, cheap):
        setup = problems.twins(cheap)
        # At this λ either column is worth its price, so only a comparison picks the right one.
        log = rollout(self.fit(setup, 0.004), setup.problem, setup.problem.valid)
        assert log.bought[:, cheap].all()
        assert not log.bought[:, 1 - cheap].any()
