"""From a model to the model at another point of its curve, or to its protocol."""

from dataclasses import replace
from typing import Any

import numpy as np

from tafa.core import Agent, TafaError
from tafa.core.text import aligned
from tafa.data.user.names import Panels, changed_prices, price_parameters
from tafa.estimator.curve.points import ESTIMATES, Point
from tafa.estimator.curve.repricing import repriced
from tafa.estimator.curve.simulation import Simulation
from tafa.estimator.figures import table_of
from tafa.estimator.goal import Goal
from tafa.estimator.model import PROTOCOL, Model, identity_of
from tafa.evaluation.rollout import rollout
from tafa.protocol.fitting import best_flowchart
from tafa.protocol.lesson import Lesson
from tafa.protocol.wording import boxes, outline
from tafa.runtime.flowchart import Flowchart


def moved(
    model: Model, lam: Any, budget: Any, prices: Any = None, panels: Panels | None = None
) -> Model:
    """With neither `lam` nor `budget`, the model keeps its goal."""
    curve, now, unit = model.whole_curve, model.point, model.target.loss_unit
    if lam is None and budget is None:
        if prices is None and panels is None:
            raise TafaError("give a budget, a lam or new prices")
        lam, budget = (model.parameters.get(key) for key in ("lam", "budget"))
    goal, names = Goal.of(lam, budget, model.target), model.features.names
    if prices is None and panels is None:
        prices = model.prices
    else:
        prices = changed_prices(
            names, model.prices, prices, panels, model.source.get("columns", ())
        )
    if curve.is_estimated or not prices.is_like(model.prices):
        problem = replace(model.problem(curve.stand_ins), prices=prices)
        curve = repriced(curve, now, model.prices, problem, model.target, goal)
    place = curve.best(goal, unit, now)
    point = curve.points[place]
    if goal.budget is None and goal.lam is not None:
        point = replace(point, lam=goal.lam * unit)
    lines = {"this policy": point.figures, **curve.baselines}
    findings = [
        f"{curve.source}:",
        aligned(table_of(lines)),
        *goal.remarks_on(point.usage.mean_cost),
    ]
    as_before = "the cheapest policy found that should be as good as before the prices changed"
    asked = {"lam": None if lam is None else float(lam), "budget": goal.budget}
    return replace(
        model.taking(point),
        prices=prices,
        goal=as_before if goal.is_open else goal.aim(point.lam),
        parameters=model.parameters | asked | price_parameters(names, prices),
        findings="\n".join(findings),
        curve=curve,
        place=place,
        identity=identity_of(model.identity, place, point.lam, prices.alone, prices.price),
    )


def protocol_of(model: Model) -> Model:
    """The one that was measured at the fit. A model that has moved grows one on the stand-ins."""
    if model.is_protocol:
        return model
    curve, now = model.whole_curve, model.point
    point = now.protocol or _estimated_protocol(model)
    chart = point.agent.policy
    assert isinstance(chart, Flowchart)
    caption = f"The protocol's figures {ESTIMATES}"
    if now.protocol:
        caption = curve.caption + ", for charts grown in each fold" * ("cross" in curve.caption)
    text = outline(boxes(chart, model.target, model.readings))
    table = table_of({"this protocol": point.figures, "the model": now.figures})
    sentences = [
        f"{name.capitalize()}: {', '.join(map(' '.join, zip(table[0][1:], cells, strict=True)))}."
        for name, *cells in table[1:]
    ]
    return replace(
        model.taking(point),
        goal="\n".join([f"{caption}.", *sentences]),
        findings=f"{text}\n\n{caption}:\n{aligned(table)}",
        refuses_known=None,
        max_rounds=model.max_rounds or len(model.features),
        curve=None,
        identity=identity_of(model.identity, PROTOCOL),
    )


def _estimated_protocol(model: Model) -> Point:
    curve, budget = model.whole_curve, model.parameters.get("budget")
    problem, lam = model.problem(curve.stand_ins), model.lam / model.target.loss_unit
    third = len(problem.train) // 3
    problem = replace(problem, train=problem.train[third:], valid=problem.train[:third])
    log = rollout(model.unaided, problem, problem.train)
    chart, _ = best_flowchart(
        Lesson(problem, problem.train, log, lam, np.inf if budget is None else budget)
    )
    simulation = Simulation(curve, problem, model.target)
    return simulation.point(PROTOCOL, model.lam, Agent(chart, chart), model.point)
