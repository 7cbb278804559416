import numpy as np
import pytest

from tafa.core import State, TafaError
from tafa.evaluation.rollout import rollout
from tafa.methods import registry
from tafa.methods.exact_greedy import ExactGreedy, ExactGreedyPolicy
from tests import problems


def test_its_information_is_the_mean_drop_in_entropy():
    setup = problems.cube(60_000)
    policy, problem = registry.fit(ExactGreedy(), setup, 0.06).policy, setup.problem

    def state(*bought):
        return State.reveal(problem.features, problem.train.x, np.isin(range(20), bought))

    def entropy(*bought):
        return problem.task.uncertainty(setup.predictor.predict(state(*bought))).mean()

    expected = policy.information(state(6)).mean(axis=0)
    for feature in (0, 3, 7, 9, 15):
        assert expected[feature] == pytest.approx(entropy(6) - entropy(6, feature), abs=0.01)


def test_it_comes_near_the_accuracy_of_all_features_with_five():
    setup = problems.cube()
    log = rollout(registry.fit(ExactGreedy(), setup, 0.06), setup.problem, setup.problem.valid)
    assert (log.predictions.argmax(axis=1) == setup.problem.valid.y).mean() > 0.86
    assert 4.7 < log.cost.mean() < 5.3
    assert not log.bought[:, 10:].any()


def test_rounding_does_not_decide_its_ties(monkeypatch):
    setup, information = problems.cube(), ExactGreedyPolicy.information
    agent, cases = registry.fit(ExactGreedy(), setup, 0.06), setup.problem.valid[:100]

    def bought(error):
        monkeypatch.setattr(
            ExactGreedyPolicy, "information", lambda *given: information(*given) + error
        )
        return rollout(agent, setup.problem, cases).bought

    rising = np.linspace(0, 1e-11, 20)
    assert np.array_equal(bought(rising), bought(-rising))


def test_it_refuses_other_data():
    with pytest.raises(TafaError, match="only on the cube data"):
        registry.fit(ExactGreedy(), problems.xor(), 0.06)
