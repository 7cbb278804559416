"""The evaluator: one loop that runs every policy and keeps the bill."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tafa.core import STOP, Agent, Array, Bill, Policy, Problem, Rows, State, TafaError
from tafa.core.objective import reward
from tafa.evaluation.episodes import Episodes

AUDITED_ROWS = 200
# Sees the numbers of the running cases, their state and their bill before each choice.
Observer = Callable[[Array, State, Bill], None]


@dataclass(frozen=True, eq=False)
class Rollout:
    """The log of one agent on some rows."""

    bought: Array  # (cases, features), known ones included
    purchases: list[Array]  # what each case paid for, in order
    cost: Array
    predictions: Array
    loss: Array
    rounds: Array  # without a limit on them, each purchase is a round of its own
    weights: Array | None = None  # those of the rows

    def mean(self, values: Array) -> float:
        """Return the weighted mean of a value for each case."""
        if self.weights is None:
            return float(values.mean(dtype=float))
        return float(np.average(values, weights=self.weights))

    def reward(self, lam: float) -> float:
        return float(reward(self.mean(self.loss), self.mean(self.cost), lam))

    def rewards(self, lam: float) -> Array:
        """Each case's."""
        return reward(self.loss, self.cost, lam)


def acquire(
    policy: Policy,
    problem: Problem,
    x: Array,
    known: Array | None = None,
    observer: Observer | None = None,
    unavailable: Array | None = None,
    awaited: Array | None = None,
) -> Episodes:
    """Let the policy buy until every case has stopped or can afford nothing more.

    A case is left where it stands once it has ordered a feature that `awaited` marks for it.
    """
    episodes = Episodes(problem.features, problem.prices, x, known, unavailable)
    running = np.arange(len(x))
    if problem.max_rounds is None:
        _buy_until_stop(policy, episodes, running, observer, awaited)
    limit = problem.max_rounds or 0
    for done in range(limit):
        with episodes.in_round(limit - done):
            _place_order(policy, episodes, running)
        running = np.flatnonzero(episodes.rounds > done)  # an empty order ends a case
        running = _not_waiting(episodes, running, awaited)
    return episodes


def _not_waiting(episodes: Episodes, running: Array, awaited: Array | None) -> Array:
    if awaited is None:
        return running
    return running[~(episodes.paid[running] & awaited[running]).any(axis=1)]


def _place_order(policy: Policy, episodes: Episodes, running: Array) -> None:
    running = running[np.isfinite(episodes.bill(running).offers).any(axis=1)]
    if not len(running):
        return
    wanted = policy.whole_order(episodes.state(running), episodes.bill(running))
    if wanted is None:
        _buy_until_stop(policy, episodes, running, None)
        return
    wanted = wanted & ~episodes.bought[running]
    if episodes.prices.cap == np.inf and episodes.unavailable is None:
        episodes.buy_sets(running, wanted)
        return
    for feature in np.flatnonzero(wanted.any(axis=0)):
        cases = running[wanted[:, feature]]
        cases = cases[episodes.bill(cases).offers[:, feature] < np.inf]
        episodes.buy(cases, np.full(len(cases), feature))


def _buy_until_stop(
    policy: Policy,
    episodes: Episodes,
    running: Array,
    observer: Observer | None,
    awaited: Array | None = None,
) -> None:
    while len(running):
        bill = episodes.bill(running)
        can_buy = np.isfinite(bill.offers).any(axis=1)
        if not can_buy.all():
            running = running[can_buy]
            continue
        state = episodes.state(running)
        if observer is not None:
            observer(running, state, bill)
        choices = np.asarray(policy.choose(state, bill))
        if choices.shape != running.shape or choices.dtype.kind not in "iu":
            raise TafaError(f"{type(policy).__name__}.choose must return one integer per case")
        running = running[choices != STOP]
        episodes.buy(running, choices[choices != STOP])
        running = _not_waiting(episodes, running, awaited)


def replay(policy: Policy, problem: Problem, x: Array) -> Episodes:
    """`acquire` by way of the policy's fused path. The purchases are still checked and billed here.

    That path is handed whole rows, so on some it must match the loop, which hides what is unbought.
    """
    episodes = Episodes(problem.features, problem.prices, x)
    plans = np.full(episodes.order.shape, STOP)
    for plan, row in zip(plans, x, strict=True):
        purchases = np.asarray(policy.decide(row))
        plan[: len(purchases)] = purchases
    if (acquire(policy, problem, x[:AUDITED_ROWS]).order != plans[:AUDITED_ROWS]).any():
        raise TafaError(f"{type(policy).__name__}.decide does not buy what its choose does")
    for step in plans.T[(plans != STOP).any(axis=0)]:
        episodes.buy(np.flatnonzero(step != STOP), step[step != STOP])
    return episodes


def rollout(
    agent: Agent,
    problem: Problem,
    rows: Rows,
    known: Array | None = None,
    fused: bool = False,
    unavailable: Array | None = None,
) -> Rollout:
    """With `fused`, a policy that decides faster case by case is let do so."""
    is_plain = known is None and unavailable is None and not problem.max_rounds
    if fused and is_plain and agent.policy.decides_faster:
        episodes = replay(agent.policy, problem, rows.x)
    else:
        episodes = acquire(agent.policy, problem, rows.x, known, unavailable=unavailable)
    predictions = agent.predictor.predict(episodes.state())
    if not np.isfinite(predictions).all():
        raise TafaError(f"{type(agent.predictor).__name__} predicted NaN or infinity")
    ends = episodes.bought.sum(axis=1)
    starts = ends - episodes.paid.sum(axis=1)
    return Rollout(
        bought=episodes.bought,
        purchases=[order[a:b] for order, a, b in zip(episodes.order, starts, ends, strict=True)],
        cost=problem.prices.cost(episodes.paid),
        predictions=predictions,
        loss=problem.task.loss(predictions, rows.y),
        rounds=episodes.rounds if problem.max_rounds else ends - starts,
        weights=rows.weights,
    )


def validation_reward(agent: Agent, problem: Problem, lam: float, rows: int | None = None) -> float:
    """The reward on the first `rows` validation rows, which are stored shuffled."""
    return rollout(agent, problem, problem.valid[:rows]).reward(lam)
