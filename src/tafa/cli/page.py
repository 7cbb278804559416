"""The one-page HTML reports of a fit and of an audit. They need no script and no other file."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, Self

import numpy as np

from tafa.cli.charts import svg
from tafa.cli.comparison import Comparison
from tafa.core import Array
from tafa.core.pages import render
from tafa.core.text import money
from tafa.estimator import wording
from tafa.estimator.audit import Audit
from tafa.estimator.moving import protocol_of
from tafa.protocol.drawing import draw

ROUND_STEPS = np.array([1, 2, 5, 10])


class Axis(NamedTuple):
    ticks: Array
    power: float = 1.0

    @classmethod
    def even(cls, values: Iterable[float]) -> Self:
        """Take about five round numbers that span the values."""
        low, high = np.quantile(list(values), [0, 1])
        rough = (high - low or 0.1) / 5
        steps = 10 ** np.floor(np.log10(rough)) * ROUND_STEPS
        step = steps[steps >= rough][0]
        first = np.floor(low / step)
        return cls(np.arange(first, max(np.ceil(high / step), first + 1) + 1) * step)

    @classmethod
    def of_costs(cls, values: Iterable[float]) -> Self:
        """The useful policies cost far less than everything, so a root spreads them out."""
        most = max(values) or 1.0
        rounds = np.outer(
            10 ** (np.floor(np.log10(most)) + np.arange(-2, 1)), ROUND_STEPS[:3]
        ).ravel()
        return cls(np.array([0, *rounds[(rounds > most / 60) & (rounds < 0.8 * most)], most]), 0.5)

    def onto(self, start: float, end: float) -> Callable[[float], float]:
        low, high = self.ticks[[0, -1]] ** self.power
        return lambda x: round(float(np.interp(x**self.power, [low, high], [start, end])), 1)

    def label(self, tick: float) -> str:
        return (
            f"{tick / 1000:.4g}k" if abs(self.ticks).max() >= 100_000 else f"{round(tick, 9):.5g}"
        )


def of_fit(report: Comparison, table: str, target: str) -> str:
    curves = report.curves()
    points = [*report.dots, *curves["fixed"], *curves["policy"]]
    chart = wording.flowchart(protocol_of(report.model))
    return _page(
        "page.html",
        report.audit,
        title=f"Predicting {target} from {table}",
        report=report,
        curves=curves,
        flowchart=svg(draw(chart, "")),  # Matplotlib escapes its text.
        costs=Axis.of_costs(point.cost for point in points),
        qualities=Axis.even(point.quality.value for point in points),
        path_of=wording.path_of,
    )


def of_audit(audit: Audit, table: str, by: str | None) -> str:
    mean = audit.outcome.rows.mean
    return _page(
        "audit.html",
        audit,
        title=f"How the model does on {table}",
        by=by,
        remarks=list(map(wording.sentence, audit.findings)),
        shares=mean(audit.bought.T),
        blanks=mean(audit.blank.T),
    )


def _page(template: str, audit: Audit, **values: Any) -> str:
    target, bands = audit.model.target, audit.calibration(audit.outcome)
    subject = "chance of their likeliest class" if target.classes else "prediction"
    if len(target.classes) == 2:
        subject = f"chance of '{target.classes[target.watched(audit.outcome.predictions[0])]}'"
    axis = Axis.even(x for band in bands for x in (band.predicted, band.observed.value))
    calibration = {"bands": bands, "axis": axis, "subject": subject}
    common = {"heading": wording.heading(audit.model), "audit": audit, "calibration": calibration}
    return render(__package__, template, money=money, **common, **values)
