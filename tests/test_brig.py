from tafa.evaluation.rollout import rollout
from tafa.methods.brig import Brig
from tafa.testing import Contract
from tests import problems

QUICK = Brig(width=32, steps=60, rate=0.01, check_rows=300)


class TestContract(Contract):
    method = QUICK


def test_it_opens_with_the_switch_and_one_fit_serves_each_lam():
    setup = problems.switch()
    chain, valid = QUICK.prepare(setup), setup.problem.valid
    thrifty, idle = (rollout(QUICK.fit(setup, chain, x), setup.problem, valid) for x in (0.05, 0.9))
    assert [each.tolist() for each in thrifty.purchases] == [[0, 1 + x] for x in valid.x[:, 0]]
    assert not idle.cost.any()
