"""At λ = 0 there is no reason to stop, and only the order of the purchases is left to choose.

The network cannot rank purchases at a λ near 0, where a wasted one costs nothing. So the policy
ranks them as it would at some larger λ, which validation rows choose, and never stops.
"""

from dataclasses import replace
from itertools import product

import numpy as np

from tafa.core import Agent, Array, Problem, Rows
from tafa.evaluation.rollout import acquire
from tafa.evaluation.validation import is_ahead
from tafa.methods.planner.openings import EVIDENCE, promising
from tafa.methods.planner.policy import PlannerPolicy, Rule
from tafa.methods.planner.rules import FORESIGHTS, steadied_losses

LAMS = 5  # that are tried, over the network's range
EARLY_STATES = 12  # without a cap, an order is judged by its loss after each of this many purchases


def without_stopping(
    problem: Problem, agent: Agent, rows: Rows, openings: int, look_ahead: bool
) -> Agent:
    start = agent.policy
    assert isinstance(start, PlannerPolicy)

    def ranking(lam: float, foresight: float, opening: Array | None = None) -> PlannerPolicy:
        rule = np.array(Rule(foresight, hope=1, caution=0))
        return replace(start.at(lam), opening=opening, opening_rule=rule)

    def best_of(policies: list[PlannerPolicy]) -> tuple[PlannerPolicy, Array]:
        scores = [_case_scores(problem, replace(agent, policy=each), rows) for each in policies]
        index = np.argmax(np.mean(scores, axis=1))
        return policies[index], scores[index]

    lams = start.worth.spread(LAMS + 2)[1:-1]
    middle, foresights = lams[LAMS // 2], FORESIGHTS[1:] if look_ahead else ()
    rules = [(lams[0], 0), *product(lams, foresights)]
    best, scores = best_of([ranking(*rule) for rule in rules])
    if foresights and len(firsts := promising(start.at(middle))[:openings, None]):
        # The best rule after a good first purchase is often not the best one without it.
        first = best_of([ranking(middle, foresights[0], each) for each in firsts])[0].opening
        opened, theirs = best_of([ranking(*rule, first) for rule in rules])
        if is_ahead(theirs, scores, EVIDENCE):
            best = opened
    return replace(agent, policy=best)


def _case_scores(problem: Problem, agent: Agent, rows: Rows) -> Array:
    """Minus the loss at the cap. Without one all orders end alike, so the way there counts."""
    episodes = acquire(agent.policy, problem, rows.x)
    if problem.prices.cap < np.inf:
        return -steadied_losses(agent.predictor, rows, episodes.bought)
    held, losses = np.zeros_like(episodes.bought), []
    for purchases in episodes.order.T[:EARLY_STATES]:
        held |= purchases[:, None] == np.arange(held.shape[1])
        losses.append(steadied_losses(agent.predictor, rows, held))
    return -np.mean(losses, axis=0)
