"""Tunes a predictor on tempered rows, since a batch of the population hardly shows a rare class."""

import numpy as np

from tafa.core import Array, Predictor, Rows, Setup
from tafa.core.decisions import Rescored
from tafa.core.sampling import Sampler, tempered_problem
from tafa.predictors.binned import BinnedMLP
from tafa.predictors.mlp import MaskedMLP
from tafa.predictors.training import shifted


class Tuner:
    """Draw the rows for `tuned` from its `train` and `valid`.

    They are the problem's own for any predictor whose odds cannot be corrected afterwards.
    """

    def __init__(self, setup: Setup, predictor: Predictor) -> None:
        self._predictor, self._device = predictor, setup.device
        problem, self._shift = setup.problem, np.zeros(1)
        inner = predictor.inner if isinstance(predictor, Rescored) else predictor
        if isinstance(inner, MaskedMLP | BinnedMLP):
            problem, self._shift = tempered_problem(problem)
        self.train, self.valid = problem.train, problem.valid

    def tuned(
        self,
        train: Sampler,
        held_out: tuple[Rows, Array],
        steps: int,
        rng: np.random.Generator,
        thorough: bool = False,
    ) -> Predictor:
        """Return what `Predictor.tuned` does, with the population's odds."""
        start = shifted(self._predictor, -self._shift)
        found = start.tuned(train, held_out, steps, rng, self._device, thorough)
        return self._predictor if found is start else shifted(found, self._shift)
