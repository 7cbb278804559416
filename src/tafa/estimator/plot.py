"""Pictures of a model: its curve, and its protocol."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tafa.core import TafaError
from tafa.core.errors import unknown
from tafa.estimator import curve, wording
from tafa.estimator.moving import protocol_of
from tafa.protocol.drawing import draw
from tafa.runtime.model import Model

CURVE, CHOSEN = "#0077bb", "#cc5500"


def plot_curve(model: Model, measure: str | None, axes: Axes | None) -> Axes:
    """Without `axes`, it makes a figure of pyplot's, which a notebook or `show` displays."""
    points, scores = curve.frame(model), model.report.point.scores
    measure = measure or wording.main_measure(scores)
    if measure not in (measures := scores.keys() - {"cost"}):
        raise TafaError(unknown("measure", measure, sorted(measures)))
    if axes is None:
        from matplotlib import pyplot

        axes = pyplot.subplots(figsize=(6.4, 4), layout="constrained")[1]
    cost, own = points["cost"], points[points["chosen"]]
    low, high = points[f"{measure}_low"], points[f"{measure}_high"]
    axes.fill_between(cost, low, high, color=CURVE, alpha=0.15, lw=0, label="95% interval")
    source = "estimated for new prices" if points["estimated"].any() else "on validation rows"
    axes.plot(cost, points[measure], "o-", color=CURVE, markersize=4, label=source)
    axes.plot(own["cost"], own[measure], "o", color=CHOSEN, markersize=10, label="this model")
    axes.set(xlabel="mean cost of a case's tests", ylabel=wording.label_of(measure, scores))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    return axes


def plot_protocol(model: Model) -> Figure:
    protocol = protocol_of(model)
    return draw(wording.flowchart(protocol), wording.caption(protocol))
