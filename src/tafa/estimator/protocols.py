"""Distils a policy into a flowchart that a person can follow."""

import numpy as np

from tafa.core import Agent, Problem
from tafa.estimator.learners import Trial
from tafa.evaluation.rollout import rollout
from tafa.protocol.fitting import best_flowchart
from tafa.protocol.lesson import Lesson
from tafa.runtime.columns import Columns

PROTOCOL = "protocol"  # the method of a model that is a flowchart
MOST_ROWS = 8000  # Ten ends learn nothing more from further rows.


def distilled(
    teacher: Agent, problem: Problem, columns: Columns, lam: float, budget: float | None
) -> Trial:
    """Grow the flowchart on the problem's training rows, for the teacher's own goal."""
    rows, limit = problem.train[:MOST_ROWS], np.inf if budget is None else budget
    log = rollout(teacher, problem, rows)
    chart, _ = best_flowchart(Lesson(problem, rows, log, lam, limit, columns.spellings))
    agent = Agent(chart, chart)
    return Trial(PROTOCOL, lam, agent, [agent])
