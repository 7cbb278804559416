"""For the methods that say what to buy next, but have no λ: validation rows say when to stop."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tafa.core import (
    STOP,
    Agent,
    Array,
    Bill,
    Method,
    Policy,
    Predictor,
    Problem,
    Rows,
    Setup,
    State,
    setting,
    storable,
)
from tafa.evaluation.episodes import Episodes

TINY_PRICE = 1e-9  # added to every price, so that free features come first and are still ranked
THRESHOLDS = 60  # quantiles of the urges, among which the threshold is chosen


class Adviser(ABC):
    @abstractmethod
    def advise(self, state: State, offers: Array) -> tuple[Array, Array]:
        """Each case's next purchase, and its *urge*: a number that is low if it should stop."""


def best_per_price(worth: Array, offers: Array) -> tuple[Array, Array]:
    """The offer with the most worth for its price, and that ratio."""
    ratios = np.where(offers < np.inf, worth / (offers + TINY_PRICE), -np.inf)
    return ratios.argmax(axis=1), ratios.max(axis=1)


def while_unsure(chosen: Array, uncertainty: Array, offers: Array) -> tuple[Array, Array]:
    """Advice whose urge is the predictor's uncertainty, per unit of the next price."""
    return chosen, uncertainty / (offers[np.arange(len(chosen)), chosen] + TINY_PRICE)


@storable("advised-policy")
@dataclass(frozen=True, eq=False)
class Advised(Policy):
    """Follows the advice while the urge is above a threshold, for at most `horizon` purchases."""

    adviser: Adviser
    horizon: int
    threshold: float = -np.inf

    def choose(self, state: State, bill: Bill) -> Array:
        choices = np.full(len(state), STOP)
        if len(cases := np.flatnonzero(bill.paid.sum(axis=1) < self.horizon)):
            chosen, urges = self.adviser.advise(state[cases], bill.offers[cases])
            choices[cases] = np.where(urges > self.threshold, chosen, STOP)
        return choices


class Paths(NamedTuple):
    """Cases that never stop by choice. Each array is (cases, horizon + 1), by purchases made."""

    urges: Array  # -inf where nothing more can be bought
    losses: Array
    costs: Array


def follow(
    adviser: Adviser, predictor: Predictor, problem: Problem, rows: Rows, horizon: int
) -> Paths:
    episodes = Episodes(problem.features, problem.prices, rows.x)
    paths = Paths(*np.full((3, len(rows), horizon + 1), -np.inf))
    for step in range(horizon + 1):
        state, offers = episodes.state(), episodes.bill().offers
        paths.losses[:, step] = problem.task.loss(predictor.predict(state), rows.y)
        paths.costs[:, step] = problem.prices.cost(episodes.paid)
        if step < horizon and len(cases := np.flatnonzero((offers < np.inf).any(axis=1))):
            chosen, paths.urges[cases, step] = adviser.advise(state[cases], offers[cases])
            episodes.buy(cases, chosen)
    return paths


def best_stop(paths: Paths, lam: float, weights: Array | None = None) -> tuple[int, float]:
    """The most purchases and the threshold that together have the best reward."""
    totals, steps = paths.losses + lam * paths.costs, np.arange(paths.urges.shape[1])
    seen = paths.urges[np.isfinite(paths.urges)]
    levels = np.unique(np.quantile(seen, np.linspace(0, 1, THRESHOLDS))) if len(seen) else seen
    # Many cases can share an urge, and a threshold right on it would let rounding decide them.
    thresholds = [-np.inf, *(levels[1:] + levels[:-1]) / 2]
    means = []
    for threshold in thresholds:
        stops = (paths.urges[:, :-1] > threshold).cumprod(axis=1).sum(axis=1)
        ends = np.take_along_axis(totals, np.minimum(stops[:, None], steps), 1)
        means.append(np.average(ends, axis=0, weights=weights))
    # Of equals the fewest purchases, and then the lowest threshold.
    horizon, index = np.unravel_index(np.argmin(np.transpose(means)), (len(steps), len(means)))
    return int(horizon), float(thresholds[index])


@dataclass(frozen=True)
class AdvisedMethod(Method):
    """One fit serves every λ and every cap. With neither, it stops only at its horizon."""

    horizon: int = setting(20, minimum=1)  # purchases in a case, at most
    check_rows: int = setting(2000, minimum=1)  # validation rows that choose when to stop

    assumes_log_loss = True
    fit_only_settings = ()

    @abstractmethod
    def learn(self, setup: Setup) -> tuple[Adviser, Predictor]: ...

    def prepare(self, setup: Setup) -> dict[str, Any]:
        adviser, predictor = self.learn(setup)
        paths = self.follow(setup.problem, adviser, predictor, self.check_rows)
        return {"adviser": adviser, "predictor": predictor, "paths": list(paths)}

    def under_cap(self, setup: Setup, shared: dict[str, Any]) -> dict[str, Any]:
        """At unit prices a cap only cuts the paths short."""
        problem, advice = setup.problem, (shared["adviser"], shared["predictor"])
        if problem.prices.is_unit:
            paths = [each[:, : problem.prices.most_features + 1] for each in shared["paths"]]
        else:
            paths = list(self.follow(problem, *advice, self.check_rows))
        return shared | {"paths": paths}

    def fit(self, setup: Setup, shared: dict[str, Any], lam: float) -> Agent:
        paths, stop = Paths(*shared["paths"]), (self.horizon, -np.inf)
        weights = setup.problem.valid[: self.check_rows].weights
        if lam:
            stop = best_stop(paths, lam, weights)
        elif setup.problem.prices.cap < np.inf:
            # On a small table, filling the cap can make the predictions worse.
            stop = int(np.average(paths.losses, axis=0, weights=weights).argmin()), -np.inf
        return Agent(Advised(shared["adviser"], *stop), shared["predictor"])

    def follow(self, problem: Problem, adviser: Adviser, predictor: Predictor, rows: int) -> Paths:
        """On the first `rows` validation rows."""
        return follow(adviser, predictor, problem, problem.valid[:rows], self.longest(problem))

    def mean_loss(
        self, problem: Problem, adviser: Adviser, predictor: Predictor, rows: int
    ) -> float:
        """Return the loss along the paths of `follow`, averaged over all their steps."""
        losses = self.follow(problem, adviser, predictor, rows).losses
        return float(problem.valid[:rows].mean(losses.mean(axis=1)))

    def longest(self, problem: Problem) -> int:
        return min(self.horizon, len(problem.features))
