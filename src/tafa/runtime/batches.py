"""Runs a model on a whole table of encoded rows."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from tafa.core import Array, Problem, Rows
from tafa.evaluation.rollout import acquire, rollout
from tafa.runtime.model import Model

BATCH_ROWS = 4000  # With more, a network's layers would not stay in the processor's cache.
BATCH_VALUES = 2_000_000  # rows × encoded columns


def results(model: Model, x: Array, known: Array, unavailable: Array) -> dict[str, Any]:
    """Return the columns of the results, each with an entry for each row."""
    logs = [
        rollout(model.agent, problem, problem.valid, known, unavailable=unavailable[part])
        for part, problem in _batches(model, x)
    ]
    outputs = model.target.bounded(np.concatenate([log.predictions for log in logs]))
    return {
        "prediction": model.target.answer(outputs),
        "cost": np.concatenate([log.cost for log in logs]),
        "purchases": [path for log in logs for path in log.purchases],
        "rounds": np.concatenate([log.rounds for log in logs]),
        "bought": np.concatenate([log.bought for log in logs]),
        "outputs": outputs,
    }


def next_orders(
    model: Model, x: Array, known: Array, unavailable: Array, unmeasured: Array
) -> tuple[list[Array], Array]:
    """Return what to order now for each row, and the mask of what it has paid for before that."""
    orders, paid = [], []
    for part, problem in _batches(model, x):
        awaited = unmeasured[part]
        episodes = acquire(
            model.agent.policy, problem, x[part], known, None, unavailable[part], awaited
        )
        is_due = np.take_along_axis(episodes.paid & awaited, episodes.order, 1) & (
            episodes.order >= 0
        )
        due, ends = episodes.order[is_due], is_due.sum(axis=1).cumsum().tolist()
        orders += [due[start:end] for start, end in pairwise([0, *ends])]
        paid.append(episodes.paid & ~awaited)
    return orders, np.concatenate(paid)


def _batches(model: Model, x: Array) -> Iterator[tuple[slice, Problem]]:
    step = min(BATCH_ROWS, BATCH_VALUES // x.shape[1] + 1)
    for start in range(0, len(x), step):
        part = slice(start, start + step)
        yield part, model.problem(Rows(x[part], np.zeros(len(x[part]), np.int64)))


def named(model: Model, purchases: list[Array]) -> list[list[str]]:
    names = np.array(model.features.names, object)
    return [names[path].tolist() for path in purchases]
