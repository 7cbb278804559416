"""Fits any predictor, and any method at any λ, to some of a user's rows. No work is done twice."""

from copy import copy
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tafa.core import (
    Agent,
    Method,
    Predictor,
    PredictorFitter,
    Problem,
    Rows,
    Setup,
    TableFacts,
    TafaError,
    Variant,
)
from tafa.core.decisions import Rescored
from tafa.core.errors import unknown
from tafa.core.fitters import SMALL_ROWS
from tafa.core.sampling import random_stream, with_blanks
from tafa.estimator.population import hold_out
from tafa.estimator.screening import screen_for, widened, widened_agent
from tafa.evaluation.first_feature import NONE, first_feature
from tafa.evaluation.rollout import Rollout, rollout
from tafa.methods import registry
from tafa.predictors import boosting
from tafa.runtime.blend import Blend, Mix
from tafa.runtime.trees import prior
from tafa.templates.free import FreeFirst

VALID_SHARE, ENOUGH_VALID = 0.2, 3000
# Extra training rows with more blanks, so that models know what to do when a value fails to come.
BLANKED_ROWS = 0.1
CLEAREST, CLARITY_ROWS = 4, 5000


class Terms(NamedTuple):
    """What holds for every candidate."""

    kinds: list[PredictorFitter]  # the predictors to choose among
    seed: int
    budget: float | None
    is_auto: bool  # whether the method is ours to choose, and so to improve on
    blends: bool  # whether the final answers are blended
    copies: float = 1.0  # of each of the user's rows, on average

    def is_small(self, cases: Problem) -> bool:
        return round(len(cases.train) / self.copies) < SMALL_ROWS


