"""Fits a dataset's common predictor."""

from typing import Any

from tafa.core import Predictor, storage
from tafa.core.contracts import random_stream
from tafa.predictors.cube import CubeBayes
from tafa.predictors.fitting import PredictorSettings, fit_mlp
from tafa.predictors.gaussian import fit_gaussian
from tafa.study.context import Context


def run(job: Context, settings: dict[str, Any]) -> None:
    layout, cell = job.layout, job.cell
    problem, chosen = storage.load(layout.data(cell) / "problem.npz"), PredictorSettings(**settings)
    predictor: Predictor
    if chosen.kind == "cube-bayes":
        predictor = CubeBayes(problem.features, problem.task)
    elif chosen.kind == "gaussian":
        predictor = fit_gaussian(problem.features, problem.task, problem.train)
    else:
        rng = random_stream(int(cell.seed), "predictor")
        predictor = fit_mlp(problem, chosen, rng, job.device)
    storage.save(predictor, layout.data(cell) / "predictor.npz")
