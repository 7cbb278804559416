"""Two methods on the paper's own axes: accuracy at an equal number of features."""

import numpy as np
import pandas as pd

from tafa.core import Array
from tafa.evaluation.statistics import margin
from tafa.study.results.reading import Estimate, Results

# Two points are near, and the line between them counts as measured, within either of these.
NEAR_FEATURES, NEAR_FACTOR = 2, 1.5


def are_near(fewer: Array, more: Array) -> Array:
    return more <= np.maximum(fewer + NEAR_FEATURES, fewer * NEAR_FACTOR)


def gaps_filled(curve: pd.DataFrame) -> pd.DataFrame:
    """One method's policies at a λ, and those under a cap where the former measure nothing.

    A cap makes all cases alike, so elsewhere it would understate the method.
    """
    at_lams = curve["max_cost"].isna()
    if not at_lams.any():
        return curve
    measured, _ = read_off(curve[at_lams], curve["acquisitions"].to_numpy())
    return curve[at_lams | np.isnan(measured)]


def lead_in_accuracy(results: Results, dataset: str, ours: str, theirs: str) -> Estimate | None:
    """The mean gap at each point of either curve where the other is measured too.

    The interval takes the two accuracies as independent, so it is wider than a paired one.
    """
    seeds = []
    for _, rows in results.curves[results.curves["dataset"] == dataset].groupby("seed"):
        one, other = (gaps_filled(rows[rows["method"] == method]) for method in (ours, theirs))
        if len(one) and len(other):
            places = np.union1d(one["acquisitions"], other["acquisitions"])
            places = places[places >= 1]  # with nothing bought, all methods are alike
            (a, a_error), (b, b_error) = read_off(one, places), read_off(other, places)
            gaps = pd.DataFrame({"gap": a - b, "error": np.hypot(a_error, b_error)})
            seeds.append(gaps.dropna(subset="gap").mean())
    found = pd.DataFrame(seeds, columns=["gap", "error"]).dropna(subset="gap")
    if found.empty:
        return None
    gaps = found["gap"]
    return Estimate(gaps.mean(), float(margin(found["error"].mean(), gaps.std(), len(gaps))))


def read_off(curve: pd.DataFrame, places: Array) -> tuple[Array, Array]:
    """The accuracy and its standard error at these numbers of features, or NaN where unmeasured."""
    points = curve.groupby("acquisitions")[["accuracy", "accuracy_se"]].mean()
    known = points.index.to_numpy()
    below = np.r_[np.nan, known][np.searchsorted(known, places, "right")]
    above = np.r_[known, np.nan][np.searchsorted(known, places)]
    accuracy, error = (np.interp(places, known, points[name]) for name in points)
    return np.where(are_near(below, above), accuracy, np.nan), error
