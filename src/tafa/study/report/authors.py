"""The authors' figures beside ours. Theirs are from the repository of Huang, Dinh and Oliva."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from tafa.study.report.tables import Table, duration, fixed, rounded
from tafa.study.results.reading import Results

TheirTree = tuple[str, str, int | None, float]  # dataset, method, leaves and reward

DATASETS = ("big5", "cube", "gas", "grid", "mnist")
MILLISECONDS = {
    "tafa": (348, 25, 225, 56, 668),
    "aaco": (5920, 1250, 29_300, 29_100, 26_100),
    "dime": (739, 449, 98, 267, 5630),
    "jafa": (4.8, 2.3, 1.0, 0.8, 2.9),
}
TRAINING_MINUTES = {
    "tafa": (12, 23, 34, 9, 552),
    "dime": (72, 13, 120, 11, 378),
    "jafa": (138, 126, 210, 318, 8640),
}
# The axes of their Fig. 4: features from and to, then accuracy.
WINDOWS = (
    (3, 13, 0.5, 0.76),
    (5.5, 7, 0.855, 0.885),
    (2.3, 2.5, 0.963, 0.975),
    (5, 7.5, 0.86, 0.92),
    (10, 30, 0.8, 0.98),
)
# From the plot data of the paper's later version, whose λ is not confirmed.
TREE_REWARDS = (
    ("grid", "tafa-interp", 18, -0.594),
    ("grid", "tafa-interp", 36, -0.568),
    ("grid", "ddt", 32, -0.894),
    ("grid", "sympol", 32, -1.121),
    ("mnist", "tafa-interp", 128, -0.758),
    ("mnist", "tafa-interp", 256, -0.701),
    ("mnist", "sympol", None, -2.35),
)
MNIST_WINDOW = 6, 21, 0.8, 0.95  # the span of that version's plot of tafa and tafa-interp
CLEARLY_LOWER = 0.02  # in accuracy, than the top of those axes
CLEARLY_LOWER_REWARD = 0.05  # than their tafa-interp's
JAFA_ON_CUBE = 0.873, 5.39  # accuracy and features, from JAFA's own authors


def decision_times(results: Results) -> Table:
    def text(ms: float) -> str:
        return rounded(ms) if ms < 10 else f"{ms:,.0f}"

    return _by_method(results, "ms a case", MILLISECONDS, "seconds_per_instance", 1e3, text)


def training_times(results: Results) -> Table:
    def text(minutes: float) -> str:
        return duration(60 * minutes)

    return _by_method(results, "Training", TRAINING_MINUTES, "fit_seconds", 1 / 60, text)


def where_ours_is_weaker(results: Results) -> set[str]:
    """The datasets on which our tafa or its trees stay clearly below the authors' own."""
    corners = _corners(results).items()
    return {name for name, (_, top, ours) in corners if ours < top - CLEARLY_LOWER} | {
        dataset
        for (dataset, method, _, reward), ours in _trees(results).items()
        if method == "tafa-interp" and ours["reward"] < reward - CLEARLY_LOWER_REWARD
    }


def _trees(results: Results) -> dict[TheirTree, pd.Series]:
    """For each of their trees, ours of the nearest size."""
    trees = results.policies.query("in_leaf_sweep and variant in ['leaves', 'main']")
    found: dict[TheirTree, pd.Series] = {}
    for theirs in TREE_REWARDS:
        dataset, method, leaves, _ = theirs
        own = trees[(trees["dataset"] == dataset) & (trees["method"] == method)]
        if len(own):
            sizes = own["leaves" if method == "tafa-interp" else "max_leaves"]
            found[theirs] = _nearest(own, np.log(sizes / (leaves or sizes.max())))
    return found


def _corners(results: Results) -> dict[str, tuple[float, float, float]]:
    """The most features and accuracy on those axes, and our tafa's accuracy if it gets there."""
    corners = {}
    for dataset, place in _shared_datasets(results).items():
        own = results.main.query("dataset == @dataset and method == 'tafa'")
        own, (features, top) = own.sort_values("acquisitions"), WINDOWS[place][1::2]
        if own["acquisitions"].min() <= features <= own["acquisitions"].max():
            accuracy = np.interp(features, own["acquisitions"], own["accuracy"])
            corners[dataset] = features, top, accuracy
    return corners


def quality(results: Results) -> Table:
    rows, policies = [], results.policies
    for dataset, (features, top, accuracy) in _corners(results).items():
        label = f"{dataset}: accuracy of tafa with {features:g} features"
        rows.append([label, f"{top:.3f}, the top of Fig. 4", f"{accuracy:.3f}"])
    for dataset, place in _shared_datasets(results).items():
        own = policies.query("dataset == @dataset and variant.str.startswith('search-')")
        if len(own):
            rows.append([f"{dataset}: Fig. 4 spans", _window(*WINDOWS[place]), _span(own)])
    own = results.main.query("dataset == 'mnist' and method in ['tafa', 'tafa-interp']")
    if len(own := own[own["acquisitions"].between(*MNIST_WINDOW[:2])]):
        label = "mnist: the plot of tafa and tafa-interp spans"
        rows.append([label, _window(*MNIST_WINDOW), _span(own)])
    for (dataset, method, leaves, reward), tree in _trees(results).items():
        texts = _tree(reward, leaves), _tree(tree["reward"], tree["leaves"])
        rows.append([f"{dataset}: reward of {method}", *texts])
    if len(own := results.main.query("dataset == 'cube' and method == 'jafa'")):
        ours = _nearest(own, own["acquisitions"] - JAFA_ON_CUBE[1])[["accuracy", "acquisitions"]]
        points = (f"{a:.3f} with {n:.1f} features" for a, n in (JAFA_ON_CUBE, ours))
        rows.append(["cube: accuracy of jafa", *points])
    return Table(["", "The authors", "Ours"], rows)


def _shared_datasets(results: Results) -> dict[str, int]:
    """Ours, with the place of each among theirs."""
    names = {name: name.removesuffix("-extract") for name in results.datasets}
    return {ours: DATASETS.index(theirs) for ours, theirs in names.items() if theirs in DATASETS}


def _by_method(
    results: Results,
    title: str,
    theirs: Mapping[str, tuple[float, ...]],
    column: str,
    factor: float,
    text: Callable[[float], str],
) -> Table:
    places, rows = _shared_datasets(results), []
    ours = [results.at_fixed_lam(dataset)[column] * factor for dataset in places]
    for method, figures in theirs.items():
        rows.append([f"{method}, the authors", *(text(figures[i]) for i in places.values())])
        rows.append([f"{method}, ours", *(text(x[method]) if method in x else "" for x in ours)])
    return Table([title, *places], rows)


def _nearest(rows: pd.DataFrame, distances: pd.Series) -> pd.Series:
    return rows.loc[distances.abs().idxmin()]


def _span(policies: pd.DataFrame) -> str:
    return _window(*policies[["acquisitions", "accuracy"]].agg(["min", "max"]).to_numpy().T.ravel())


def _window(fewest: float, most: float, worst: float, best: float) -> str:
    return f"{fewest:.1f}–{most:.1f} features, accuracy {worst:.3f}–{best:.3f}"


def _tree(reward: float, leaves: float | None) -> str:
    return fixed(reward) + (f", leaves: {leaves:.0f}" if leaves else "")
