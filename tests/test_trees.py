from dataclasses import replace

import numpy as np
import pytest

from tafa.core import Prices
from tafa.trees.policy import TreePolicy
from tafa.trees.pruning import prune
from tafa.trees.tree import Leaf, Split, choices, ranking
from tests import problems
from tests.tree_policies import purchases, random_policy

BOUGHT = 4  # on SWITCH, the first column of the bought mask


def pruned_on_switch(*trees, staged=False):
    problem = problems.switch().problem
    return prune(TreePolicy(problem.features, problem.prices, 0, list(trees), staged), problem)


def test_a_ranking_ends_where_stopping_comes():
    assert ranking(np.array([1.0, -1, 3, 0])) == Leaf([2, 0])


def test_a_template_buys_its_cheapest_feature_and_a_ranking_its_first():
    offers = np.array([[3, 2, 2], [np.inf, np.inf, 5], [np.inf] * 3])
    bought = [
        choices(Leaf([0, 1, 2], is_template), offers, offers, np.arange(3)).tolist()
        for is_template in (True, False)
    ]
    assert bought == [[1, 2, -1], [0, 2, -1]]


def test_a_test_on_a_feature_that_is_never_bought_goes():
    assert pruned_on_switch(Split(3, 0.5, Leaf([1]), Leaf([2]))).trees == [Leaf([1])]


def test_a_split_whose_sides_buy_the_same_goes():
    same_next = Split(0, 0.5, Leaf([0, 1, 2], True), Leaf([0, 1, 3], True))
    assert pruned_on_switch(same_next, staged=True).leaves == 1
    assert pruned_on_switch(same_next).leaves == 2
    assert pruned_on_switch(Split(BOUGHT + 1, 0.5, Leaf([1]), Leaf([]))).trees == [Leaf([1])]


def test_leaves_are_summed_over_the_stages_that_buy_anything():
    branch = Split(0, 0.5, Leaf([1]), Leaf([2]))
    policy = pruned_on_switch(branch, Leaf([3]), Leaf([0]), branch, staged=True)
    assert (policy.leaves, policy.stages) == (3, range(1, 3))
    assert pruned_on_switch(Leaf([0]), staged=True).trees == [Leaf([])]


def test_thresholds_are_rounded_but_never_onto_a_value():
    (tree,) = pruned_on_switch(Split(0, 0.0312345, Leaf([1]), Leaf([2]))).trees
    assert tree.threshold == 0.5


@pytest.mark.parametrize("staged", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_pruning_keeps_every_purchase_and_leaves_nothing_idle(seed, staged):
    problem = problems.clinic(False).problem
    policy = random_policy(problem, seed, staged)
    smaller, x = prune(policy, problem), problem.train.x
    expected = purchases(policy, problem, x)
    assert purchases(smaller, problem, x) == expected
    assert smaller.leaves < policy.leaves

    def without_one_split(node):
        if isinstance(node, Split):
            yield from (node.low, node.high)
            yield from (replace(node, low=low) for low in without_one_split(node.low))
            yield from (replace(node, high=high) for high in without_one_split(node.high))

    for place, tree in enumerate(smaller.trees):
        for cut in without_one_split(tree):
            trees = [*smaller.trees[:place], cut, *smaller.trees[place + 1 :]]
            assert purchases(replace(smaller, trees=trees), problem, x) != expected


@pytest.mark.parametrize("staged", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_the_fused_path_equals_the_evaluator(seed, staged):
    clinic = problems.clinic(False).problem
    for problem in (clinic, replace(clinic, prices=Prices.unit(6))):
        policy, x = random_policy(problem, seed, staged), problem.valid.x
        assert [policy.decide(row).tolist() for row in x] == purchases(policy, problem, x)
