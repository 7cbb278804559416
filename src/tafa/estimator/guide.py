"""Chooses the guide: the predictor by which methods value purchases."""

import numpy as np

from tafa.core import Array, PredictorFitter, State
from tafa.core.sampling import random_stream
from tafa.estimator.fold import Fold
from tafa.estimator.workers import Workers
from tafa.predictors.mixing import best_mix
from tafa.runtime.blend import Mix

SCORED_SUBSETS = 3000
LEAST_WEIGHT = 0.1


def guide_mix(folds: list[Fold], kinds: list[PredictorFitter], workers: Workers) -> Mix:
    """By the loss on random subsets. A blend is steadier, but slower.

    So it is for a small table, and for costs of errors, where a case stops on a narrow margin.
    """
    if len(kinds) == 1:
        return Mix(np.ones(1))
    trials = [_random_subsets(fold, SCORED_SUBSETS // len(folds)) for fold in folds]
    jobs = [
        (kind, fold, state)
        for kind in kinds
        for fold, (state, _) in zip(folds, trials, strict=True)
    ]
    found = workers.map(lambda job: job[1].predictor(job[0]).predict(job[2]), jobs, "predictors")
    y = np.concatenate([labels for _, labels in trials])
    predictions = np.concatenate(found, dtype=float).reshape(len(kinds), len(y), -1)
    weights, power = best_mix(folds[0].problem.task.plain, predictions, y)
    blends = folds[0].is_small or "other_losses" in folds[0].problem.needs
    least = min(LEAST_WEIGHT, weights.max()) if blends else weights.max()
    weights = weights * (weights >= least)
    return Mix(weights / weights.sum(), power)


def _random_subsets(fold: Fold, enough: int) -> tuple[State, Array]:
    """Most of the subsets are large, since those hold the features that a policy would pick."""
    rng, features = random_stream(fold.seed, "subsets"), fold.problem.features
    size = int(np.clip(enough, len(fold.held), 4 * len(fold.held)))
    rows = fold.held[np.resize(np.arange(len(fold.held)), size)]
    masks = rng.random((size, len(features))) < rng.random((size, 1)) ** 0.5
    return State.reveal(features, rows.x, masks), rows.y
