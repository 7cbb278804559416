"""A learner trains once, and then gives a policy for any λ or budget. This has the default's."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from tafa.core import Agent, Predictor, Problem, Rows
from tafa.estimator.request import Request
from tafa.methods.auto import Auto
from tafa.methods.auto.choosing import Choice, Chooser, everything
from tafa.methods.auto.fallbacks import with_fallbacks
from tafa.methods.auto.rules import MARKUP
from tafa.methods.auto.sweeping import sweep


@dataclass(frozen=True, eq=False)
class Trial:
    """A policy that the fit may keep."""

    method: str
    lam: float
    agent: Agent  # which a model would hold
    by_fold: list[Agent]  # its parts, of which each has not seen one fold's held-out rows
    fixed_set: Agent | None = None  # the best for the same λ or budget, if that is at hand


class Learner(ABC):
    method: str
    predictor: str
    guide: Predictor  # It answers from any subset of the features.
    typical: Rows  # on which the cost of a policy is counted
    takes_known = True
    is_slow = False  # Its curve is another method's, since each λ takes its own a long fit.

    @abstractmethod
    def best(self, lam: float, budget: float = np.inf, fixed: bool = False) -> Trial | None:
        """Return the policy with the best reward at `lam` whose mean cost is within the budget.

        There may be none. A `fixed` one buys the same for every case.
        """

    @abstractmethod
    def curve(self, fixed: bool = False) -> list[Trial]:
        """Return policies that are quick to find, from the one that pays nothing to the dearest."""

    @abstractmethod
    def yardstick(self) -> Trial:
        """Return the best predictor that it has for cases with all the features."""


class DefaultLearner(Learner):
    method, predictor = "auto", "blend"

    def __init__(self, folds: list[Problem], request: Request) -> None:
        effort = request.effort * getattr(request.method, "effort", 1)
        method = Auto() if effort == 1 else Auto(effort)  # Checking a setting imports pydantic.
        self._shared = method.learn(folds, request.seed, request.spread)
        self._choices: dict[tuple[float, float], tuple[Choice, Choice]] = {}
        self.guide, self.typical = self._shared.guide, self._shared.typical

    @staticmethod
    def serves(request: Request) -> bool:
        is_auto = request.method == "auto" or isinstance(request.method, Auto)
        return is_auto and request.predictor == "auto"

    def best(self, lam: float, budget: float = np.inf, fixed: bool = False) -> Trial:
        if (lam, budget) not in self._choices:
            chooser = Chooser(self._shared, lam, budget)
            best, rival = chooser.choose(thorough=True)
            self._choices[lam, budget] = with_fallbacks(chooser, best), rival
        choice, rival = self._choices[lam, budget][fixed], self._choices[lam, budget][1]
        lam = lam if budget == np.inf else max(lam, choice.rule.lam / MARKUP)
        return self._trial(lam, choice, rival)

    def curve(self, fixed: bool = False) -> list[Trial]:
        return [self._trial(*each) for each in sweep(self._shared, fixed)]

    def yardstick(self) -> Trial:
        return self._trial(0, everything(self._shared))

    def _trial(self, lam: float, choice: Choice, fixed: Choice | None = None) -> Trial:
        return Trial(self.method, lam, choice.agent, choice.by_fold, fixed and fixed.agent)
