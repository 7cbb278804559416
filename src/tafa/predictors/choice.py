"""The predictors for a user's table, with settings that follow from its size."""

from typing import Any

import numpy as np

from tafa.core import Predictor, Problem, Rows, TafaError
from tafa.core.errors import unknown
from tafa.predictors.fitting import PredictorSettings, fit_mlp
from tafa.predictors.foreign import fit_foreign
from tafa.predictors.gaussian import fit_gaussian

KINDS = ("gaussian", "mlp")
GAUSSIAN_COLUMNS = 150  # its cost grows with the cube of the columns bought
MLP_ROWS = 100  # a network has no chance with fewer


def candidates(wanted: Any, problem: Problem) -> list[Any]:
    """`wanted` is 'auto', one of KINDS, or a scikit-learn estimator."""
    if isinstance(wanted, str) and wanted not in ("auto", *KINDS):
        raise TafaError(unknown("predictor", wanted, ("auto", *KINDS)))
    if not (isinstance(wanted, str) and wanted == "auto"):
        return [wanted]
    if len(problem.features.owner) > GAUSSIAN_COLUMNS:
        return ["mlp"]
    return list(KINDS) if len(problem.train) >= MLP_ROWS else ["gaussian"]


def fit_predictor(kind: Any, problem: Problem, rng: np.random.Generator) -> Predictor:
    if not isinstance(kind, str):
        return fit_foreign(problem, kind, rng)
    if kind == "gaussian":
        return fit_gaussian(problem.features, problem.task, problem.train)
    return fit_mlp(problem, mlp_settings(problem.train), rng)


def mlp_settings(train: Rows) -> PredictorSettings:
    steps = int(np.clip(1.5 * len(train), 500, 6000))
    if len(train) < 1000:
        return PredictorSettings(width=64, steps=steps, batch=128, rate=1e-2, weight_decay=0.3)
    return PredictorSettings(steps=steps, rate=6e-3, weight_decay=0.1, typical_size=40)
