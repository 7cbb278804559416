"""How far to trust the network's prospects at each λ, decided on validation rows."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from tafa.core import Array, Predictor, Rows, State
from tafa.core.objective import reward
from tafa.methods.planner.policy import PlannerPolicy, Rule
from tafa.methods.planner.value_network import ValueNetwork
from tafa.methods.planner.walks import Exploration, Walks, walk

GRID, LEAST_STEP = 16, 1.35  # the most λ at which rules are compared, and the factor between two
FORESIGHTS, HOPES, CAUTIONS = (0.0, 0.25, 1.0), (1.0, 0.7, 0.0), (1.0, 0.7, 1.4, 2.0, 4.0)
RULES = [Rule(*numbers) for numbers in product(FORESIGHTS, HOPES, CAUTIONS)]
# With this many rows a λ borrows from its next neighbours, and with fewer from further away.
AMPLE_ROWS = 3000


def choose_rules(
    net: ValueNetwork, predictor: Predictor, rows: Rows, look_ahead: bool
) -> PlannerPolicy:
    count = int(np.clip(np.log(net.lam_range[1] / net.lam_range[0]) / np.log(LEAST_STEP), 2, GRID))
    lams = net.spread(count)
    losses, costs = np.array([_outcomes(net, predictor, rows, lam) for lam in lams]).transpose(
        2, 0, 1
    )
    distances = np.subtract.outer(np.arange(count), np.arange(count))
    borrowing = np.exp(-(distances**2) * len(rows) / AMPLE_ROWS)
    allowed = [look_ahead or not (rule.foresight or rule.hope) for rule in RULES]
    best = np.where(allowed, borrowing @ (losses + lams[:, None] * costs), np.inf).argmin(axis=1)
    rules = np.array(RULES)[best]
    return PlannerPolicy(net, lams, rules, costs[np.arange(count), best], takes_free=True)


def rule_after(
    opening: Sequence[int], policy: PlannerPolicy, predictor: Predictor, rows: Rows
) -> Rule:
    """The best rule at the policy's λ, for cases that have bought the opening."""
    losses, costs = np.transpose(_outcomes(policy.worth, predictor, rows, policy.lam, opening))
    return RULES[np.argmin(losses + policy.lam * costs)]


def mean_reward(net: ValueNetwork, predictor: Predictor, rows: Rows, rule: Rule) -> float:
    """The reward of one rule, with the rows spread over the range of λ."""
    lams = net.spread(len(rows))
    walks = _follow(net, rows, lams, rule)
    masks = walks.masks(walks.ends)
    return float(rows.mean(reward(predictor.losses(rows, masks), net.prices.cost(masks), lams)))


def _outcomes(
    net: ValueNetwork, predictor: Predictor, rows: Rows, lam: float, opening: Sequence[int] = ()
) -> list[Array]:
    """The mean loss and cost of each of RULES.

    Those of one foresight stop somewhere along the same walk, so each state is scored once.
    """
    outcomes = []
    for foresight in FORESIGHTS:
        boldest = Rule(foresight, max(HOPES), min(CAUTIONS))
        walks = _follow(net, rows, np.full(len(rows), lam), boldest, opening)
        stops = [_stops(walks, lam, rule) for rule in RULES if rule.foresight == foresight]
        states, places = np.unique(stops, return_inverse=True)
        masks = walks.masks(states)
        scores = (
            steadied_losses(predictor, rows[walks.walk[states]], masks),
            net.prices.cost(masks),
        )
        by_rule = np.column_stack(scores)[places.reshape(len(stops), -1)]
        outcomes += list(np.average(by_rule, axis=1, weights=rows.weights))
    return outcomes


def steadied_losses(predictor: Predictor, rows: Rows, masks: Array) -> Array:
    """Half the real loss, and half the loss that the predictor expects, which has less noise."""
    predictions = predictor.predict(State.reveal(predictor.features, rows.x, masks))
    return (predictor.task.loss(predictions, rows.y) + predictor.task.uncertainty(predictions)) / 2


def _follow(
    net: ValueNetwork, rows: Rows, lams: Array, rule: Rule, opening: Sequence[int] = ()
) -> Walks:
    return walk(net, rows.x, lams, rule, Exploration(), np.random.default_rng(0), opening)


def _stops(walks: Walks, lam: float, rule: Rule) -> Array:
    """The state in which the rule ends each walk."""
    prices = np.nan_to_num(walks.price, posinf=0)  # where nothing is on offer, the walk ends anyway
    halts = walks.gain + rule.hope * walks.prospect <= rule.caution * lam * prices
    halts[walks.ends] = True
    states = np.flatnonzero(halts)
    return states[np.diff(walks.walk[states], prepend=-1) > 0]
