"""Distils a policy into a flowchart that a person can follow."""

import numpy as np

from tafa.core import Agent, Problem
from tafa.estimator.goal import Goal
from tafa.estimator.learners import Trial
from tafa.evaluation.rollout import rollout
from tafa.protocol.fitting import best_flowchart
from tafa.protocol.lesson import Lesson
from tafa.runtime.columns import Columns

PROTOCOL = "protocol"  # the method of a model that is a flowchart
# An open goal's λ is the highest that will do for the model. A weaker chart would buy too little.
OPEN_SHARE = 0.5
MOST_ROWS = 8000  # Ten ends learn nothing more from further rows.


def distilled(teacher: Agent, problem: Problem, columns: Columns, lam: float, goal: Goal) -> Trial:
    """Grow the flowchart on the problem's training rows, for the teacher's own goal."""
    rows, budget = problem.train[:MOST_ROWS], np.inf if goal.budget is None else goal.budget
    log, own = rollout(teacher, problem, rows), lam * (OPEN_SHARE if goal.is_open else 1)
    chart, _ = best_flowchart(Lesson(problem, rows, log, own, budget, columns.spellings))
    agent = Agent(chart, chart)
    return Trial(PROTOCOL, lam, agent, [agent])
