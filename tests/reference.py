"""Plain NumPy versions of the fast kernels. The tests and the benchmark compare against them."""

import numpy as np

from tafa.templates.neighbours import EMPTY_PENALTY


def greedy(losses, charges, size):
    """Algorithm 1, trying every candidate at every step."""
    costs = losses + charges.astype(np.float32)[:, None]
    picks = [int(costs.sum(axis=1, dtype=float).argmin())]
    best = costs[picks[0]]
    while len(picks) < size:
        gains = np.array([(best - np.minimum(best, cost)).sum(dtype=float) for cost in costs])
        if gains.max() <= 0:
            break
        picks.append(int(gains.argmax()))
        best = np.minimum(best, costs[picks[-1]])
    return picks


def neighbours(features, x, row, bought, k, leave_out=None):
    distances = np.zeros(len(x), np.float32)
    for feature in bought:
        start, end = features.starts[feature : feature + 2]
        for column in range(start, end):
            squares = (x[:, column] - row[column]) ** 2
            if features.has_blanks:
                one_empty = np.isnan(x[:, column]) != np.isnan(row[column])
                squares = np.nan_to_num(squares)
                squares[one_empty] = EMPTY_PENALTY if column == start else 0
            distances += squares
    if leave_out is not None:
        distances[leave_out] = np.inf
    k = min(k, len(x) - (leave_out is not None))
    close = np.flatnonzero(distances <= np.partition(distances, k - 1)[k - 1])
    return close[np.argsort(distances[close], kind="stable")[:k]]


def purchases(policy, row, leave_out=None):
    """Algorithm 3 for one case."""
    prices, templates = policy.prices, policy.templates
    order = [policy.first] if policy.first >= 0 else []
    while True:
        bought = np.zeros(len(policy.features), bool)
        bought[order] = True
        near = neighbours(policy.features, policy.x, row, order, policy.k, leave_out)
        total = prices.cost(templates | bought)
        scores = policy.losses[near].mean(axis=0, dtype=float)
        scores += policy.lam * (total - prices.cost(bought))
        scores[total > prices.limit] = np.inf
        missing = np.flatnonzero(templates[scores.argmin()] & ~bought)
        if not len(missing) or np.isinf(scores.min()):
            return order
        order.append(int(missing[prices.next_price(bought)[missing].argmin()]))
