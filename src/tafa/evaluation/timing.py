"""How long an agent takes over one case at a time."""

import time

from tafa.core import Agent, Array, Problem
from tafa.evaluation.rollout import acquire

WARM_UP_CASES = 2
# Reading the clock costs as much as the fastest policies, so it is read after a run of cases.
FIRST_RUN = 16


def answer_one(agent: Agent, problem: Problem, row: Array) -> Array:
    """Buy and predict for one row, by the policy's fused path if it has one."""
    bought = agent.policy.decide(row)
    if bought is None:
        return agent.predictor.predict(acquire(agent.policy, problem, row[None]).state())[0]
    return agent.predictor.predict_one(row, bought)


def seconds_per_case(agent: Agent, problem: Problem, x: Array, seconds: float) -> tuple[float, int]:
    """The mean processor time per case, over the cases that fit in `seconds`, and their count."""
    for row in x[-WARM_UP_CASES:]:
        answer_one(agent, problem, row)
    rows = list(x)
    done, spent = 0, 0.0
    while done < len(rows) and (not done or spent < seconds):
        run = rows[done : done + max(FIRST_RUN, done // 2)]
        start = time.process_time()
        for row in run:
            answer_one(agent, problem, row)
        spent += time.process_time() - start
        done += len(run)
    return spent / done, done
