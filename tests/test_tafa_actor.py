import numpy as np
import pytest

from tafa.evaluation.rollout import validation_reward
from tafa.methods import registry
from tafa.methods.tafa_actor import Learner, TafaActor
from tests import problems
from tests.test_tafa_interp import TEACHER, StudentContract

LAM = 0.05
QUICK = {"width": 16, "warm_steps": 60, "steps": 20, "warm_rate": 0.03, "rounds": 2}


class TestContract(StudentContract):
    method = TafaActor(**QUICK)


def test_it_learns_to_follow_a_switch():
    setup = problems.switch()
    agent = TafaActor(**QUICK).fit(setup, registry.fit(TEACHER, setup, LAM), LAM)
    assert validation_reward(agent, setup.problem, LAM) > -0.12


@pytest.mark.parametrize(("optimize", "left"), [(True, [0, 1, 2]), (False, [0, 1, 2, 3])])
def test_refinement_takes_noise_out_of_a_template_unless_templates_are_fixed(optimize, left):
    settings = TafaActor(**QUICK | {"steps": 100}, optimize_templates=optimize)
    learner = Learner(settings, problems.xor(), np.ones((1, 4), bool), 0, LAM)
    *_, agent = learner.refine(np.random.default_rng(0))
    assert np.flatnonzero(agent.policy.templates[0]).tolist() == left