class Fold:
    """On a wide table, all that it holds and fits has only the features that passed its screen."""

    guide: Predictor  # the predictor that methods are given
    is_linear = False  # whether that is

    def __init__(self, cases: Problem, rows: Rows, held: Rows | None, terms: Terms) -> None:
        """`cases` has all the table's rows. Without `held`, its own validation rows score it."""
        seed = self.seed = terms.seed
        self.copies = terms.copies
        share = min(VALID_SHARE, ENOUGH_VALID * self.copies / len(rows))
        train, valid = hold_out(rows, cases.task.is_regression, share, random_stream(seed, "split"))
        problem = replace(cases, train=rows[train], valid=rows[valid if len(valid) else train])
        self.is_small, held = terms.is_small(cases), held or problem.valid
        self.budget = np.inf if terms.budget is None else terms.budget
        self.takes_free = terms.is_auto and not cases.prices.price.all()
        self.whole = replace(problem, train=rows if self.is_small else problem.train, valid=held)
        self.screen = screen_for(self.whole, round(len(cases.train) / self.copies))
        if self.screen:
            problem, rows, held = self.screen.problem(problem), *map(self.screen.rows, (rows, held))
        self.rows, self.held, self._clarity = rows, held, _clarity(problem)
        blanked = with_blanks(
            problem.features, problem.train, BLANKED_ROWS, random_stream(seed, "blanks")
        )
        self.problem = replace(problem, train=blanked)
        self.all_rows = Rows.join(blanked, problem.valid)
        # A small table cannot spare validation rows for a fit that has no need of them.
        # A linear predictor has no need of the extra blanks.
        self._unblanked, self._unsplit = problem, self.problem
        if self.is_small:
            self._unblanked = replace(problem, train=rows, valid=rows)
            self._unsplit = replace(problem, train=self.all_rows, valid=rows)
        self._predictors: dict[int, Predictor] = {}
        self._shared: dict[str, Any] = {}
        self._agents: dict[tuple[str, float], Agent] = {}
        self._logs: dict[tuple[str, float], Rollout] = {}

    @property
    def table(self) -> TableFacts:
        rows = round(len(self.rows) / self.copies)
        return TableFacts(self.problem, rows, self.is_linear, self.budget, self._clarity)

    @property
    def train(self) -> Rows:
        """All the rows that may be learnt from before `held` is scored."""
        return self._unsplit.train

    def widened(self, predictor: Predictor) -> Predictor:
        return widened(self.screen, predictor)

    def whole_agent(self, method: Method, lam: float) -> Agent:
        return widened_agent(self.screen, self.agent(method, lam), self.takes_free)

    def in_rounds(self, max_rounds: int | None) -> "Fold":
        """A copy under another limit, which shares the work that no limit changes."""
        other = copy(self)
        other._agents, other._logs = {}, {}
        for name in ("whole", "problem", "_unsplit"):
            setattr(other, name, replace(getattr(self, name), max_rounds=max_rounds))
        return other

    def log(self, method: Method, lam: float) -> Rollout:
        """On the held-out rows."""
        if (key := (repr(self.sized(method)), lam)) not in self._logs:
            self._logs[key] = rollout(self.agent(method, lam), self.problem, self.held)
        return self._logs[key]

    def typical_log(self, method: Method, lam: float) -> Rollout:
        """For counting what a policy buys, of all the table's features."""
        if not (self.is_small or self.screen):
            return self.log(method, lam)
        rows = self.whole.train if self.is_small else self.whole.valid
        return rollout(self.whole_agent(method, lam), self.whole, rows)

    def predictor(self, kind: PredictorFitter) -> Predictor:
        if id(kind) not in self._predictors:
            problem = self.problem if kind.needs_validation_rows else self._unsplit
            sized = kind.with_defaults(kind.for_table(self.table))
            problem = self._unblanked if kind.is_linear else problem
            self._predictors[id(kind)] = sized.fit(
                replace(problem, task=problem.task.plain), random_stream(self.seed, "predictor")
            )
        return self._predictors[id(kind)]

    def set_guide(self, kinds: list[PredictorFitter], mix: Mix) -> None:
        used = [kinds[number] for number in np.flatnonzero(mix.weights)]
        members = list(map(self.predictor, used))
        self.guide = Blend.of(members, mix) if len(members) > 1 else members[0]
        if (task := self.problem.task) != task.plain:
            self.guide = Rescored(self.problem.features, task, self.guide)
        self.is_linear = all(kind.is_linear for kind in used)
        if any(kind.needs_validation_rows and not kind.is_linear for kind in used):
            self._unsplit = self.problem

    def sized(self, method: Method) -> Method:
        return method.with_defaults(method.for_table(self.table))

    def agent(self, method: Method, lam: float) -> Agent:
        method = self.sized(method)
        if (key := (repr(method), lam)) not in self._agents:
            setup = self._setup(method)
            if teacher := method.taught_by():
                shared = self.agent(_variant(*teacher), lam)
            else:
                work = repr((type(method), method.shared_settings() or method))
                if work not in self._shared:
                    self._shared[work] = method.prepare(setup)
                shared = self._shared[work]
            agent = method.fit(setup, shared, lam)
            if self.takes_free:
                agent = replace(agent, policy=FreeFirst(agent.policy))
            self._agents[key] = agent
        return self._agents[key]

    def _setup(self, method: Method) -> Setup:
        """What every case buys, be it a fixed set or a first feature, must fit in the budget."""
        problem = self.problem if method.needs_validation_rows else self._unsplit
        capped = Setup(problem.capped(self.budget), self.guide, self.seed)
        if method.buys_fixed_set and "caps" in method.supports:
            return capped
        if self.table.budget_binds:
            first = first_feature(capped, 0.04 / problem.prices.typical)
            problem = replace(problem, first_feature=None if first == NONE else first)
        return Setup(problem, self.guide, self.seed)


def _variant(name: str, variant: str) -> Method:
    kind = registry.method_class(name)
    sweeps = [[Variant("main", [])], *kind.variants({}).values()]
    known = {each.name: each.settings for sweep in sweeps for each in sweep}
    if variant not in known:
        raise TafaError(f"the teacher {name}: {unknown('variant', variant, known)}")
    return kind(**known[variant])


def _clarity(problem: Problem) -> float:
    """The loss with no features over that of a few trees with all of them, within its bounds."""
    problem = replace(problem, task=problem.task.plain)
    task, valid, train = problem.task, problem.valid, problem.train[:CLARITY_ROWS]
    rounds = max(8, 24 // boosting.trees_per_round(task))
    booster = boosting.grow(
        task, train, valid, rounds, learning_rate=0.3, num_leaves=16, max_bin=63
    )
    (with_trees,) = booster.best_score["valid_0"].values()
    without = prior(problem).losses(valid, np.zeros(len(problem.features), bool)).mean()
    return float(np.clip(without / (with_trees + 1e-9), 1, CLEAREST))
