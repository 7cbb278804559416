"""The one-page HTML report of a fit. It needs no script and no other file."""

from functools import partial

import numpy as np

from tafa.cli.charts import svg
from tafa.cli.comparison import Comparison
from tafa.core import Array
from tafa.core.pages import render
from tafa.core.text import money
from tafa.estimator import wording
from tafa.estimator.moving import protocol_of
from tafa.protocol.drawing import draw


def html(report: Comparison, table: str, target: str) -> str:
    curves = report.curves()
    points = [*report.dots, *curves["fixed"], *curves["policy"]]
    return render(
        __package__,
        title=f"Predicting {target} from {table}",
        heading=wording.heading(report.model),
        report=report,
        curves=curves,
        flowchart=svg(
            draw(wording.flowchart(protocol_of(report.model)), "")
        ),  # Matplotlib escapes its text
        costs=_ticks([0, *(point.cost for point in points)]),
        qualities=_ticks([point.quality.value for point in points]),
        scale=lambda ticks, *ends: partial(np.interp, xp=ticks[[0, -1]], fp=ends),
        money=money,
    )


def _ticks(values: list[float]) -> Array:
    """About five round numbers that span the values."""
    low, high = min(values), max(values)
    rough = (high - low or 0.1) / 5
    steps = 10 ** np.floor(np.log10(rough)) * np.array([1, 2, 5, 10])
    step = steps[steps >= rough][0]
    first = np.floor(low / step)
    return np.arange(first, max(np.ceil(high / step), first + 1) + 1) * step
