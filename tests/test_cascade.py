from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from tafa.core import Prices
from tafa.core.decisions import DecisionTask, Rescored
from tafa.evaluation.rollout import rollout
from tafa.methods import registry
from tafa.methods.cascade import Cascade
from tafa.methods.cascade.stopping import best_stops, held_to_mean, stops_in_rounds
from tafa.testing import Contract
from tests import problems

QUICK = Cascade(tuning_steps=100)


class TestContract(Contract):
    method = QUICK


def log_of(setup, lam, method=QUICK):
    return rollout(registry.fit(method, setup, lam), setup.problem, setup.problem.valid)


@pytest.mark.parametrize("seed", range(10))
def test_the_last_bar_is_the_best_there_is_and_the_total_is_what_the_bars_give(seed):
    rng = np.random.default_rng(seed)
    uncertainty, totals = rng.integers(4, size=(3, 30)) / 4, rng.random((3, 30))

    def total(bars, first=0):
        stops = [*(uncertainty[first:-1] <= np.array(bars)[:, None]), np.ones(30, bool)]
        return totals[first + np.argmax(stops, axis=0), np.arange(30)].mean()

    stops = best_stops(uncertainty, np.zeros((3, 30), int), 1, totals)
    bars, found = stops.bars[:, 0], stops.total
    options = np.arange(-1, 4) / 4
    assert found == pytest.approx(total(bars))
    assert total(bars[1:], 1) == pytest.approx(min(total([bar], 1) for bar in options))
    assert found == pytest.approx(min(map(total, product(options, bars[1:]))))


def test_it_finds_a_pair_that_is_of_use_only_together():
    assert (log_of(problems.xor(), 0.05).bought == [False, True, True, False]).all()


def test_a_case_stops_as_soon_as_it_is_sure():
    setup = problems.switch()
    early, fixed = log_of(setup, 0.05), log_of(setup, 0.05, replace(QUICK, stops_early=False))
    assert max(early.loss.mean(), fixed.loss.mean()) < 0.02
    assert (set(early.cost), set(fixed.cost)) == ({2, 3}, {3})


def test_a_hurdle_keeps_out_what_only_seems_to_help():
    assert (log_of(problems.one_bit(), 0, replace(QUICK, hurdle=8)).cost == 1).all()


def test_it_buys_a_substitute_for_an_empty_value_and_only_then():
    setup = problems.stand_in()
    log, is_empty = log_of(setup, 0.02), np.isnan(setup.problem.valid.x[:, 0])
    assert log.bought[:, 0].all()
    assert (log.bought[:, 1] == is_empty).all()


def test_what_is_free_is_taken_at_any_lam():
    setup = problems.one_bit()
    setup = replace(setup, problem=replace(setup.problem, prices=Prices.of([1, 1, 1, 0])))
    assert (log_of(setup, 5).bought == [False, False, False, True]).all()


@pytest.mark.parametrize("max_rounds", [1, 2])
def test_a_round_need_not_be_worth_the_tests_that_are_never_ordered(max_rounds):
    setup = problems.one_bit()
    task = DecisionTask(2, regrets=10 * (1 - np.eye(2)))
    prices = Prices.of([1, 100, 100, 100])
    problem = replace(setup.problem, task=task, prices=prices, max_rounds=max_rounds)
    predictor = Rescored(problem.features, task, setup.predictor)
    log = log_of(replace(setup, problem=problem, predictor=predictor), 1)
    assert (log.bought == [True, False, False, False]).all()


@pytest.mark.parametrize("share", [0, 0.3, 0.7, 2])
@pytest.mark.parametrize("max_rounds", [None, 1, 2])
def test_a_mean_ceiling_is_kept_and_nearly_spent(share, max_rounds):
    rng = np.random.default_rng(0)
    uncertainty, groups = rng.random((5, 400)), rng.integers(2, size=(5, 400))
    prices = np.array([1.0, 5.0, 2.0, 3.0])
    totals = rng.random((5, 400)) - np.array([0, 1, 2, 3, -9])[:, None] / 10
    given = uncertainty, groups, 2, totals
    free = stops_in_rounds(*given, prices, max_rounds) if max_rounds else best_stops(*given)

    def mean_cost(stops):
        total = 0
        for row in range(400):
            for stage, price in enumerate(prices):
                start = list(stops.rounds).index(stops.rounds[stage])
                if uncertainty[start, row] <= stops.bars[stage, groups[start, row]]:
                    break
                total += price
        return total / 400

    held = held_to_mean(free, uncertainty, groups, prices, share * mean_cost(free))
    wanted = min(share, 1) * mean_cost(free)
    assert mean_cost(free) > 1
    assert wanted - prices.sum() / 400 <= mean_cost(held) <= wanted


def test_a_ceiling_cuts_the_order_short():
    assert log_of(problems.switch(), 0.01, replace(QUICK, ceiling=2.5)).cost.max() == 2
