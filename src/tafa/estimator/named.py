"""The learner for a method or a predictor that the user has named. It learns on one fold."""

from dataclasses import replace
from functools import cache, partial
from itertools import pairwise
from typing import Any

import numpy as np

from tafa.core import (
    Agent,
    Method,
    Predictor,
    PredictorFitter,
    Problem,
    Rows,
    Setup,
    State,
    TableFacts,
    TafaError,
    Variant,
)
from tafa.core.errors import unknown
from tafa.core.plugins import Catalogue
from tafa.core.sampling import random_stream, with_blanks
from tafa.data.folds import FEW_ROWS
from tafa.estimator.guide import best_guide, sized
from tafa.estimator.learners import Learner, Trial
from tafa.estimator.request import Request
from tafa.estimator.search import PRICE_SPREAD, bisected, spread_lams
from tafa.evaluation.first_feature import NONE, first_feature
from tafa.evaluation.rollout import acquire, validation_reward
from tafa.methods import registry
from tafa.methods.auto import Auto
from tafa.methods.auto.members import grow_trees
from tafa.methods.cascade import Cascade
from tafa.predictors import PREDICTORS
from tafa.predictors.mixing import best_mix
from tafa.predictors.scikit import ScikitFitter
from tafa.predictors.survey import survey
from tafa.runtime.blend import Blend
from tafa.templates.fixed import FixedSet
from tafa.templates.free import FreeFirst
from tafa.templates.screening import Screen, ScreenedPolicy

# Extra training rows get more blanks, so that models know what to do when a value fails to come.
BLANKED_ROWS = 0.1
TREE_ROWS, TREE_RATE = 40_000, 0.12  # for the trees of the yardstick
TRIES = 16  # λ for the curve
# Where the cost leaps by this factor, so many gaps of the curve are filled, at these places.
LEAP, LEAPS, FILLERS = 1.8, 2, (0.4, 0.75)
HALVINGS, SLOW_HALVINGS = 9, 4  # in the search for a budget's λ
MIDDLE_LAM = 0.04  # for a mean price of 1


