"""Runs a model on a whole table of encoded rows."""

from itertools import pairwise
from typing import Any

import numpy as np

from tafa.core import Array, Rows
from tafa.evaluation.rollout import rollout
from tafa.runtime.model import Model

BATCH_ROWS = 4000  # With more, a network's layers would not stay in the processor's cache.
BATCH_VALUES = 2_000_000  # rows × encoded columns


def results(model: Model, x: Array, known: Array) -> dict[str, Any]:
    """Return the columns of the results, each with an entry for each row."""
    rows, step = (
        Rows(x, np.zeros(len(x), np.int64)),
        min(BATCH_ROWS, BATCH_VALUES // x.shape[1] + 1),
    )
    parts = (rows[start:end] for start, end in pairwise(range(0, len(x) + step, step)))
    logs = [rollout(model.agent, model.problem(part), part, known) for part in parts]
    outputs = model.target.bounded(np.concatenate([log.predictions for log in logs]))
    return {
        "prediction": model.target.answer(outputs),
        "cost": np.concatenate([log.cost for log in logs]),
        "purchases": [path for log in logs for path in log.purchases],
        "rounds": np.concatenate([log.rounds for log in logs]),
        "bought": np.concatenate([log.bought for log in logs]),
        "outputs": outputs,
    }


def named(model: Model, purchases: list[Array]) -> list[list[str]]:
    names = np.array(model.features.names, object)
    return [names[path].tolist() for path in purchases]
