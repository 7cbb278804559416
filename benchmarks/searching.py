"""The search: lazy greedy, the loss cache, and what sharing it between λ saves."""

from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.measure import Ratio, seconds
from tafa.predictors.mlp import BLOCK_ROWS
from tafa.templates.candidates import Space
from tafa.templates.greedy import greedy
from tests import reference

NETWORKS = ("big5", "grid", "mnist")


def needs(study):
    return [study.layout.data(study.cell(name)) / "predictor.npz" for name in ("cube", *NETWORKS)]


def measures(study):
    caches = [partial(loss_cache, study, dataset) for dataset in NETWORKS]
    return [partial(lazy_greedy, study), *caches, partial(all_lams, study)]


def lazy_greedy(study):
    setup, subsets = _random_candidates(study, "cube", 10_000)
    losses = setup.predictor.subset_losses(setup.problem.train[:10_000], subsets)
    arguments = losses, 0.06 * subsets.sum(axis=1), 64
    picks = greedy(*arguments).tolist()

    def plain():
        if reference.greedy(*arguments) != picks:
            raise AssertionError("lazy greedy and the plain loop picked different templates")

    times = *seconds(plain, repeats=1), *seconds(lambda: greedy(*arguments))
    yield Ratio("10k candidates × 10k rows: plain greedy / lazy greedy", *times, at_least=20)


def loss_cache(study, dataset):
    setup, subsets = _random_candidates(study, dataset, 60)
    rows, weights = setup.problem.train[: 3 * BLOCK_ROWS], setup.predictor.network.weights
    rng = np.random.default_rng(0)
    layers = [rng.random((BLOCK_ROWS, len(weight)), np.float32) for weight in weights]
    outputs = [np.empty((BLOCK_ROWS, weight.shape[1]), np.float32) for weight in weights]
    # The first product is as narrow as the cache's own: the columns bought, and the bias.
    products = [
        [
            (layers[0][:, : size + 1].copy(), weights[0][: size + 1]),
            *zip(layers, weights, strict=True),
        ]
        for size in subsets.sum(axis=1)
    ]

    def bare():
        for first, _, *later in products:
            for _ in range(len(rows) // BLOCK_ROWS):
                for (left, right), out in zip([first, *later], outputs, strict=True):
                    np.matmul(left, right, out=out)

    times = seconds(bare, lambda: setup.predictor.subset_losses(rows, subsets), repeats=5)
    yield Ratio(f"{dataset}: bare matrix products / loss cache", *times, at_least=0.7)


def all_lams(study):
    """The study's big5 search, with a fifth of its candidates and a quarter of its rows."""
    setup, lams = study.setup("big5"), study.plan.dataset("big5")["lams"]
    pooled = replace(study.plan.method(study.cell("big5")), candidates=2000, search_rows=1500)

    def together():
        cache = pooled.prepare(setup)
        for lam in lams:
            pooled.select(setup, cache, lam)

    alone = partial(replace(pooled, pooled_lams=()).select, setup, None, 0.06)
    times = seconds(together, alone, repeats=1)
    yield Ratio(f"big5: searching all {len(lams)} λ / one λ alone", *times, at_most=5)


def _random_candidates(study, dataset, count):
    setup, method = study.setup(dataset), study.plan.method(study.cell(dataset))
    space = Space(setup.problem.prices, setup.problem.first_feature, method.max_size)
    return setup, space.draw(count, np.random.default_rng(0))
