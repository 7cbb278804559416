"""Walks that stray from the policy and try purchases out, from which the value network learns."""

from typing import NamedTuple

import numpy as np

from tafa.core import STOP, Array
from tafa.methods.auto.walks import Position, Verdict, Walker
from tafa.runtime.committee import mean_of_members

HORIZON = 32  # steps in a walk, at most
TRIES = 6  # the purchases that are tried out in each state
DEEP_TRIES = 2  # So many get a target for their prospect too, which takes far longer.
PROSPECT_WEIGHT = 0.4  # Their errors are larger, and would drown those of the gains.
STRAYING = 0.15  # the chance that a step is not the policy's
OVERRUN = 0.6  # the highest chance that a walk goes on where the policy would stop
TRACE = 0.7  # the share of a later step's surprise that is passed back, as in Watkins's Q(λ)


class Visits(NamedTuple):
    """The states of some walks, and what the network should have said in each."""

    case: Array
    bought: Array
    tries: Array  # (states, tries) the purchases that were tried out, the policy's own first
    view: Array
    uncertainty: Array
    # These are (states, targets): the gains of the tries, some prospects, and the worth of waiting.
    outputs: Array
    targets: Array
    weights: Array


class Surprise(NamedTuple):
    """How the policy's own choice turned out in each state of one step."""

    excess: Array  # of its worth, over what the network had expected
    is_followed: Array  # whether the walk went on with that choice
    is_hopeful: Array  # whether the network saw anything left to gain


def explore(walker: Walker, known: Array, merits: Array, rng: np.random.Generator) -> Visits:
    """`merits` say which features to try more often than their gains would suggest."""
    at, steps = walker.start(known), list[tuple[Visits, Surprise]]()
    overruns = OVERRUN * np.sqrt(rng.random(len(known)))
    while len(at.case) and len(steps) < HORIZON:
        verdict = walker.judge(at)
        due = walker.due(at, verdict.offers)
        visits = _tried(walker, at, verdict, _tries(verdict, due, merits, rng))

        strays, overrun, waits_early = rng.random((3, len(due)))
        # A round that overruns leaves nothing to wait for, so it does that less often.
        buys = verdict.pays | (overrun < overruns[at.case] * np.where(at.can_wait, 0.4, 1))
        buys &= ~(at.can_wait & (waits_early < STRAYING))
        buys = (buys | (due != STOP)) & (verdict.offers.min(axis=1) < np.inf)
        choices = np.where((due != STOP) | (strays < STRAYING), visits.tries[:, 1], verdict.best)
        choices, waits = np.where(buys, choices, STOP), at.can_wait & ~buys

        steps.append((visits, _surprise(at, verdict, visits, choices)))
        prices = walker.problem.prices
        at = at.buying(prices.first_steps(choices, at.bought), prices)
        at = at.waiting(waits).only(buys | waits)
    _pass_back(steps, len(known))
    return Visits(*map(np.concatenate, zip(*(visits for visits, _ in steps), strict=True)))


def _tries(verdict: Verdict, due: Array, merits: Array, rng: np.random.Generator) -> Array:
    """The best purchase comes first, and then one that is due.

    The others are drawn by their gain for the price, or by their merit, or now and then evenly.
    """
    offers, cases, kind = verdict.offers, np.arange(len(due)), rng.random((len(due), 1))
    promise = verdict.worth.gain / (offers + 1e-9) + 1e-20
    odds = np.where(kind < 0.4, promise, np.where(kind < 0.8, merits, 1))
    keys = rng.exponential(size=offers.shape) / odds
    keys[cases[due != STOP], due[due != STOP]] = -1
    keys[offers == np.inf], keys[cases, verdict.best] = np.inf, -2
    tries = keys.argsort(axis=1)[:, :TRIES] if offers.shape[1] > 1 else np.zeros((len(due), 2), int)
    tries[:, 1] = np.where(due == STOP, tries[:, 1], due)
    return np.where(offers[cases[:, None], tries] < np.inf, tries, verdict.best[:, None])


def _tried(walker: Walker, at: Position, verdict: Verdict, tries: Array) -> Visits:
    """A gain is how far the prediction moves: on average the drop in loss, with far less noise."""
    guide, (cases, count) = walker.values.guide, tries.shape
    after = at.only(np.tile(np.arange(cases), 1 + count))
    after = after.buying(np.append(np.full(cases, STOP), tries.T), walker.problem.prices)
    beliefs = mean_of_members(guide.votes(walker.shown(after.case, after.bought)))
    gains = guide.task.divergence(beliefs[cases:], np.tile(beliefs[:cases], (count, 1)))
    prospects = walker.judge(after.only(slice(cases, (1 + DEEP_TRIES) * cases))).value
    waiting = walker.judge(at.waiting(at.can_wait)).value if at.can_wait.any() else np.zeros(cases)
    targets = np.concatenate([gains, prospects, waiting]).reshape(-1, cases).T

    features, can_buy = len(guide.features), verdict.offers.min(axis=1, keepdims=True) < np.inf
    outputs = np.hstack(
        [tries, features + tries[:, :DEEP_TRIES], np.full((cases, 1), 2 * features)]
    )
    weights = np.where(outputs < features, 1, PROSPECT_WEIGHT) * can_buy
    weights[:, -1] = PROSPECT_WEIGHT * at.can_wait
    seen = verdict.view, verdict.uncertainty
    return Visits(at.case, at.bought, tries, *seen, outputs, targets, weights)


def _surprise(at: Position, verdict: Verdict, visits: Visits, choices: Array) -> Surprise:
    worth, targets, best = verdict.worth, visits.targets, (np.arange(len(choices)), verdict.best)
    would_wait = at.can_wait & (verdict.value <= worth.waiting)
    expected = np.where(would_wait, worth.waiting, worth.gain[best] + worth.prospect[best])
    found = np.where(would_wait, targets[:, -1], targets[:, 0] + targets[:, visits.tries.shape[1]])
    is_followed = choices == np.where(would_wait, STOP, verdict.best)
    return Surprise(found - expected, is_followed, verdict.value > 0)


def _pass_back(steps: list[tuple[Visits, Surprise]], cases: int) -> None:
    """Add later surprises to the prospects, so that a distant gain is learnt in a few turns."""
    excess = np.zeros(cases, np.float32)
    for visits, surprise in reversed(steps):
        later = excess[visits.case] * surprise.is_followed
        prospects = visits.targets[:, visits.tries.shape[1] :]
        prospects += (prospects > 0) * later[:, None]
        excess[visits.case] = TRACE * (surprise.excess + later) * surprise.is_hopeful
