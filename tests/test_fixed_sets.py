"""cae and permutation."""

from dataclasses import replace

import numpy as np
import pytest

from tafa.core import Prices, Setup
from tafa.methods.cae import Cae
from tafa.methods.permutation import Permutation
from tafa.methods.static import Static
from tafa.testing import Contract
from tests import problems

CAE = Cae(sizes=(1, 4), width=16, steps=80, tuning_steps=10, rate=0.03)
PERMUTATION = Permutation(sizes=(1, 2, 4), draws=2, tuning_steps=10)


class TestCaeContract(Contract):
    method = CAE


class TestPermutationContract(Contract):
    method = PERMUTATION


def test_cae_finds_two_features_that_are_useless_alone():
    (chosen,) = replace(CAE, steps=400).select(problems.xor(), [2])
    assert sorted(chosen) == [1, 2]


def test_cae_does_not_fill_a_set_with_the_lowest_numbers():
    x = np.random.default_rng(0).normal(size=(600, 30))
    setup = Setup(problems.make_problem(x, (x[:, 29] > 0).astype(int)), None)
    (chosen,) = CAE.select(setup, [8])
    assert chosen[0] == 29 and not {0, 1, 2} <= set(chosen)


def test_permutation_buys_the_most_important_feature_first():
    setup = problems.twins(1)
    *_, largest = PERMUTATION.prepare(setup)
    assert largest["agent"].policy.order.tolist() == [1, 0, 2]


def test_permutation_ranks_noise_last():
    assert PERMUTATION.ranking(problems.switch())[-1] == 3


@pytest.mark.parametrize("prices", [Prices.unit(4), Prices.of([1, 1, 3, 1])])
@pytest.mark.parametrize("method", [PERMUTATION, Static(tuning_steps=0)])
def test_what_is_shared_with_a_cap_fills_it_and_never_passes_it(method, prices):
    setup = problems.switch()
    setup = replace(setup, problem=replace(setup.problem, prices=prices))
    capped = replace(setup, problem=setup.problem.capped(2))
    agent = method.fit(capped, method.under_cap(capped, method.prepare(setup)), 0)
    assert 1 <= prices.price[agent.policy.order].sum() <= 2
