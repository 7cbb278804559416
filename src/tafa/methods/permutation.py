"""The features whose shuffling costs the most loss for their price, after Breiman (2001)."""

from dataclasses import dataclass

import numpy as np

from tafa.core import Array, Look, Rows, Setup, setting
from tafa.trainers.fixed_sets import FixedSetsMethod


@dataclass(frozen=True)
class Permutation(FixedSetsMethod):
    draws: int = setting(5, minimum=1)  # replacements of each feature
    check_rows: int = setting(4000, minimum=1)  # validation rows that they are made in

    look = Look("#663333", "d", place=20)

    def select(self, setup: Setup, sizes: list[int]) -> list[Array]:
        order = self.ranking(setup)
        return [order[:size] for size in sizes]

    def ranking(self, setup: Setup) -> Array:
        """The most important feature comes first."""
        problem, rng = setup.problem, setup.rng("permutation")
        everything = np.ones(len(problem.features), bool)
        predictor, valid = self.tuned_to(setup, everything), problem.valid[: self.check_rows]
        losses = np.zeros(len(everything))
        for _ in range(self.draws):
            donors = problem.train.batch(len(valid), rng).x
            for feature in range(len(losses)):
                x = np.where(problem.features.owner == feature, donors, valid.x)
                losses[feature] += valid.mean(predictor.losses(Rows(x, valid.y), everything))
        rises = losses / self.draws - valid.mean(predictor.losses(valid, everything))
        per_price = rises / np.maximum(problem.prices.alone, 1e-12)
        return np.argsort(-np.where(rises > 0, per_price, rises), kind="stable")


METHOD = Permutation
