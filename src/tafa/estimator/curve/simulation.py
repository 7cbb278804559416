"""Estimates a policy's figures from the curve's stand-in rows, where no held-out rows are left."""

import numpy as np

from tafa.core import Agent, Problem, State
from tafa.estimator.curve.points import Curve, Point, Usage
from tafa.estimator.figures import Estimate
from tafa.estimator.intervals import misses_of
from tafa.estimator.measures import Measures
from tafa.estimator.outcome import Outcome
from tafa.evaluation.rollout import rollout
from tafa.runtime.target import Target

BOUNDS = {"accuracy": (0, 1), "auroc": (0, 1), "r2": (-np.inf, 1)}
LEAST_RANGE = 0.01  # of a figure on the stand-ins, relative to its size, to be scaled by


class Simulation:
    """The stand-ins have the guide's own labels, so predictors do too well on them.

    Each figure is therefore put on the held-out scale, by the line through two that are known on
    both: that with no features, and that of the guide with all of them.
    """

    def __init__(self, curve: Curve, problem: Problem, target: Target) -> None:
        """The rows of `problem` are stand-ins."""
        self.problem, self._measures, rows = problem, Measures(target), problem.valid
        self._held = curve.baselines["buying nothing"], curve.guide_figures
        narrow, features = curve.screen.rows(rows) if curve.screen else rows, curve.guide.features
        self._simulated = []
        for shown in (False, True):
            state = State.reveal(features, narrow.x, np.full(len(features), shown))
            outcome = Outcome(problem.task, rows.y, curve.guide.predict(state), np.zeros(len(rows)))
            self._simulated.append(self._measures.of(outcome))

    def slope(self, key: str) -> float:
        """What a change on the stand-ins comes to on held-out rows."""
        (none, full), (low, high) = (
            [each[key].value for each in x] for x in (self._held, self._simulated)
        )
        is_telling = abs(high - low) > LEAST_RANGE * abs(low)
        return float(np.clip((full - none) / (high - low), 0.05, 2)) if is_telling else 1.0

    def point(self, method: str, lam: float, agent: Agent, like: Point) -> Point:
        """The margins are those of the measured point `like`."""
        log = rollout(agent, self.problem, self.problem.valid)
        outcome = Outcome.of_log(log, self.problem.task, self.problem.valid)
        figures = self._measures.of(outcome)
        for key in figures.keys() - {"cost", "total"}:
            change = figures[key].value - self._simulated[0][key].value
            value = self._held[0][key].value + self.slope(key) * change
            value = np.clip(value, *BOUNDS.get(key, (0, np.inf)))
            figures[key] = Estimate(float(value), like.figures[key].margin)
        if "total" in figures:
            figures["total"] = Estimate(
                figures["loss"].value + figures["cost"].value, like.figures["total"].margin
            )
        misses = misses_of(outcome)
        if misses is not None:
            misses = misses * np.sqrt(figures["loss"].value / (outcome.loss.mean() + 1e-12))
        return Point(method, lam, agent, Usage.of(log), figures, misses=misses)
