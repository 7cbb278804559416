"""The scores that a policy's log is reported by, beside its loss and its cost.

They are written out here because importing scikit-learn would double the time of a short job.
"""

import numpy as np

from tafa.core import Array, Task


def class_scores(task: Task, predictions: Array, y: Array) -> dict[str, float | None]:
    if task.is_regression:
        return dict.fromkeys(["accuracy", "auroc", "macro_f1"])
    return {
        "accuracy": task.quality(predictions, y),
        "auroc": auroc(predictions, y),
        "macro_f1": macro_f1(task.answer(predictions), y),
    }


def auroc(chances: Array, y: Array) -> float | None:
    """Of each class that occurs against the rest, averaged. A tie counts half."""
    labels = np.unique(y)
    if len(labels) < 2:
        return None
    areas = []
    for label in labels[1:] if chances.shape[1] == 2 else labels:
        own, others = chances[y == label, label], np.sort(chances[y != label, label])
        beaten = np.searchsorted(others, own) + np.searchsorted(others, own, "right")
        areas.append(beaten.mean() / (2 * len(others)))
    return float(np.mean(areas))


def macro_f1(answers: Array, y: Array) -> float:
    """Over the classes that occur among the labels or the answers."""
    labels = np.union1d(answers, y)[:, None]
    answered, true = answers == labels, y == labels
    return float(np.mean(2 * (answered & true).sum(axis=1) / (answered.sum(1) + true.sum(1))))


def purchases_needed(purchases: list[Array], relevant: Array) -> dict[str, float]:
    """SEFA's count: the purchases until a case holds all that its label depends on.

    A case that never does is counted as needing every feature, and `complete_share` is the rest.
    """
    places = np.full(relevant.shape, np.inf)
    for case, bought in zip(places, purchases, strict=True):
        case[bought] = 1 + np.arange(len(bought))
    last = np.where(relevant, places, 0).max(axis=1)
    return {
        "purchases_needed": float(np.minimum(last, relevant.shape[1]).mean()),
        "complete_share": float(np.isfinite(last).mean()),
    }
