"""The cascade: one order of features for all cases, which each leaves as soon as it is sure enough.

It has little to learn, so it needs few rows and little time. docs/methods.md explains it.
"""

from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from typing import Any

import numpy as np

from tafa.core import (
    Agent,
    Array,
    Look,
    Method,
    Predictor,
    Problem,
    Rows,
    Setup,
    State,
    TableFacts,
    Task,
    setting,
)
from tafa.core.decisions import DecisionTask, Rescored
from tafa.methods.cascade.policy import ALWAYS, CascadePolicy
from tafa.methods.cascade.stopping import Stops, best_stops, held_to_mean, stops_in_rounds
from tafa.predictors.tuning import Tuner
from tafa.templates.fixed import prefixes
from tafa.templates.ordering import NO_SUBSTITUTE, backward_order, forward_order

CHECK_ROWS = 3000
STRAY_SHARE = 0.1  # of the tuning rows show random features too, as cases with known values do
REAL_LOSS_WEIGHT = 0.5


@dataclass(frozen=True)
class Cascade(Method):
    max_size: int = setting(40, minimum=1)
    search_rows: int = setting(2000, minimum=1)  # training rows that rank the features
    tuning_steps: int = setting(2000, minimum=0)  # of the predictor
    ranks_by_costs: bool = True  # with costs of errors, also try the orders that those give
    stops_early: bool = True  # without it, all cases stop at the same stage
    # The loss that a purchase must remove beyond λ × its price, in units of 1 / training rows.
    # On few rows, a useless feature seems to remove about that much.
    hurdle: float = setting(0.0, minimum=0)
    ceiling: float | None = setting(None, minimum=0)  # the order is cut where it would cost more
    mean_ceiling: float | None = setting(None, minimum=0)  # cases stop sooner to keep within it

    supports = Method.supports | {"rounds"}
    look = Look("#009988", "d", place=4)
    quick_settings = {}
    fit_only_settings = "stops_early", "hurdle", "ceiling", "mean_ceiling"

    def prepare(self, setup: Setup) -> dict[str, Any]:
        problem, rng, predictor = setup.problem, setup.rng("cascade"), setup.predictor
        rows, valid = problem.train.sample(self.search_rows, rng), problem.valid[:CHECK_ROWS]
        rankers = [predictor]
        if isinstance(predictor, Rescored):
            # Few tests change a decision alone, so the log loss may well find a better order.
            rankers = [predictor.inner, predictor][: 1 + self.ranks_by_costs]
        orders: list[Array] = []
        for ranker in rankers:
            forward, substitutes = forward_order(problem, ranker, rows, self.max_size)
            orders += forward, backward_order(problem, ranker, rows, forward, self.max_size)
        sets = [prefixes(order, len(problem.features)) for order in orders]
        if predictor.should_tune(self.tuning_steps):
            tuner = Tuner(setup, predictor)
            draw = partial(_along, sets, substitutes.features, problem.features.starts)
            held_out = draw(tuner.valid[:CHECK_ROWS], 0, rng, min(CHECK_ROWS, 4 * len(valid)))
            train = partial(draw, tuner.train, STRAY_SHARE)
            predictor = tuner.tuned(train, held_out, self.tuning_steps, rng)
        if isinstance(predictor, Rescored):  # a few dear errors would set the bars
            valid = Rows.join(valid, problem.train.sample(2 * CHECK_ROWS, rng))
        elif len(valid) < len(rows) / 2:  # the bars need more rows than that
            valid = Rows.join(valid, rows)
        ladders = [
            _ladder(predictor, valid, order, its) for order, its in zip(orders, sets, strict=True)
        ]
        return {"predictor": predictor, "substitutes": substitutes, "ladders": ladders}

    def fit(self, setup: Setup, shared: dict[str, Any], lam: float) -> Agent:
        problem = setup.problem
        hurdle = self.hurdle / problem.train.target_evidence(problem.task)
        plans = [self._plan(ladder, problem, lam, hurdle) for ladder in shared["ladders"]]
        order, stops = min(plans, key=lambda plan: plan[1].total)
        substitutes, gains = shared["substitutes"]
        stages = []
        for place in takewhile(lambda place: stops.bars[place].min() < np.inf, range(len(order))):
            feature, substitute = order[place], substitutes[order[place]]
            stages.append((feature, ALWAYS, place))
            is_worth_it = gains[feature] > 2 * (lam * problem.prices.alone[substitute] + hurdle)
            if is_worth_it and not problem.max_rounds:
                stages.append((substitute, feature, place))
        features, replaces, places = np.array(stages, np.int64).reshape(-1, 3).T.copy()
        bars = stops.bars[places] if _groups(problem.task) > 1 else stops.bars[places, 0]
        rounds = stops.rounds[places] if problem.max_rounds else None
        policy = CascadePolicy(shared["predictor"], features, replaces, bars, rounds)
        return Agent(policy, policy.predictor)

    def _plan(
        self, ladder: dict[str, Array], problem: Problem, lam: float, hurdle: float
    ) -> tuple[Array, Stops]:
        costs = problem.prices.cost(prefixes(ladder["order"], len(problem.features)))
        kept = len(costs) if self.ceiling is None else (costs <= self.ceiling).sum()
        order, steps = ladder["order"][: kept - 1], np.diff(costs[:kept])
        uncertainty, losses = ladder["uncertainty"][:kept], ladder["losses"][:kept]
        weights = ladder.get("weights", np.ones(losses.shape[1]))
        charges = np.append(0, np.cumsum(lam * steps + hurdle * (steps > 0)))
        if self.stops_early:
            # The predictor's own view of its loss is steadier than the real one, but may be biased.
            smooth = REAL_LOSS_WEIGHT * losses + (1 - REAL_LOSS_WEIGHT) * uncertainty
            # So it only shares out the real mean among the rows.
            real, smoothed = ((each * weights).mean(axis=1) for each in (losses, smooth))
            losses = smooth * (real / (smoothed + 1e-12))[:, None]
        width, totals = _groups(problem.task), (losses + charges[:, None]) * weights
        groups = ladder["answers"][:kept] * (self.stops_early and width > 1)
        if problem.max_rounds:
            stops = stops_in_rounds(
                uncertainty * self.stops_early, groups, width, totals, steps, problem.max_rounds
            )
        else:
            stops = best_stops(uncertainty * self.stops_early, groups, width, totals)
        if width > 1 and self.stops_early:
            # No round can save more than the errors to expect, however the rows fell.
            stops.bars[:] = np.maximum(
                stops.bars, lam * np.bincount(stops.rounds, steps)[stops.rounds, None]
            )
        if self.mean_ceiling is not None:
            stops = held_to_mean(stops, uncertainty, groups, steps, self.mean_ceiling, weights)
        return order, stops

    def held_to(self, budget: float) -> list[dict[str, Any]]:
        """If the next feature costs more than is left, only some of the cases can have it."""
        return [{"ceiling": budget}, {"mean_ceiling": budget}] if self.stops_early else []

    def for_table(self, table: TableFacts) -> dict[str, Any]:
        if table.is_small:
            return {
                "max_size": int(np.clip(table.rows // 10, 8, 24)),
                "tuning_steps": int(150 * table.clarity**0.5),
            }
        return {"tuning_steps": int(5.0 * table.effort)}


def _groups(task: Task) -> int:
    """Errors that cost unequally are not equally worth checking, so each answer has a bar."""
    return task.n_classes if isinstance(task, DecisionTask) else 1


def _ladder(predictor: Predictor, rows: Rows, order: Array, sets: Array) -> dict[str, Array]:
    """What the predictor makes of each row at each stage."""
    task = predictor.task
    found = [predictor.predict(State.reveal(predictor.features, rows.x, each)) for each in sets]
    return {
        "order": order,
        "uncertainty": np.array([task.uncertainty(each) for each in found], float),
        "answers": np.array(
            [each.argmax(axis=1) if task.is_regression else task.answer(each) for each in found]
        ),
        "losses": np.array([task.loss(each, rows.y) for each in found], float),
        "weights": rows.counts / rows.counts.mean(),
    }


def _along(
    ladders: list[Array],
    substitutes: Array,
    starts: Array,
    rows: Rows,
    stray_share: float,
    rng: np.random.Generator,
    size: int,
) -> tuple[Rows, Array]:
    """Any row at any stage, the early ones more often, with substitutes for half of its blanks."""
    sets, batch = np.vstack(ladders), rows.batch(size, rng)
    chances = 1 / np.sqrt(sets.sum(axis=1) + 1)
    masks = sets[rng.choice(len(sets), size, p=chances / chances.sum())]
    is_replaced = rng.random(size) < 0.5
    for feature in np.flatnonzero(substitutes != NO_SUBSTITUTE):
        is_empty = masks[:, feature] & np.isnan(batch.x[:, starts[feature]])
        masks[:, substitutes[feature]] |= is_empty & is_replaced
    strays = masks[: int(stray_share * size)]
    strays |= rng.random(strays.shape) < rng.random((len(strays), 1))
    return batch, masks


METHOD = Cascade
