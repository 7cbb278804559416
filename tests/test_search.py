import numpy as np
import pandas as pd
import pytest

from tafa.core import Prices
from tafa.templates.cache import NO_PARENT, LossCache
from tafa.templates.candidates import Space
from tafa.templates.greedy import objective
from tafa.templates.search import Search
from tests import problems

SPACE = Space(Prices.unit(20), first=6)


def searched(rounds, candidates=300, lams=(0.06,), **options):
    setup, rng = problems.cube(1000), np.random.default_rng(0)
    rows = np.arange(0, 500, 2)
    search = Search(SPACE, setup.predictor, setup.problem.train, rows, rounds * candidates, rng)
    picks = search.run(lams, 16, candidates, rounds, **options)
    charges = lams[0] * search.cache.subsets.sum(axis=1)
    return search.cache, objective(search.cache.losses, charges, picks[0])


def test_random_candidates_hold_the_first_feature_and_have_uniform_sizes():
    drawn = SPACE.draw(20_000, np.random.default_rng(0))
    assert drawn[:, 6].all()
    np.testing.assert_allclose(np.bincount(drawn.sum(axis=1))[1:], np.full(20, 1000), rtol=0.15)


def test_candidates_respect_the_cap_and_the_size_limit():
    prices = Prices.of([1, 2, 3, 0, 1, 1], {(4, 5): 2}, cap=5)
    space = Space(prices, first=0, max_size=3)
    listed = space.everything()
    assert prices.cost(listed).max() == 5
    assert listed.sum(axis=1).max() == 3
    drawn = np.unique(space.draw(3000, np.random.default_rng(0)), axis=0)
    np.testing.assert_array_equal(drawn, np.unique(listed, axis=0))


@pytest.mark.parametrize(("rule", "dropped"), [("half", 9.5), ("one", 1)])
def test_mutation_drops_features_but_never_the_first(rule, dropped):
    children = SPACE.mutate(np.ones((4000, 20), bool), rule, np.random.default_rng(0))
    assert children[:, 6].all()
    assert (~children).sum(axis=1).mean() == pytest.approx(dropped, rel=0.02)


def test_fresh_draws_fill_their_share_of_a_round_and_favour_the_parents_features():
    cache, _ = searched(2, candidates=200, lams=(0.02,), fresh_share=0.75)
    fresh = cache.subsets[(cache.rounds == 1) & (cache.parents == NO_PARENT)]
    assert len(fresh) == 150
    # Only cube's first ten features say anything.
    assert fresh[:, :10].mean() > fresh[:, 10:].mean() + 0.15


@pytest.mark.parametrize("rule", ["half", "one"])
def test_each_round_scores_its_budget_of_distinct_candidates(rule, monkeypatch):
    monkeypatch.setattr("tafa.templates.search.TILE_ROWS", 100)
    cache, _ = searched(3, lams=(0.02, 0.2), rule=rule)
    assert np.bincount(cache.rounds).tolist() == [300] * 3
    assert len(np.unique(cache.subsets, axis=0)) == 900
    children = cache.parents != NO_PARENT
    assert children.any()
    assert (cache.subsets[children] <= cache.subsets[cache.parents[children]]).all()
    setup = problems.cube(1000)
    expected = setup.predictor.subset_losses(setup.problem.train[cache.rows], cache.subsets)
    np.testing.assert_allclose(cache.losses, expected, atol=1e-4)


def test_a_round_never_loses_ground():
    objectives = [searched(rounds)[1] for rounds in range(1, 5)]
    assert objectives == sorted(objectives, reverse=True)
    assert objectives[-1] < objectives[0]


def test_a_small_space_is_listed_once():
    setup, rng = problems.switch(), np.random.default_rng(0)
    space = Space(setup.problem.prices, 0)
    search = Search(space, setup.predictor, setup.problem.train, np.arange(50), 24, rng)
    search.run([0.05], 4, candidates=8, rounds=3)
    assert search.cache.rounds.tolist() == [0] * 8


def test_the_cache_survives_parquet_and_opens_as_a_long_table(tmp_path, monkeypatch):
    monkeypatch.setattr("tafa.templates.cache.GROUP_VALUES", 7000)
    cache, _ = searched(2)
    cache.save(tmp_path / "losses.parquet")
    for name, array in vars(LossCache.load(tmp_path / "losses.parquet")).items():
        np.testing.assert_array_equal(array, getattr(cache, name))
    table = pd.read_parquet(tmp_path / "losses.parquet").set_index(["candidate", "row"])
    assert table.loc[(599, 4), "loss"] == cache.losses[599, 2]
