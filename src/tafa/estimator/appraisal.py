"""How a fitted model compares with a fixed set and with buying everything."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tafa.core import Predictor, Rows, State
from tafa.estimator.model import Model
from tafa.estimator.selection import Choice, Goal, choose_policy, lam_grid, progress
from tafa.estimator.trials import Outcome, Trials
from tafa.estimator.workshop import Workshop
from tafa.predictors.boosted import fit_boosted

BOOSTING_ITERATIONS = 200


class Point(NamedTuple):
    name: str
    quality: float
    cost: float


@dataclass(frozen=True, eq=False)
class Appraisal:
    model: Model
    trials: Trials
    goal: Goal
    test: Rows | None  # rows that took no part in the fit; else the validation rows stand in

    @property
    def measure(self) -> str:
        return "R²" if self.model.target.task.is_regression else "accuracy"

    @property
    def caption(self) -> str:
        if self.test is None:
            return "On the validation rows, which also made the choice and so flatter it"
        return f"On {len(self.test):,} held-out rows"

    @cached_property
    def comparison(self) -> list[Point]:
        """The fixed set is chosen for the same goal."""
        return [
            self._point("this policy", self.model.method, self.model.lam),
            self._point("best fixed set", *self._fixed),
            self._everything(),
        ]

    @cached_property
    def _fixed(self) -> Choice:
        return choose_policy(self.trials, "static", self.goal)

    def curve(self, method: str) -> list[Point]:
        lams = lam_grid(self.model.prices, method)
        lams.append(self._fixed.lam if method == "static" else self.model.lam)
        points = (self._point(f"λ = {x:g}", method, x) for x in progress(lams, "the curve", True))
        return sorted(points, key=lambda point: point.cost)

    def _point(self, name: str, method: str, lam: float) -> Point:
        shop = self.trials.final
        if self.test is None:
            outcome = self.trials.outcome(method, lam)
        else:
            outcome = Outcome.of(shop.agent(method, lam), shop.problem, self.test)
        return Point(name, outcome.quality, float(outcome.cost.mean()))

    def _everything(self) -> Point:
        """By the policy's own predictor or by boosted trees, whichever validation rows prefer."""
        features, task = self.model.features, self.model.target.task
        all_features = np.ones(len(features), bool)
        cost = self.model.prices.total

        def boosted(shop: Workshop) -> Predictor:
            return fit_boosted(shop.problem, all_features, BOOSTING_ITERATIONS, shop.seed % 2**32)

        def scored(fit: Callable[[Workshop], Predictor]) -> Callable[[Workshop, Rows], Outcome]:
            def score(shop: Workshop, rows: Rows) -> Outcome:
                predictions = fit(shop).predict(State.reveal(features, rows.x, all_features))
                return Outcome(task, rows.y, predictions, np.full(len(rows), cost))

            return score

        scorers = [scored(lambda shop: shop.predictor), scored(boosted)]
        outcomes = [self.trials.joined(each) for each in scorers]
        best = int(np.argmin([outcome.squared_error.mean() for outcome in outcomes]))
        outcome = (
            outcomes[best] if self.test is None else scorers[best](self.trials.final, self.test)
        )
        return Point("buying everything", outcome.quality, cost)
