"""Two methods on the paper's own axes: accuracy at an equal number of features."""

import numpy as np
import pandas as pd

from tafa.core import Array
from tafa.study.results.reading import Lead, Results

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
    return curve[at_lams | ~_is_measured(curve[at_lams], curve["acquisitions"].to_numpy())]


def lead_in_accuracy(results: Results, dataset: str, ours: str, theirs: str) -> Lead | None:
    """Its error is paired on the test cases, if any seed recorded that."""
    gaps, unpaired = {}, []
    for seed, rows in results.curves[results.curves["dataset"] == dataset].groupby("seed"):
        if len(weights := weights_in_lead(rows, ours, theirs)):
            gaps[seed] = (weights * rows["accuracy"]).sum()
            errors = weights * rows["accuracy_se"]
            unpaired.append(np.hypot(errors[errors > 0].sum(), errors[errors < 0].sum()))
    paired = results.compared(dataset, ours, theirs)["accuracy_se"].dropna()
    return Lead(pd.Series(gaps), np.mean(paired if len(paired) else unpaired)) if gaps else None


def weights_in_lead(policies: pd.DataFrame, ours: str, theirs: str) -> pd.Series:
    """Return the weight of each of one seed's policies in the lead of one curve over another.

    The lead is the mean gap at each point of either curve where the other is measured too.
    """
    one, other = (gaps_filled(policies[policies["method"] == name]) for name in (ours, theirs))
    places = np.union1d(one["acquisitions"], other["acquisitions"])
    places = places[places >= 1]  # With nothing bought, all methods are alike.
    places = places[_is_measured(one, places) & _is_measured(other, places)]
    if not len(places):
        return pd.Series()
    return pd.concat([_weights(one, places), -_weights(other, places)])


def _is_measured(curve: pd.DataFrame, places: Array) -> Array:
    known = np.unique(curve["acquisitions"])
    below = np.r_[np.nan, known][np.searchsorted(known, places, "right")]
    above = np.r_[known, np.nan][np.searchsorted(known, places)]
    return are_near(below, above)


def _weights(curve: pd.DataFrame, places: Array) -> pd.Series:
    """Return each policy's share in the curve's mean height. Those at one point share equally."""
    known, point, counts = np.unique(curve["acquisitions"], return_inverse=True, return_counts=True)
    shares = np.array([np.interp(places, known, unit).mean() for unit in np.eye(len(known))])
    return pd.Series((shares / counts)[point], curve.index)
