"""From a model to the model at another point of its curve, or to its protocol."""

from dataclasses import replace
from typing import Any

from tafa.core import TafaError
from tafa.data.user.names import Panels, changed_prices, price_parameters, questions_of
from tafa.estimator.curve import best, curve_of
from tafa.estimator.findings import lasting
from tafa.estimator.goal import Goal
from tafa.estimator.protocols import PROTOCOL, distilled
from tafa.estimator.repricing import at_cost, repriced
from tafa.estimator.simulation import Simulation
from tafa.runtime.model import Model, identity_of
from tafa.runtime.report import Finding, Point


def moved(
    model: Model, lam: Any, budget: Any, prices: Any = None, panels: Panels | None = None
) -> Model:
    """With neither `lam` nor `budget`, the model keeps its goal."""
    curve, report, unit = curve_of(model), model.report, model.target.loss_unit
    names, is_repriced = model.features.names, prices is not None or panels is not None
    if lam is None and budget is None:
        if not is_repriced:
            raise TafaError("give a budget, a lam or new prices")
        lam, budget = (report.parameters.get(key) for key in ("lam", "budget"))
    goal, new = Goal.of(lam, budget, model.target), model.prices
    if is_repriced:
        new = changed_prices(names, model.prices, prices, panels, model.columns.in_file)
    if curve.is_estimated or not new.is_like(model.prices):
        curve = repriced(model, new, goal)
    point = curve.points[place := best(curve.points, goal, unit, report.point)]
    if goal.budget is None and goal.lam is not None:
        point = replace(point, lam=goal.lam * unit)
    asked = {"lam": None if lam is None else float(lam), "budget": goal.budget}
    others = {name: x for name, x in report.others.items() if name.startswith("buying")}
    others["buying everything"] = at_cost(others["buying everything"], new.total)
    model = model.at_point(
        point,
        parameters=report.parameters | asked | price_parameters(names, new),
        aim=Finding("as_before") if goal.is_open else goal.aim(point.lam),
        rows=Finding("repriced") if curve.is_estimated else report.rows,
        others=others,
        findings=[*goal.findings(point.usage.mean_cost), *lasting(report)],
        curve=curve,
    )
    identity = identity_of(model.identity, place, point.lam, new.alone, new.price)
    questions = model.columns.questions | questions_of(names, prices)
    columns = replace(model.columns, questions=questions)
    return replace(model, columns=columns, prices=new, identity=identity)


def protocol_of(model: Model) -> Model:
    """Return the one that the fit measured. A model that has moved grows one on made-up rows."""
    if model.is_protocol:
        return model
    now, rows = model.report.point, model.report.rows
    if not now.protocol:
        rows = Finding("estimated_protocol")
    elif rows.code == "cross_validated":
        rows = Finding("first_fold")
    point, others = now.protocol or _estimated_protocol(model), {"the model": now.scores}
    said = [each for each in model.report.findings if each.code == "guarantee"]
    said = said if now.protocol or not said else [Finding("void")]
    return replace(
        model.at_point(point, rows=rows, others=others, findings=said, curve=None),
        takes_known=True,
        max_rounds=model.max_rounds or len(model.features),
        identity=identity_of(model.identity, PROTOCOL),
    )


def _estimated_protocol(model: Model) -> Point:
    simulation, point = Simulation.of(model), model.report.point
    lam = point.lam / model.target.loss_unit
    goal = Goal(lam, model.report.parameters.get("budget"))
    chart = distilled(point.agent, simulation.problem, model.columns, lam, goal)
    return replace(simulation.point(PROTOCOL, point.lam, chart.agent), floors=point.floors)
