"""Choosing among agents on validation rows, where a small lead is mostly noise."""

import numpy as np

from tafa.core import Agent, Array, Problem
from tafa.evaluation.rollout import rollout


class Contest:
    """Keeps the best agent so far, by reward on the first `rows` validation rows."""

    def __init__(self, problem: Problem, rows: int, lam: float, leader: Agent) -> None:
        self._given = problem, rows, lam
        self.leader, self._rewards = leader, case_rewards(leader, *self._given)

    def enter(self, agent: Agent, evidence: float = 0) -> bool:
        """The agent takes the lead if it is ahead by more than `evidence` standard errors."""
        rewards = case_rewards(agent, *self._given)
        wins = is_ahead(rewards, self._rewards, evidence)
        if wins:
            self.leader, self._rewards = agent, rewards
        return wins


def case_rewards(agent: Agent, problem: Problem, rows: int, lam: float) -> Array:
    log = rollout(agent, problem, problem.valid[:rows])
    return -(log.loss + lam * log.cost)


def is_ahead(rewards: Array, of: Array, evidence: float) -> bool:
    """Both are for the same cases."""
    gains = rewards - of
    return bool(gains.mean() > evidence * gains.std() / np.sqrt(len(gains)))
