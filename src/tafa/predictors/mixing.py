"""Finds the weights that held-out rows give to the members of a blend."""

import numpy as np

from tafa.core import Array, Task
from tafa.runtime.blend import Mix

# Few rows should leave the weights near equal and the power near 1. These are the strengths of
# the two priors, in nats.
EVENNESS, CALIBRATION = 0.3, 4.0
NEGLIGIBLE = 0.04  # a member with less weight is left out


def best_mix(task: Task, predictions: Array, y: Array, counts: Array | None = None) -> Mix:
    """Return the likeliest mix of (members, cases, outputs), for cases that no member learnt from.

    `counts` says how many rows each case is worth.
    """
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    def cost(parameters: Array) -> float:
        logs, log_power = log_softmax(parameters[1:]), parameters[0]
        losses = task.loss(Mix(np.exp(logs), np.exp(log_power)).of(task, predictions), y)
        loss = np.average(losses, weights=counts)
        misfit = np.log(loss + 1e-12) / 2 if task.is_regression else loss
        return rows * misfit - EVENNESS * logs.sum() + CALIBRATION * log_power**2

    count, rows = len(predictions) + 1, len(y) if counts is None else counts.sum()
    found = minimize(cost, np.zeros(count), bounds=[(-5, 5)] * count, tol=1e-5).x
    weights = np.exp(log_softmax(found[1:]))
    weights[weights < NEGLIGIBLE] = 0
    return Mix(weights / weights.sum(), float(np.exp(found[0])))
