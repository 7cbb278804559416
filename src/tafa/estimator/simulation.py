"""Estimates the scores of a new policy for a saved model, which has no rows to measure it on.

Rows are made up from the model's sketch of its table. On them, a policy's *shortfall* is the loss
that the guide expects from the features that it leaves out. A new policy then gets the scores that
were measured for the stored policies of the same shortfall.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tafa.core import Agent, Array, Predictor, Prices, Problem, Rows, State
from tafa.core.sampling import random_stream
from tafa.estimator.curve import curve_of
from tafa.estimator.measures import costing
from tafa.evaluation.rollout import Rollout, acquire, rollout
from tafa.runtime.model import Model
from tafa.runtime.report import Curve, Estimate, Point, Usage
from tafa.runtime.sketch import Sketch

ROWS = 2400  # A third of them judge the policies, and the others are for planning.
MOST_STRETCH = 1.5  # by which a cost on made-up rows is corrected towards the measured ones


@dataclass(frozen=True, eq=False)
class Simulation:
    curve: Curve
    problem: Problem  # Its rows are made up, and have the guide's own labels.
    truth: Array  # what the guide makes of the validation rows with all their features
    logs: list[Rollout]  # of the curve's points, at the prices that they are for

    @classmethod
    def of(cls, model: Model) -> Self:
        curve = curve_of(model)
        rows = (
            curve.sketch if isinstance(curve.sketch, Rows) else _made_up(curve.sketch, curve.guide)
        )
        third = len(rows) // 3
        problem = replace(model.problem(rows[third:]), valid=rows[:third])
        agents = (Agent(each.agent.policy, curve.guide) for each in curve.points)
        logs = [rollout(agent, problem, problem.valid) for agent in agents]
        return cls(curve, problem, _with_everything(curve.guide, problem.valid.x), logs)

    def under(self, prices: Prices) -> Self:
        return replace(self, problem=replace(self.problem, prices=prices))

    def point(self, method: str, lam: float, agent: Agent) -> Point:
        """A flowchart answers for itself. Any other policy is judged by what it buys."""
        judge = agent.predictor if agent.predictor is agent.policy else self.curve.guide
        log = rollout(Agent(agent.policy, judge), self.problem, self.problem.valid)
        own, known = self._shortfall(log), np.array(list(map(self._shortfall, self.logs)))
        order, points = known.argsort(), self.curve.points
        nearest = points[np.abs(known - own).argmin()]

        def interpolated(values: list[float]) -> float:
            return float(np.interp(own, known[order], np.array(values)[order]))

        scores = {
            key: replace(each, value=interpolated([x.scores[key].value for x in points]))
            for key, each in nearest.scores.items()
        }
        usage = Usage.of(acquire(agent.policy, self.problem, self.problem.valid.x))
        if judge is not agent.predictor and np.ptp(log.cost):
            pairs = zip(points, self.logs, strict=True)
            stretch = interpolated(
                [(x.usage.mean_cost or 1) / (y.cost.mean() or 1) for x, y in pairs]
            )
            cost = usage.mean_cost * np.clip(stretch, 1 / MOST_STRETCH, MOST_STRETCH)
            usage = replace(usage, mean_cost=float(cost.clip(log.cost.min(), log.cost.max())))
        relative = nearest.scores["cost"].margin / (nearest.usage.mean_cost or 1)
        cost = Estimate(usage.mean_cost, relative * usage.mean_cost)
        return Point(method, lam, agent, usage, costing(scores, cost), nearest.conformity)

    def _shortfall(self, log: Rollout) -> float:
        return float(self.problem.task.divergence(self.truth, log.predictions).mean())


def _made_up(sketch: Sketch, guide: Predictor) -> Rows:
    rng = random_stream(0, "simulation")
    truth = _with_everything(guide, x := sketch.draw(ROWS, rng))
    if guide.task.is_regression:
        return Rows(x, rng.normal(truth[:, 0], np.sqrt(truth[:, 1])).astype(np.float32))
    return Rows(x, (truth.cumsum(axis=1)[:, :-1] < rng.random((len(x), 1))).sum(axis=1))


def _with_everything(guide: Predictor, x: Array) -> Array:
    return guide.predict(State.reveal(guide.features, x, np.ones(len(guide.features), bool)))
