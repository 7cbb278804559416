"""Choosing among agents on validation rows, where a small lead is mostly noise."""

import numpy as np

from tafa.core import Agent, Array, Problem
from tafa.core.problem import standard_error
from tafa.evaluation.rollout import rollout


class BestOnValidation:
    """Keeps the best agent so far, by reward on the first `rows` validation rows."""

    def __init__(self, problem: Problem, rows: int, lam: float, agent: Agent) -> None:
        self._given, self._weights = (problem, rows, lam), problem.valid[:rows].weights
        self.agent, self._rewards = agent, case_rewards(agent, *self._given)

    def offer(self, agent: Agent, evidence: float = 0) -> bool:
        """Adopt the agent if it is ahead by more than `evidence` standard errors."""
        rewards = case_rewards(agent, *self._given)
        if is_better := is_ahead(rewards, self._rewards, evidence, self._weights):
            self.agent, self._rewards = agent, rewards
        return is_better


def case_rewards(agent: Agent, problem: Problem, rows: int, lam: float) -> Array:
    return rollout(agent, problem, problem.valid[:rows]).rewards(lam)


def is_ahead(rewards: Array, of: Array, evidence: float, weights: Array | None = None) -> bool:
    """Return whether the mean is higher by `evidence` standard errors, on the same cases."""
    gains = rewards - of
    return bool(np.average(gains, weights=weights) > evidence * standard_error(gains, weights))
