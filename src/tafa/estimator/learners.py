"""A learner trains once, and then gives a policy for any λ or budget. This has the default's."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from tafa.core import Agent, Predictor, Problem, Rows
from tafa.estimator.request import Request
from tafa.methods.auto import Auto
from tafa.methods.auto.choosing import Choice, Chooser, everything


@dataclass(frozen=True, eq=False)
class Trial:
    """A policy that the fit may keep."""

    method: str
    lam: float
    agent: Agent  # which a model would hold
    by_fold: list[Agent]  # its parts, of which each has not seen one fold's held-out rows


class Family(Protocol):
    """Gives the policy with the best reward at `lam` whose mean cost is within the `budget`.

    There may be none. A policy for the user's own goal is `thorough`, and those of the curve not.
    """

    def __call__(
        self, lam: float, budget: float = np.inf, thorough: bool = False
    ) -> Trial | None: ...


class Learner(ABC):
    method: str
    predictor: str
    guide: Predictor  # It answers from any subset of the features.
    typical: Rows  # on which the cost of a policy is counted
    takes_known = True
    is_slow = False  # A policy for the user's goal takes a long fit, unlike those of the curve.

    @abstractmethod
    def policies(self, lam: float, budget: float = np.inf, thorough: bool = False) -> Trial | None:
        """This is the family from which the model is chosen."""

    @abstractmethod
    def fixed_sets(self, lam: float, budget: float = np.inf, thorough: bool = False) -> Trial:
        """This is the family of the policies that buy the same for every case."""

    @abstractmethod
    def yardstick(self) -> Trial:
        """Return the best predictor that it has for cases with all the features."""


class DefaultLearner(Learner):
    method, predictor = "auto", "blend"

    def __init__(self, folds: list[Problem], request: Request) -> None:
        method = Auto() if request.method == "auto" else request.method
        method = method.with_settings(
            {} if request.effort == 1 else {"effort": method.effort * request.effort}
        )
        self._shared = method.learn(folds, request.seed, request.spread)
        self._choices: dict[tuple[float, float, bool], tuple[Choice, Choice]] = {}
        self.guide, self.typical = self._shared.guide, self._shared.typical

    @staticmethod
    def serves(request: Request) -> bool:
        is_auto = request.method == "auto" or isinstance(request.method, Auto)
        return is_auto and request.predictor == "auto"

    def policies(self, lam: float, budget: float = np.inf, thorough: bool = False) -> Trial:
        return self._trial(0, lam, budget, thorough)

    def fixed_sets(self, lam: float, budget: float = np.inf, thorough: bool = False) -> Trial:
        return self._trial(1, lam, budget, thorough)

    def yardstick(self) -> Trial:
        choice = everything(self._shared)
        return Trial(self.method, 0, choice.agent, choice.by_fold)

    def _trial(self, kind: int, lam: float, budget: float, thorough: bool) -> Trial:
        if (key := (lam, budget, thorough)) not in self._choices:
            self._choices[key] = Chooser(self._shared, lam, budget).choose(thorough)
        choice = self._choices[key][kind]
        lam = lam if budget == np.inf else choice.rule.lam
        return Trial(self.method, lam, choice.agent, choice.by_fold)
