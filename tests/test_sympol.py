from dataclasses import replace

import numpy as np
import pytest
import torch

from tafa.core import State
from tafa.evaluation.rollout import validation_reward
from tafa.methods import registry
from tafa.methods.sympol import HardActor, Sympol, entmax, entmax_tangent
from tafa.testing import Contract
from tafa.trainers.ppo import best_legal
from tafa.trees.tree import Leaf, Split
from tests import problems
from tests.tree_policies import QUICK_SYMPOL as QUICK


class TestContract(Contract):
    method = QUICK


@pytest.fixture
def untrained():
    problem, rng = problems.clinic(False).problem, np.random.default_rng(0)
    bought = (rng.random((len(problem.valid), 6)) < 0.5) | (np.arange(6) == 0)
    state = State.reveal(problem.features, problem.valid.x, bought)
    bill = problem.prices.bill(bought, np.zeros_like(bought), None)._replace(paid=bought)
    return HardActor(problem, 0, Sympol(max_leaves=16), rng), state, bill


def test_the_forward_pass_is_exactly_the_exported_tree(untrained):
    actor, state, bill = untrained
    logits = actor.logits(torch.tensor(state.inputs())).detach().numpy()
    leaves = actor.weights["leaves"].detach().numpy()
    assert (logits[:, None] == leaves).all(axis=2).any(axis=1).all()
    assert len(np.unique(logits, axis=0)) > 4
    np.testing.assert_array_equal(actor.policy().choose(state, bill), best_legal(logits, bill))


def test_scores_thresholds_and_leaves_all_get_gradients(untrained):
    actor, state, _ = untrained
    (actor.logits(torch.tensor(state.inputs())) ** 2).sum().backward()
    assert all(weight.grad.abs().sum() > 0 for weight in actor.weights.values())


def test_entmax_is_sparse_and_its_tangent_has_its_slope():
    scores = torch.tensor([[1.0, 0.5, 0.2, -4]], dtype=torch.float64)
    assert entmax(scores).sum() == pytest.approx(1)
    assert (entmax(scores) > 0).tolist() == [[True, True, True, False]]
    slopes = torch.autograd.functional.jacobian(entmax_tangent, scores)[0, :, 0]
    step = 1e-6 * torch.eye(4, dtype=torch.float64)
    torch.testing.assert_close(slopes.T, (entmax(scores + step) - entmax(scores - step)) / 2e-6)


def test_it_finds_the_best_tree_for_switch():
    # Some runs settle for one leaf that buys both branches, so it gets three.
    setup = problems.switch()
    method = replace(QUICK, max_leaves=16, steps=30_000, rounds=10, entropy=0.15)
    agents = [registry.fit(method, replace(setup, seed=seed), 0.05) for seed in range(3)]
    best = max(agents, key=lambda agent: validation_reward(agent, setup.problem, 0.05))
    assert best.policy.trees == [Split(0, 0.5, Leaf([1]), Leaf([2]))]
