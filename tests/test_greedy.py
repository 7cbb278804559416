from itertools import combinations

import numpy as np
import pytest

from tafa.templates.greedy import greedy, objective
from tests import reference


def instance(seed, candidates=9, rows=12):
    """Eighths add up exactly in float32, so ties are real and frequent."""
    rng = np.random.default_rng(seed)
    losses = rng.integers(16, size=(candidates, rows)).astype(np.float32) / 8
    return losses, rng.integers(4, size=candidates) / 8


def value(losses, charges, picks):
    """Appendix B's monotone form: what the picks save against a cost above every other."""
    return 3 - objective(losses, charges, np.array(picks)) if len(picks) else 0


@pytest.mark.parametrize("seed", range(25))
def test_lazy_greedy_picks_as_the_plain_loop(seed):
    losses, charges = instance(seed, candidates=60, rows=[1, 7, 300, 1024, 2500][seed % 5])
    assert greedy(losses, charges, 20).tolist() == reference.greedy(losses, charges, 20)


@pytest.mark.parametrize("seed", range(15))
@pytest.mark.parametrize("size", [1, 2, 4])
def test_greedy_is_within_the_bound_of_brute_force(seed, size):
    losses, charges = instance(seed)
    best = max(value(losses, charges, picks) for picks in combinations(range(9), size))
    found = value(losses, charges, greedy(losses, charges, size))
    assert (1 - (1 - 1 / size) ** size) * best <= found + 1e-9 <= best + 2e-9
    assert found >= (1 - 1 / np.e) * best


@pytest.mark.parametrize("seed", range(25))
def test_the_objective_is_monotone_and_submodular(seed):
    losses, charges = instance(seed)
    new, *others = np.random.default_rng(seed).permutation(9)
    gains = [
        value(losses, charges, [*others[:n], new]) - value(losses, charges, others[:n])
        for n in range(9)
    ]
    assert min(gains) >= 0
    assert (np.diff(gains) <= 1e-9).all()


def test_greedy_stops_when_no_gain_is_left():
    losses = np.array([[0, 1], [1, 0], [1, 1], [0, 1]], np.float32)
    assert greedy(losses, np.zeros(4), 4).tolist() == [0, 1]
    assert greedy(losses, np.zeros(4), 4, among=np.array([3, 2])).tolist() == [3]


def test_near_ties_fall_as_in_the_plain_loop():
    rng = np.random.default_rng(0)
    losses = rng.exponential(size=(10, 4000)).astype(np.float32).repeat(8, axis=0)
    losses += rng.normal(0, 1e-7, losses.shape).astype(np.float32)
    charges = np.full(80, 0.3)
    assert greedy(losses, charges, 10).tolist() == reference.greedy(losses, charges, 10)
