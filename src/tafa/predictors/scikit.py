"""Any scikit-learn estimator as a predictor, fitted on masked copies of the rows."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from tafa.core import (
    Array,
    Features,
    Predictor,
    PredictorFitter,
    Problem,
    Rows,
    State,
    TafaError,
    Task,
    storable,
)
from tafa.core.contracts import stacked_losses
from tafa.core.objective import MIN_PROBABILITY
from tafa.core.sampling import random_subsets, tempered
from tafa.predictors.forest_export import exported
from tafa.predictors.forests import Forest

COPIES, ENOUGH_ROWS = 20, 20_000


@storable("foreign-predictor")
@dataclass(frozen=True, eq=False)
class ScikitPredictor(Predictor):
    features: Features
    task: Task
    estimator: Any  # over `State.inputs`; in a file, a `Forest` or the bytes that skops made of it
    variances: Array  # for regression, the mean squared error with each number of features
    odds: Array | None = None  # by class, the factors that undo the tempering of weighted rows

    def predict(self, state: State) -> Array:
        if not len(state):
            return np.empty((0, self.task.n_outputs))
        if self.task.is_regression:
            means = np.ravel(self.fitted.predict(state.inputs()))
            return np.column_stack([means, self.variances[state.present.sum(axis=1)]])
        probabilities = np.full((len(state), self.task.n_classes), MIN_PROBABILITY)
        probabilities[:, self.fitted.classes_] += self.fitted.predict_proba(state.inputs())
        probabilities *= 1 if self.odds is None else self.odds
        return probabilities / probabilities.sum(axis=1, keepdims=True)

    def subset_losses(self, rows: Rows, subsets: Array) -> Array:
        return stacked_losses(self, rows, subsets)

    @cached_property
    def fitted(self) -> Any:
        if not isinstance(self.estimator, np.ndarray):
            return self.estimator
        import skops.io

        try:
            return skops.io.loads(self.estimator.tobytes())
        except Exception as error:
            raise TafaError(f"skops cannot load its predictor: {error}") from error

    def __post_init__(self) -> None:
        _ = self.fitted  # A file that skops refuses should fail when it is opened.

    def for_storage(self) -> Self:
        is_storable = isinstance(self.estimator, Forest | np.ndarray)
        return self if is_storable else replace(self, estimator=self._dump)

    @cached_property
    def _dump(self) -> Array:
        import skops.io

        refusal = f"cannot save the predictor {type(self.fitted).__name__}"
        try:
            dump = skops.io.dumps(self.fitted)
        except Exception as error:
            raise TafaError(f"{refusal}: skops cannot store it ({error})") from error
        if untrusted := skops.io.get_untrusted_types(data=dump):
            raise TafaError(f"{refusal}: skops does not trust {', '.join(untrusted)}")
        return np.frombuffer(dump, np.uint8)


@dataclass(frozen=True)
class ScikitFitter(PredictorFitter):
    estimator: Any = None

    def fit(self, problem: Problem, rng: np.random.Generator, device: str = "cpu") -> Predictor:
        return fit_scikit(problem, self.estimator, rng)


def fit_scikit(problem: Problem, estimator: Any, rng: np.random.Generator) -> ScikitPredictor:
    """`estimator` itself is left as it is."""
    from sklearn.base import clone, is_regressor
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.utils.validation import has_fit_parameter

    features, task, count = problem.features, problem.task, len(problem.features)
    if not hasattr(estimator, "fit") or is_regressor(estimator) != task.is_regression:
        kind = "regressor" if task.is_regression else "classifier"
        raise TafaError(f"the predictor {estimator!r} is not a scikit-learn {kind}")

    def masked(rows: Rows, takes_weights: bool = True) -> tuple[State, Rows]:
        size = max(len(rows), min(COPIES * len(rows), ENOUGH_ROWS))
        if rows.weights is None or takes_weights:
            rows = rows[np.resize(np.arange(len(rows)), size)]
        else:
            rows = rows.batch(size, rng)
        masks = random_subsets(rng.integers(count + 1, size=size), count, rng)
        return State.reveal(features, rows.x, masks), rows

    fitted = clone(estimator)
    unseeded = [
        k for k, v in fitted.get_params().items() if k.endswith("random_state") and v is None
    ]
    fitted.set_params(**dict.fromkeys(unseeded, int(rng.integers(2**31))))
    if not (task.is_regression or hasattr(fitted, "predict_proba")):
        fitted = CalibratedClassifierCV(fitted, cv=3)
    train, shift = tempered(problem.train, task)
    state, rows = masked(train, has_fit_parameter(estimator, "sample_weight"))
    weighting = {} if rows.weights is None else {"sample_weight": rows.counts}
    fitted.fit(state.inputs(), rows.y, **weighting)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X does not have valid feature names")  # LightGBM's
        fitted = exported(fitted, state.inputs()) or fitted
    if not task.is_regression:
        odds = None if train.weights is None else np.exp(shift)
        return ScikitPredictor(features, task, fitted, np.empty(0), odds)
    state, rows = masked(problem.valid)
    errors = (np.ravel(fitted.predict(state.inputs())) - rows.y) ** 2
    sizes, weights = state.present.sum(axis=1), rows.counts
    totals, counts = (np.bincount(sizes, each, count + 1) for each in (errors * weights, weights))
    return ScikitPredictor(features, task, fitted, (totals + rows.mean(errors)) / (counts + 1))
