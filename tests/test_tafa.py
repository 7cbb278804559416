from dataclasses import replace

import pytest

from tafa.core import TafaError
from tafa.evaluation.rollout import rollout, validation_reward
from tafa.methods import registry
from tafa.methods.static import Static
from tafa.methods.tafa import Tafa
from tafa.testing import Contract
from tests import problems


class TestContract(Contract):
    method = Tafa(templates=16, tuning_steps=50)


@pytest.mark.parametrize(("problem", "features"), [(problems.xor, 3), (problems.switch, 2)])
def test_it_buys_just_what_the_label_needs(problem, features):
    setup = problem()
    log = rollout(
        registry.fit(TestContract.method, setup, 0.05), setup.problem, setup.problem.valid
    )
    assert (log.predictions.argmax(axis=1) == setup.problem.valid.y).all()
    assert (log.cost == features).all()
    assert not log.bought[:, 3].any()


def test_it_beats_the_best_fixed_set_on_cube():
    setup = problems.cube()
    tafa, static = (
        validation_reward(registry.fit(method, setup, 0.06), setup.problem, 0.06)
        for method in (Tafa(candidates=1000, search_rows=1500), Static())
    )
    assert tafa > static + 0.05


@pytest.fixture
def blunt():
    """A problem whose common predictor has much to gain from tuning."""
    setup = problems.clinic()
    network = setup.predictor.network
    network = replace(network, weights=[w / 2 for w in network.weights])
    return replace(setup, predictor=replace(setup.predictor, network=network))


@pytest.mark.parametrize("rows", ["own", "any"])
def test_tuning_gives_a_better_reward(blunt, rows):
    frozen, tuned = (
        registry.fit(Tafa(tuning_steps=steps, tuning_rows=rows), blunt, 0.02) for steps in (0, 200)
    )
    assert frozen.predictor is blunt.predictor
    rewards = [validation_reward(agent, blunt.problem, 0.02) for agent in (frozen, tuned)]
    assert rewards[1] > rewards[0]


@pytest.mark.parametrize("lam", [0.002, 0.02])
def test_the_neighbours_losses_are_those_that_the_validation_rows_prefer(blunt, lam):
    agent, problem = registry.fit(Tafa(tuning_steps=200), blunt, lam), blunt.problem
    rewards = [
        validation_reward(
            replace(agent, policy=agent.policy.scored_by(each, problem.train)), problem, lam
        )
        for each in (blunt.predictor, agent.predictor)
    ]
    assert rewards[0] != rewards[1]
    assert validation_reward(agent, problem, lam) == pytest.approx(max(rewards))


def test_tuning_every_round_needs_a_search_of_its_own():
    with pytest.raises(TafaError, match="pooled_lams"):
        Tafa(tune_every_round=True)
    method = Tafa(candidates=6, pooled_lams=(), tune_every_round=True, tuning_steps=100)
    setup = problems.clinic()
    assert method.select(setup, method.prepare(setup), 0.02)[1] is not setup.predictor
