"""Any policy as a teacher: one that scores a library of templates in each state."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tafa.core import Agent, Array, Bill, Features, Policy, State, TafaError
from tafa.evaluation.first_feature import NONE
from tafa.templates.plus import PlusPolicy
from tafa.templates.policy import TemplatePolicy


class Teacher(NamedTuple):
    features: Features
    first: int
    templates: Array
    # Given the states' training rows by number: its purchases, and each template's score.
    advise: Callable[[State, Bill, Array], tuple[Array, Array]]


def as_teacher(agent: Any) -> Teacher:
    if not isinstance(agent, Agent):
        raise TafaError("a student needs a teacher: pass `fit` a fitted agent as `shared`")
    policy, features = agent.policy, agent.predictor.features
    stop = np.zeros(len(features), bool)
    if isinstance(policy, TemplatePolicy):
        return Teacher(features, policy.first, policy.templates, policy.advise)
    if isinstance(policy, PlusPolicy):
        templates = np.vstack([policy.base.templates, stop])
        return Teacher(features, policy.base.first, templates, policy.advise)
    # A policy without templates teaches single features.
    singles = np.vstack([np.eye(len(features), dtype=bool), stop])
    return Teacher(features, NONE, singles, _by_choices(policy))


def _by_choices(policy: Policy) -> Callable[[State, Bill, Array], tuple[Array, Array]]:
    def advise(state: State, bill: Bill, rows: Array) -> tuple[Array, Array]:
        purchases = policy.choose(state, bill)
        scores = np.full((len(state), len(state.features) + 1), np.inf)
        scores[np.arange(len(state)), purchases] = 0  # STOP is −1, which is the empty template
        return purchases, scores

    return advise