class NamedLearner(Learner):
    """On a wide table, the method and the predictor see only the features that pass a screen."""

    def __init__(self, fold: Problem, request: Request) -> None:
        """Without a method it takes the cascade, and without a predictor it compares a few."""
        method, kind = _plugins(request, fold)
        self._whole, self._request, found = fold, request, survey(fold)
        is_wide = len(found.kept) < len(fold.features)
        self._screen = Screen(fold.features, found.kept) if is_wide else None
        narrow = self._screen.problem(fold) if self._screen else fold
        rng = random_stream(request.seed, "blanks")
        blanked = replace(
            narrow, train=with_blanks(narrow.features, narrow.train, BLANKED_ROWS, rng)
        )
        rows = Rows.join(fold.train, fold.valid)
        budget = np.inf if request.budget is None else float(request.budget)
        table = TableFacts(blanked, round(rows.evidence), False, budget, found.clarity)

        kind, self._guide = best_guide(kind, table, narrow, request)
        self._table = table._replace(is_linear=kind.is_linear)
        self._method = self._sized(method or Cascade())
        self._is_ours = method is None  # The user left the method to us.
        self._prepared: dict[str, Any] = {}
        self._agents: dict[tuple[str, float], Agent] = {}

        self.method = registry.METHODS.name_of(self._method)
        self.predictor = PREDICTORS.name_of(getattr(kind, "estimator", kind))
        self.guide = self._widened(self._guide)
        self.typical = rows if len(rows) < FEW_ROWS else fold.valid
        self.takes_known = not self._method.refusal(["known"])
        self.is_slow = self._method.quick_settings is None

    def best(self, lam: float, budget: float = np.inf, fixed: bool = False) -> Trial | None:
        if fixed:
            return self._fixed_set(lam, budget)
        if budget == np.inf:
            return self._with_rival(self._trial(self._method, lam), lam, budget)
        variants = [self._method, *map(self._method.with_settings, self._method.held_to(budget))]
        if self._is_ours and self._table.budget_binds:  # The cascade may start with the dear one.
            variants.append(self._sized(registry.create("static")))
        trials = filter(None, (self._within(each, lam, budget) for each in variants))
        best = max(trials, key=lambda x: validation_reward(x.agent, self._whole, lam), default=None)
        return best and self._with_rival(best, lam, budget)

    def curve(self, fixed: bool = False) -> list[Trial]:
        """The cascade draws it for a method that is slow to move along it."""
        quick, prices = self._method.quick_settings, self._whole.prices
        method = self._sized(Cascade(stops_early=not fixed))
        if quick is not None and not fixed:
            method = self._method.with_settings(quick)
        at = cache(partial(self._trial, method))
        lams = spread_lams(prices, lambda x: self._cost(at(x)), MIDDLE_LAM / prices.typical, TRIES)
        by_cost = {self._cost(each): each for each in map(at, lams)}
        leaps = [(b - a, a, b) for a, b in pairwise(sorted(by_cost)) if b > LEAP * a]
        for width, low, high in sorted(leaps)[-LEAPS:]:
            for budget in low + width * np.array(FILLERS):
                for settings in method.held_to(float(budget)):
                    filler = self._trial(method.with_settings(settings), by_cost[high].lam)
                    by_cost.setdefault(self._cost(filler), filler)
        return [self._with_rival(each, each.lam, np.inf) for _, each in sorted(by_cost.items())]

    def yardstick(self) -> Trial:
        """Its trees see even the features that the screen left out."""
        problem, valid = self._whole, self._whole.valid
        train, held = (
            np.ones((len(x), len(problem.features)), bool) for x in (problem.train, valid)
        )
        members = [self.guide, grow_trees(problem, [train[:TREE_ROWS]], held, TREE_RATE)]
        state = State.reveal(problem.features, valid.x, held)
        answers = np.array([each.predict(state) for each in members], float)
        mix = best_mix(problem.task.plain, answers, valid.y, valid.counts)
        blend = Blend.of([members[number] for number in np.flatnonzero(mix.weights)], mix)
        agent = Agent(FixedSet(np.arange(len(problem.features))), blend)
        return Trial(self.method, 0, agent, [agent])

    def _with_rival(self, trial: Trial, lam: float, budget: float) -> Trial:
        return replace(trial, fixed_set=self._fixed_set(lam, budget).agent)

    def _fixed_set(self, lam: float, budget: float) -> Trial:
        ceiling = {} if budget == np.inf else {"ceiling": budget}
        return self._trial(self._sized(Cascade(stops_early=False).with_settings(ceiling)), lam)

    def _cost(self, trial: Trial) -> float:
        paid = acquire(trial.agent.policy, self._whole, self.typical.x).paid
        return float(self.typical.mean(self._whole.prices.cost(paid)))

    def _within(self, method: Method, lam: float, budget: float) -> Trial | None:
        """Return the method at the least λ found, from `lam` up, that keeps to the budget."""

        def fits(lam: float) -> bool:
            return self._cost(self._trial(method, lam)) <= budget + 1e-9

        low, high = self._whole.prices.lam_range(0.0001, 20, PRICE_SPREAD)
        if fits(low := lam or low):
            return self._trial(method, low)
        halvings = SLOW_HALVINGS if method.is_slow_per_lam else HALVINGS
        return self._trial(method, bisected(fits, high, low, halvings)) if fits(high) else None

    def _trial(self, method: Method, lam: float) -> Trial:
        agent = self._agent(method, lam)
        policy = ScreenedPolicy(self._screen, agent.policy) if self._screen else agent.policy
        policy = (
            FreeFirst(policy) if self._is_ours and not self._whole.prices.price.all() else policy
        )
        agent = Agent(policy, self._widened(agent.predictor))
        return Trial(registry.METHODS.name_of(method), lam, agent, [agent])

    def _agent(self, method: Method, lam: float) -> Agent:
        """No work is done twice, since a search asks for one method at many λ."""
        if (key := (repr(method), lam)) not in self._agents:
            setup = self._setup(method)
            if teacher := method.taught_by():
                shared = self._agent(self._sized(_variant(*teacher)), lam)
            else:
                work = repr((type(method), method.shared_settings() or method))
                if work not in self._prepared:
                    self._prepared[work] = method.prepare(setup)
                shared = self._prepared[work]
            self._agents[key] = method.fit(setup, shared, lam)
        return self._agents[key]

    def _setup(self, method: Method) -> Setup:
        """What every case buys, be it a fixed set or a first feature, must fit in the budget."""
        problem, seed = self._table.problem, self._request.seed
        capped = Setup(problem.capped(self._table.budget), self._guide, seed)
        if method.buys_fixed_set and "caps" in method.supports:
            return capped
        if self._table.budget_binds:
            first = first_feature(capped, MIDDLE_LAM / problem.prices.typical)
            problem = replace(problem, first_feature=None if first == NONE else first)
        return Setup(problem, self._guide, seed)

    def _sized(self, method: Method) -> Method:
        return sized(method, self._table, self._request.effort)

    def _widened(self, predictor: Predictor) -> Predictor:
        return self._screen.widened(predictor) if self._screen else predictor


def _plugins(request: Request, problem: Problem) -> tuple[Method | None, PredictorFitter | None]:
    """Return the method and the predictor's fitter, with None for "auto"."""
    method = _plugin(request.method, registry.METHODS)
    if not isinstance(method, Method | None):
        raise TafaError(unknown("method", method, registry.builtin_names()))
    method = None if isinstance(method, Auto) else method
    registry.check_support(method or Cascade(), problem)
    kind = _plugin(request.predictor, PREDICTORS)
    kind = kind if isinstance(kind, PredictorFitter | None) else ScikitFitter(kind)
    return method, kind


def _plugin(wanted: Any, catalogue: Catalogue[Any]) -> Any:
    """A name becomes an instance with default settings."""
    if not isinstance(wanted, str):
        return wanted
    if wanted not in (names := dict.fromkeys(["auto", *catalogue.builtin])):
        raise TafaError(unknown(catalogue.kind, wanted, names))
    return None if wanted == "auto" else catalogue.find(wanted)()


def _variant(name: str, variant: str) -> Method:
    kind = registry.method_class(name)
    sweeps = [[Variant("main", [])], *kind.variants({}).values()]
    known = {each.name: each.settings for sweep in sweeps for each in sweep}
    if variant not in known:
        raise TafaError(f"the teacher {name}: {unknown('variant', variant, known)}")
    return kind(**known[variant])
