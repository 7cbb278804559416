"""Fits any method at any λ on one split of a user's rows, and does no work twice."""

from dataclasses import replace
from typing import Any

import numpy as np

from tafa.core import Agent, Method, Predictor, Problem, Rows, Setup
from tafa.core.contracts import random_stream
from tafa.evaluation.first_feature import NONE, first_feature
from tafa.methods import registry
from tafa.predictors.choice import fit_predictor

SMALL_ROWS = 1000  # below this, choices are cross-validated and the planner is not tried
# Extra training rows with more blanks, so that models know what to do when a value fails to come.
BLANKED_ROWS, BLANKED_CELLS = 0.1, 0.15
# These make no choice that the rows they were fitted on would mislead, if the predictor is linear.
IN_SAMPLE = ("static", "tafa-plus")


class Workshop:
    def __init__(self, problem: Problem, predictor: Any, seed: int, budget: float | None) -> None:
        """`predictor` is a kind, or a scikit-learn estimator."""
        self.seed, self.budget = seed, np.inf if budget is None else budget
        self.is_small = len(problem.train) + len(problem.valid) < SMALL_ROWS
        self.is_linear = isinstance(predictor, str) and predictor == "gaussian"
        self.problem, self._pooled = problem, None
        if self.is_small and self.is_linear:
            # So few rows cannot be spared for validation where nothing needs it.
            rows = Rows.join(problem.train, problem.valid)
            self._pooled = replace(problem, train=rows, valid=rows)
        if not self.is_linear:
            self.problem = replace(problem, train=_with_blanks(problem, seed))
        rng = random_stream(seed, "predictor")
        self.predictor: Predictor = fit_predictor(predictor, self._pooled or self.problem, rng)
        self._shared: dict[str, Any] = {}
        self._agents: dict[tuple[str, float], Agent] = {}

    def agent(self, wanted: str | Method, lam: float) -> Agent:
        """`wanted` is a method's name, or a method with settings of the user's own."""
        key = repr(wanted)
        if (key, lam) not in self._agents:
            method, setup = self.method(wanted), self._setup(wanted)
            if teacher := method.taught_by():
                shared = self.agent(teacher[0], lam)
            else:
                if key not in self._shared:
                    self._shared[key] = method.prepare(setup)
                shared = self._shared[key]
            self._agents[key, lam] = method.fit(setup, shared, lam)
        return self._agents[key, lam]

    def method(self, wanted: str | Method) -> Method:
        """With schedules that a person can wait for, and λ on the scale of the prices."""
        if isinstance(wanted, Method):
            return wanted
        tuning = 0 if self.is_small else 1500
        search = {"candidates": 200 if self.is_small else 600, "rounds": 3}
        plus: dict[str, Any] = {
            "shared_tuning_steps": tuning,
            "tuning_steps": 0,
            "fall_back": False,
        }
        plus["choose_first"] = not self._budget_binds
        if self.is_small:
            plus |= {"check_rows": 0}
        if self._pooled:
            # Under a linear model the losses vary slowly, so many neighbours average out the noise.
            plus["ks"] = (int(np.clip(len(self._pooled.train) // 3, 10, 100)),)
        lams = tuple(np.array([0.01, 0.06, 0.2]) / self.problem.prices.typical)
        planning = {"steps": 1200, "tuning_steps": 2000, "joint_steps": 0}
        settings: dict[str, dict[str, Any]] = {
            "static": {"max_size": 64, "search_rows": 2500, "tuning_steps": tuning},
            "tafa": {**search, "pooled_lams": lams, "tuning_steps": 0, "neighbour_rows": 20_000},
            "tafa-plus": search | plus,
            "planner": planning | {"rounds": 3, "check_rows": 1500},
        }
        return registry.create(wanted, **settings.get(wanted, {}))

    @property
    def _budget_binds(self) -> bool:
        """Whether some single feature is too dear to buy for every case."""
        return bool(self.problem.prices.alone.max() > self.budget)

    def _setup(self, wanted: str | Method) -> Setup:
        """What every case buys, a fixed set or an opening feature, must fit in the budget."""
        problem = self._pooled if self._pooled and wanted in IN_SAMPLE else self.problem
        setup, prices = Setup(problem, self.predictor, self.seed), problem.prices
        capped = replace(problem, prices=replace(prices, cap=min(prices.cap, self.budget)))
        if wanted == "static":
            return replace(setup, problem=capped)
        if self._budget_binds:
            first = first_feature(replace(setup, problem=capped), 0.04 / prices.typical)
            problem = replace(problem, first_feature=None if first == NONE else first)
        return replace(setup, problem=problem)


def _with_blanks(problem: Problem, seed: int) -> Rows:
    rng, train = random_stream(seed, "blanks"), problem.train
    copies = train.sample(int(BLANKED_ROWS * len(train)), rng)
    lost = rng.random((len(copies), len(problem.features))) < BLANKED_CELLS
    x = np.where(lost[:, problem.features.owner], np.float32(np.nan), copies.x)
    return Rows.join(train, Rows(x, copies.y))
