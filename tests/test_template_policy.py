from functools import cache
from itertools import product

import numpy as np
import pytest

from tafa.core import Features, Prices, Problem, Rows, Task
from tafa.evaluation.episodes import Episodes
from tafa.evaluation.rollout import acquire
from tafa.templates.policy import TemplatePolicy
from tests import reference


def random_policy(seed):
    """Covers ties, blanks, wide features, panels, caps, no first feature and k above the rows."""
    rng = np.random.default_rng(seed)
    count, rows = rng.integers(2, 8), [3, 64, 65, 700, 3000][seed % 5]
    blanks = seed % 3 == 0
    features = Features.of(list("abcdefg"[:count]), rng.integers(1, 3, count).tolist(), blanks)
    x = rng.normal(size=(rows + 25, len(features.owner))).astype(np.float32)
    x = x.round() if seed % 2 else x
    if blanks:
        empty = rng.random((len(x), count)) < 0.2
        empty[:rows, 0] &= seed % 2 == 0
        x[empty[:, features.owner]] = np.nan
    panels = {(0, 1): 1.5} if seed % 4 == 1 else {(count - 2, count - 1): 0.5}
    prices = Prices.of(rng.integers(5, size=count) / 4, panels, 3 if seed % 7 < 3 else None)
    first = -1 if seed % 8 == 7 else 0
    templates = (rng.random((12, count)) < 0.6) | (np.arange(count) == first)
    losses = rng.exponential(size=(rows, 12)).astype(np.float32)
    k = int(rng.choice([1, 2, 10, 100]))
    policy = TemplatePolicy(
        features, prices, 0.125, k, first, templates, 2 * np.arange(rows), x[:rows], losses
    )
    return policy, x[rows:]


@pytest.mark.parametrize("seed", range(60))
def test_the_kernels_buy_as_the_plain_reference(seed):
    policy, cases = random_policy(seed)
    rows = Rows(cases, np.zeros(len(cases), int))
    log = acquire(policy, Problem(policy.features, Task(2), policy.prices, rows, rows), cases)
    for row, order in zip(cases, log.order, strict=True):
        expected = reference.purchases(policy, row)
        assert policy.decide(row).tolist() == order[order >= 0].tolist() == expected


@pytest.mark.parametrize("seed", range(15))
def test_a_training_row_can_be_left_out_of_its_own_neighbours(seed):
    policy, _ = random_policy(seed)
    masks = policy.final_masks(policy.x[:20], leave_out=policy.rows[:20])
    for position, mask in enumerate(masks):
        expected = reference.purchases(policy, policy.x[position], leave_out=position)
        assert np.flatnonzero(mask).tolist() == sorted(expected)


@pytest.mark.parametrize("seed", range(8))
def test_theorem_2_the_criterion_bounds_the_optimal_value(seed):
    """Exact dynamic programming on three bits, with the policy's own scores as the criterion."""
    rng, lam = np.random.default_rng(seed), 0.05
    prices = Prices.of(rng.integers(1, 4, 3), {(1, 2): 1})
    # Every pattern has six rows, so the rows that tie at distance 0 are the whole conditional.
    x = np.array(list(product([0, 1], repeat=3)) * 6, np.float32)
    y = rng.random(len(x)) < rng.beta(0.3, 0.3, 8)[np.arange(len(x)) % 8]
    subsets = np.array(list(product([False, True], repeat=3)))

    def alike(row, mask):
        return (x[:, list(mask)] == x[row, list(mask)]).all(axis=1)

    @cache
    def loss(row, mask):
        return -np.log(np.mean(y[alike(row, mask)] == y[row]))

    @cache
    def optimum(row, mask):
        rows, offers = np.flatnonzero(alike(row, mask)), prices.next_price(np.array(mask))
        values = [-np.mean([loss(other, mask) for other in rows])]
        for feature in np.flatnonzero(~np.array(mask)):
            grown = tuple(np.array(mask) | (np.arange(3) == feature))
            values.append(
                np.mean([optimum(other, grown) for other in rows]) - lam * offers[feature]
            )
        return max(values)

    slack = []
    for row, mask in product(range(8), subsets):
        losses = np.array([[loss(r, tuple(b | mask)) for b in subsets] for r in range(len(x))])
        features, k = Features.of(list("abc")), int(alike(row, mask).sum())
        policy = TemplatePolicy(
            features, prices, lam, k, -1, subsets, np.arange(len(x)), x, losses.astype(np.float32)
        )
        case = Episodes(features, prices, x[[row]])
        for feature in np.flatnonzero(mask):
            case.buy(np.array([0]), np.array([feature]))
        slack.append(optimum(row, tuple(mask)) + policy.scores(case.state(), case.bill()).min())
        if mask.sum() >= 2:  # no room is left to adapt, so the bound is tight
            assert slack[-1] == pytest.approx(0, abs=1e-6)
    assert min(slack) > -1e-6
