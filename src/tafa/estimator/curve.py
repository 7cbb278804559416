"""A model's curve: as a table, and as the policies among which a new goal chooses."""

import numpy as np
import pandas as pd

from tafa.core import TafaError
from tafa.core.text import money
from tafa.estimator.goal import Goal
from tafa.estimator.measures import Z, columns_of
from tafa.runtime.intervals import OUTDATED
from tafa.runtime.model import Model
from tafa.runtime.report import Curve, Point

NEAR = 0.1  # in the log of λ
ROUNDING = 1e-9


def curve_of(model: Model) -> Curve:
    if model.is_protocol:
        raise TafaError("a protocol has no curve; move the model that it came from instead")
    if model.report.curve is None:
        raise TafaError(f"{OUTDATED}, so it has no curve and no protocol; refit it to get them")
    return model.report.curve


def is_own(point: Point, model: Model) -> bool:
    return point.usage is model.report.point.usage


def frame(model: Model) -> pd.DataFrame:
    """Return a row for each point, the cheapest first."""
    curve, rows = curve_of(model), []
    for point in curve.points:
        facts = {"chosen": is_own(point, model), "estimated": curve.is_estimated}
        rows.append({"lam": point.lam, **columns_of(point.scores), "method": point.method, **facts})
    return pd.DataFrame(rows).sort_values(["cost", "loss"], ignore_index=True)


def best(points: list[Point], goal: Goal, unit: float, now: Point) -> int:
    """Return the number of a point. An open goal takes the cheapest that is as good as `now`."""
    losses, costs = (np.array([x.scores[key].value for x in points]) for key in ("loss", "cost"))
    if goal.is_open:
        bar = max(now.scores["loss"].value, losses.min())
        return int(np.where(losses <= bar, costs, np.inf).argmin())
    # The best of many noisy figures has mostly had luck. So a point must make up for being another
    # than the model's own, and for having been fitted at another λ.
    noise = np.nan_to_num(now.scores["loss"].margin, posinf=0) / Z
    is_other = np.array([each.usage.shares is not now.usage.shares for each in points])
    doubts = is_other / 4
    if goal.lam and (goal.budget is None or now.usage.mean_cost <= goal.budget):
        lams = np.array([each.lam for each in points]).clip(ROUNDING)
        distances = np.abs(np.log(lams / (goal.lam * unit))).clip(max=3)
        is_at_home = (distances[~is_other] < NEAR).any()
        doubts = distances + is_other * (2 if is_at_home else 1 / 4)
    totals = losses + (goal.lam or 0) * unit * costs + noise * doubts
    if goal.budget is not None:
        spent = np.array([each.usage.mean_cost for each in points])
        if spent.min() > goal.budget + ROUNDING:
            least = f"the least mean cost on this model's curve is {money(spent.min())}"
            raise TafaError(f"the budget is {goal.budget:g}, but {least}")
        totals[spent > goal.budget + ROUNDING] = np.inf
    return int(np.lexsort([costs, totals])[0])
