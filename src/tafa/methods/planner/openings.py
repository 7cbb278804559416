"""At one λ, validation rows may overrule how the network would begin, or replace it altogether."""

from dataclasses import replace
from typing import Any

import numpy as np

from tafa.core import Agent, Array, Problem
from tafa.evaluation.validation import BestOnValidation
from tafa.methods.planner.policy import PlannerPolicy
from tafa.methods.planner.rules import rule_after
from tafa.methods.planner.value_network import evaluate, new_scratch
from tafa.templates.fixed import FixedSet
from tafa.templates.forward import best_prefix

LONGEST_OPENING = 3
EVIDENCE = 2.0  # the standard errors by which an opening must be better


def with_opening(problem: Problem, agent: Agent, tries: int, rows: int) -> Agent:
    """Play out the most promising first purchases, and keep one that is clearly better.

    Two orders can differ by a fraction of one price, which is less than the network can tell. That
    is so where one feature says which of two others holds the answer.
    """
    policy, opening = agent.policy, list[int]()
    assert isinstance(policy, PlannerPolicy)
    if not tries:
        return agent
    best = BestOnValidation(problem, rows, policy.lam, agent)
    options = promising(policy)[:tries].tolist()
    for _ in range(min(LONGEST_OPENING, policy.worth.horizon)):
        adopted = None
        for feature in options:
            rule = rule_after([*opening, feature], policy, agent.predictor, problem.valid[:rows])
            trial = replace(
                policy, opening=np.array([*opening, feature]), opening_rule=np.array(rule)
            )
            if best.offer(replace(agent, policy=trial), EVIDENCE):
                adopted = feature
        if adopted is None:
            break
        opening.append(adopted)
        options.remove(adopted)
    return best.agent


def best_fixed_set(policy: PlannerPolicy, fixed_sets: dict[str, Any]) -> PlannerPolicy:
    """The policy, made to buy the set that is best at its λ. That may be the empty one."""
    fixed = best_prefix(fixed_sets, policy.worth.prices, policy.lam).policy
    assert isinstance(fixed, FixedSet)
    return replace(policy, opening=fixed.order, is_fixed=True)


def promising(policy: PlannerPolicy) -> Array:
    """The features that have a price, by their net worth before anything is known."""
    net, prices = policy.worth, policy.worth.prices
    first = net.first_layers(np.array([policy.lam]))[0]
    gains, prospects = evaluate(first, net.model, new_scratch(net.model)).reshape(2, -1)
    order = np.argsort(policy.lam * prices.alone - gains - prospects)
    return order[prices.alone[order] > 0]
