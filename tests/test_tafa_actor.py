from dataclasses import replace

import numpy as np
import pytest

from tafa.core import Prices
from tafa.evaluation.rollout import validation_reward
from tafa.methods import registry
from tafa.methods.tafa_actor import Learner, TafaActor
from tafa.trainers.soft_masks import SoftPredictor
from tests import problems
from tests.tree_policies import TEACHER, StudentContract

LAM = 0.05
QUICK = {"width": 16, "warm_steps": 60, "steps": 20, "warm_rate": 0.03, "rounds": 2}


class TestContract(StudentContract):
    method = TafaActor(**QUICK)


def test_it_learns_to_follow_a_switch():
    setup = problems.switch()
    agent = TafaActor(**QUICK).fit(setup, registry.fit(TEACHER, setup, LAM), LAM)
    assert validation_reward(agent, setup.problem, LAM) > -0.12


def test_refinement_charges_a_panels_fee_once():
    setup = problems.xor()
    problem = replace(setup.problem, prices=Prices.of([0, 0, 0, 0], {(1, 2): 10}))
    rows, held, losses = problem.train[:8], np.zeros((8, 4), bool), []
    for lam in 0, 1:
        learner = Learner(
            TafaActor(), replace(setup, problem=problem), np.ones((1, 4), bool), 0, lam
        )
        losses.append(
            learner._loss(SoftPredictor(setup), rows, held, np.random.default_rng(0)).item()
        )
    assert losses[1] - losses[0] == pytest.approx(10)


@pytest.mark.parametrize(("optimize", "left"), [(True, [0, 1, 2]), (False, [0, 1, 2, 3])])
def test_refinement_takes_noise_out_of_a_template_unless_templates_are_fixed(optimize, left):
    settings = TafaActor(**QUICK | {"steps": 100}, optimize_templates=optimize)
    learner = Learner(settings, problems.xor(), np.ones((1, 4), bool), 0, LAM)
    *_, agent = learner.refine(np.random.default_rng(0))
    assert np.flatnonzero(agent.policy.templates[0]).tolist() == left
