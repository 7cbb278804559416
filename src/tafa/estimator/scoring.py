"""scikit-learn's scorers: one of theirs applied to an outcome, and ours, which weighs the cost."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.pipeline import Pipeline

from tafa.core import Array, TafaError
from tafa.core.errors import unknown
from tafa.estimator.outcome import Outcome
from tafa.runtime.target import Target
from tafa.runtime.values.names import amount

BLOCKS = 10


class Scorer:
    def __init__(self, scoring: Any, target: Target) -> None:
        """`scoring` is a scorer's name, or a function of an estimator, X and y."""
        if not (callable(scoring) or scoring in get_scorer_names()):
            raise TafaError(unknown("scoring", scoring, get_scorer_names()))
        self.name = scoring if isinstance(scoring, str) else "score"
        self._scorer, self._target = get_scorer(scoring), target

    def __call__(self, outcome: Outcome) -> Array:
        """The score, and then the scores without each of some blocks of the cases."""
        target, cases = self._target, np.arange(len(outcome.y))
        replay = (_Classifier if target.classes else _Regressor)(target, outcome.predictions)
        y = target.decode(outcome.y)
        block = (
            cases if outcome.groups is None else np.unique(outcome.groups, return_inverse=True)[1]
        ) % BLOCKS

        def score(kept: Array) -> float:
            return self._scorer(replay, kept[:, None], y[kept])

        with warnings.catch_warnings(action="ignore"):
            try:
                scores = [score(cases)]
            except (ValueError, TypeError, AttributeError, LookupError) as error:
                raise TafaError(
                    f"scoring '{self.name}' cannot score this target: {error}"
                ) from error
            for left_out in np.unique(block):
                try:
                    scores.append(score(cases[block != left_out]))
                except ValueError:  # a rare class had all its cases in that block
                    scores.append(np.nan)
        return np.array(scores, float)


class _Replay(BaseEstimator):
    """Stands in for a model whose predictions are known. A row of X is the number of a case."""

    def __init__(self, target: Target, predictions: Array) -> None:
        self.target, self.predictions, self.classes_ = target, predictions, np.array(target.classes)

    def predict(self, X: Array) -> Array:
        return self.target.answer(self.predictions[X[:, 0]])


class _Classifier(ClassifierMixin, _Replay):
    def predict_proba(self, X: Array) -> Array:
        chances = self.predictions[X[:, 0]].astype(float)
        return chances / chances.sum(axis=1, keepdims=True)


class _Regressor(RegressorMixin, _Replay):
    pass


def reward_scorer(lam: float | None = None) -> "RewardScorer":
    """A scorer of −(loss + lam × cost), for `GridSearchCV` and the like.

    For a model with costs of errors the loss is what its errors cost, and `lam` is 1 by default.
    """
    return RewardScorer(None if lam is None else amount("lam", lam))


@dataclass(frozen=True)
class RewardScorer:
    lam: float | None

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        estimator = getattr(estimator, "best_estimator_", estimator)
        if isinstance(estimator, Pipeline):
            X = estimator[:-1].transform(X) if len(estimator) > 1 else X
            estimator = estimator[-1]
        table, target = estimator._table(X), estimator._model.target
        if self.lam is None and target.error_costs is None:
            raise TafaError("reward_scorer needs lam, unless the model has error_costs")
        losses = target.losses(table["outputs"], target.encode(np.ravel(y)))
        charges = (1 if self.lam is None else self.lam) * table["cost"]
        return -float(np.average(losses + charges, weights=sample_weight))
