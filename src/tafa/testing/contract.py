"""What every method promises. The evaluator itself sees to the bill and the cap."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pytest

from tafa.core import STOP, Agent, Array, Policy, Prices, Problem, Rows, Setup, storage
from tafa.evaluation.episodes import LiveEpisode
from tafa.evaluation.rollout import Rollout, rollout
from tafa.methods import registry
from tafa.testing import problems

LAM = 0.02
BATCH, SINGLE_CASES = 120, 16  # the rows that are run together, and those also run alone and live
Run: TypeAlias = tuple[Problem, Agent, Rollout]


def assert_same(one: Rollout, other: Rollout) -> None:
    assert [each.tolist() for each in one.purchases] == [each.tolist() for each in other.purchases]
    np.testing.assert_array_equal(one.predictions, other.predictions)


def live_purchases(policy: Policy, problem: Problem, row: Array, known: Array) -> list[int]:
    """Return what a case buys when its values arrive one at a time."""
    episode, purchases = LiveEpisode(problem.features, problem.prices), list[int]()
    values = [each.tolist() for each in np.split(row, problem.features.starts[1:-1])]
    for feature in np.flatnonzero(known).tolist():
        episode.reveal(feature, values[feature])
    for left in range(problem.max_rounds or len(values), 0, -1):
        if episode.bill.offers.min() == np.inf:
            break
        if problem.max_rounds:
            order = episode.next_order(policy, left)
        else:
            order = policy.choose(episode.state, episode.bill).tolist()
        if order in ([], [STOP]):
            break
        for feature in order:
            episode.buy(feature, values[feature])
        purchases += order
    return purchases


def assert_same_in_any_company(agent: Agent, problem: Problem, with_known: bool) -> None:
    """Compare the whole batch with random smaller ones, with cases alone and with live ones."""
    rows, rng = problem.valid[:BATCH], np.random.default_rng(0)
    is_aided = with_known & (rng.random((len(rows), 1)) < 0.25)
    known = is_aided & (rng.random((len(rows), len(problem.features))) < 0.3)

    def purchases(cases: Array) -> list[list[int]]:
        log = rollout(agent, problem, rows[cases], known[cases] if with_known else None)
        return [each.tolist() for each in log.purchases]

    expected = purchases(np.arange(len(rows)))
    for size in (2, 7, 33):
        cases = rng.choice(len(rows), size)
        assert purchases(cases) == [expected[case] for case in cases]
    for case in range(SINGLE_CASES):
        assert purchases(np.array([case])) == [expected[case]]
        assert live_purchases(agent.policy, problem, rows.x[case], known[case]) == expected[case]


class Contract:
    """Inherit it in a class whose name starts with `Test`, and set `method` to an instance."""

    method: Any = None
    honours_weights: bool | None = None  # with None, only a built-in method is held to them

    @classmethod
    def fit(cls, setup: Setup, lam: float) -> Agent:
        """A student overrides this, to fit its teacher first."""
        return registry.fit(cls.method, setup, lam)

    @classmethod
    def needs(cls, *abilities: str) -> None:
        if reason := cls.method.refusal(abilities):
            pytest.skip(reason)

    @classmethod
    def suited(cls, setup: Setup) -> Setup:
        """Drop the prices or the cap, if the method does not support them."""
        given, supports = setup.problem.prices, cls.method.supports
        prices = given if "prices" in supports else Prices.unit(len(given.price))
        prices = replace(prices, cap=given.cap if "caps" in supports else np.inf)
        return replace(setup, problem=replace(setup.problem, prices=prices))

    @classmethod
    def clinic(cls, regression: bool) -> Setup:
        return cls.suited(problems.clinic(regression))

    @classmethod
    @cache
    def fitted_to_ties(cls, max_rounds: int | None) -> tuple[Problem, Agent]:
        setup = cls.suited(problems.ties())
        problem = replace(setup.problem, max_rounds=max_rounds)
        return problem, cls.fit(replace(setup, problem=problem), LAM)

    @classmethod
    @cache
    def fitted(cls, regression: bool) -> Run:
        cls.needs(*["regression"] * regression)
        setup = cls.clinic(regression)
        agent = cls.fit(setup, LAM)
        return setup.problem, agent, rollout(agent, setup.problem, setup.problem.valid)

    @pytest.fixture(params=[False, True], ids=["classes", "regression"])
    def run(self, request: pytest.FixtureRequest) -> Run:
        return self.fitted(request.param)

    def test_buying_beats_buying_nothing(self, run: Run) -> None:
        problem, _, log = run
        common, nothing = self.clinic(problem.task.is_regression).predictor, np.zeros(6, bool)
        assert log.reward(LAM) > -common.losses(problem.valid, nothing).mean() + 0.05

    def test_values_not_bought_change_nothing(self, run: Run) -> None:
        problem, agent, log = run
        rows = problem.valid
        noise = np.random.default_rng(0).normal(0, 9, rows.x.shape).astype(np.float32)
        changed = np.where(log.bought[:, problem.features.owner], rows.x, noise)
        assert_same(log, rollout(agent, problem, Rows(changed, rows.y)))

    def test_a_cap_below_every_price_buys_nothing(self) -> None:
        self.needs("caps")
        setup = problems.twins(0)
        problem = replace(setup.problem, prices=Prices.of(np.ones(3), cap=0.5), first_feature=0)
        agent = self.fit(replace(setup, problem=problem), LAM)
        assert not rollout(agent, problem, problem.valid).bought.any()

    def test_known_features_are_not_bought_again(self, run: Run) -> None:
        self.needs("known")
        problem, agent, _ = run
        log = rollout(agent, problem, problem.valid, known=np.isin(np.arange(6), [1, 4]))
        assert not {1, 4} & set(np.concatenate(log.purchases))

    def test_a_case_alone_is_decided_as_in_a_batch(self, run: Run) -> None:
        problem, agent, _ = run
        assert_same_in_any_company(agent, problem, "known" in self.method.supports)

    @pytest.mark.parametrize("max_rounds", [None, 3])
    def test_ties_are_broken_alike_alone_in_a_batch_and_live(self, max_rounds: int | None) -> None:
        self.needs(*["rounds"] * bool(max_rounds))
        problem, agent = self.fitted_to_ties(max_rounds)
        assert_same_in_any_company(agent, problem, "known" in self.method.supports)

    def test_the_weights_decide_what_is_bought(self) -> None:
        is_built_in = type(self.method).__module__.startswith("tafa.")
        if not (is_built_in if self.honours_weights is None else self.honours_weights):
            pytest.skip("it does not claim to honour weights")
        problem, agent = self.fitted_to_ties(None)
        log = rollout(agent, problem, problem.valid)
        assert log.mean(log.bought[:, 0] | log.bought[:, 1]) > 0.5
        assert log.mean(log.loss) < 0.45  # x0 alone leaves 0.34 of 0.69, and x2 removes none

    def test_the_fused_path_equals_the_evaluator(self, run: Run) -> None:
        problem, agent, log = run
        if agent.policy.decide(problem.valid.x[0]) is None:
            pytest.skip("this policy has no fused path")
        assert_same(log, rollout(agent, problem, problem.valid, fused=True))
        for row, bought, predicted in zip(
            problem.valid.x, log.purchases, log.predictions, strict=True
        ):
            np.testing.assert_array_equal(agent.policy.decide(row), bought)
            np.testing.assert_allclose(
                agent.predictor.predict_one(row, bought), predicted, atol=1e-4
            )

    def test_a_stored_agent_decides_the_same(self, run: Run, tmp_path: Path) -> None:
        problem, agent, log = run
        storage.save(agent, tmp_path / "agent.npz")
        assert_same(log, rollout(storage.load(tmp_path / "agent.npz"), problem, problem.valid))

    def test_the_same_seed_gives_the_same_log(self) -> None:
        problem, _, log = self.fitted(False)
        assert_same(log, rollout(self.fit(self.clinic(False), LAM), problem, problem.valid))

    @pytest.mark.parametrize("cheap", [0, 1])
    def test_of_two_identical_columns_the_cheap_one_is_bought(self, cheap: int) -> None:
        self.needs("prices")
        setup = problems.twins(cheap)
        # At this λ either column is worth its price, so only a comparison picks the right one.
        log = rollout(self.fit(setup, 0.004), setup.problem, setup.problem.valid)
        assert log.bought[:, cheap].all()
        assert not log.bought[:, 1 - cheap].any()
