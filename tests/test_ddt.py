from dataclasses import replace

import numpy as np
import pytest
import torch

from tafa.core import Agent, State, storage
from tafa.evaluation.rollout import validation_reward
from tafa.methods import registry
from tafa.methods.ddt import Ddt, SoftActor, SoftTree
from tafa.testing import Contract
from tafa.testing.contract import LAM
from tafa.trees.tree import Leaf, Split, choices
from tests import problems
from tests.tree_policies import QUICK_DDT as QUICK


class TestContract(Contract):
    method = QUICK

    def test_the_soft_tree_is_kept_beside_the_crisp_one(self, run, tmp_path):
        problem, agent, _ = run
        storage.save(agent, tmp_path / "agent.npz")
        rewards = [
            validation_reward(Agent(each.companions["soft"], each.predictor), problem, LAM)
            for each in (agent, storage.load(tmp_path / "agent.npz"))
        ]
        assert rewards[0] == rewards[1]
        assert agent.policy.leaves <= 4


def test_leaf_weights_sum_to_one_and_numpy_agrees_with_torch():
    problem = problems.clinic(False).problem
    actor = SoftActor(problem, 0, Ddt(max_leaves=11), np.random.default_rng(0))
    inputs = State.reveal(problem.features, problem.valid.x, np.arange(6) % 2 == 0).inputs()
    weights = actor.soft().leaf_weights(inputs)
    assert weights.shape[1] == 8
    np.testing.assert_allclose(weights.sum(axis=1), 1, atol=1e-6)
    expected = actor.logits(torch.tensor(inputs)).detach()
    np.testing.assert_allclose(weights @ actor.soft().logits, expected, atol=1e-5)


@pytest.mark.parametrize(("steepness", "bought"), [(3.0, [0, 1]), (-3.0, [1, 0])])
def test_a_crisp_node_goes_where_the_soft_one_leans(steepness, bought):
    soft = SoftTree(
        -1, np.array([[0.0, -2]]), np.ones(1), steepness, np.eye(3)[:2] + np.eye(3)[2] / 2
    )
    inputs = np.array([[9, -0.51], [9, -0.49]], np.float32)
    assert {*soft.crisp().low.wants, *soft.crisp().high.wants} == {0, 1}
    assert choices(soft.crisp(), inputs, np.ones((2, 2)), np.arange(2)).tolist() == bought
    assert soft.leaf_weights(inputs).argmax(axis=1).tolist() == bought


def test_it_finds_the_best_tree_for_switch():
    setup = problems.switch()
    agent = registry.fit(replace(QUICK, steps=40_000, rounds=20, entropy=0.15), setup, 0.05)
    assert agent.policy.trees == [Split(0, 0.5, Leaf([1]), Leaf([2]))]
    assert {row["metric"] for row in setup.tables["learning_curve"]} == {"reward", "soft_reward"}
