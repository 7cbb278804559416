"""scikit-learn's scorers: one of theirs applied to an outcome, and ours, which weighs the cost."""

import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRequest

from tafa.core import Array, Rows, TafaError
from tafa.core.errors import unknown
from tafa.data.cases.population import Population, row_hashes
from tafa.estimator.measures import Scoring
from tafa.estimator.outcome import Outcome
from tafa.runtime.target import Target
from tafa.runtime.values.names import amount

BLOCKS = 10  # of the cases, which the jackknife leaves out in turn
DRAWS = 10  # for each row, where a scorer takes no weights


def scoring_on(scoring: Any, target: Target, cases: Population, rows: Rows) -> Scoring:
    """Bind a scorer's name, or a function of an estimator, X and y, to some held-out cases."""
    if not (callable(scoring) or scoring in get_scorer_names()):
        raise TafaError(unknown("scoring", scoring, get_scorer_names()))
    name, scorer = scoring if isinstance(scoring, str) else "score", get_scorer(scoring)
    labels, y = np.array(target.classes), cases.y
    if isinstance(scoring, str) and len(labels) == 2 and 1 not in target.classes:
        # The likes of f1 look for a class called 1, so the class that is watched gets that name.
        labels = (np.arange(2) == target.watched(np.full(2, 0.5))).astype(int)
        y = labels[rows.y]
    given, numbers = cases.frame if cases.given is None else cases.given, np.arange(len(rows))
    groups = numbers if rows.groups is None else np.unique(rows.groups, return_inverse=True)[1]

    def score(outcome: Outcome, kept: Array) -> float:
        x, kind = given.take(kept, axis=0), _Classifier if target.classes else _Regressor
        replay = kind(target, labels, x, outcome.predictions[kept])
        if rows.weights is None:
            return float(scorer(replay, x, y[kept]))
        with suppress(TypeError):
            return float(scorer(replay, x, y[kept], sample_weight=rows.weights[kept]))
        drawn = rows[kept].draw(DRAWS * len(kept), np.random.default_rng(0))
        return float(scorer(replay, x.take(drawn, axis=0), y[kept][drawn]))

    def scores(outcome: Outcome) -> Array:
        with warnings.catch_warnings(action="ignore"):
            try:
                found = [score(outcome, numbers)]
            except (ValueError, TypeError, AttributeError, LookupError) as error:
                raise TafaError(f"scoring '{name}' cannot score this target: {error}") from error
            for block in np.unique(groups % BLOCKS):
                with suppress(ValueError):  # A rare class had all its cases in that block.
                    found.append(np.nan)
                    found[-1] = score(outcome, numbers[groups % BLOCKS != block])
        return np.array(found)

    # A scorer that does not suit the target should fail now, and not after the fit.
    blind = target.task.from_raw(np.zeros((len(rows), target.task.n_outputs)))
    scores(Outcome(target.task, rows, blind, np.zeros(len(rows))))
    return Scoring(name, scores)


class _Replay(BaseEstimator):
    """Stands in for a model whose predictions for the rows of `x` are known."""

    def __init__(self, target: Target, labels: Array, x: Any, predictions: Array) -> None:
        self.target, self.labels, self.x, self.predictions = target, labels, x, predictions
        self.classes_ = np.sort(labels)

    def _outputs(self, X: Any) -> Array:
        if X is self.x:
            return self.predictions
        places = {each: place for place, each in enumerate(row_hashes(self.x))}
        if not set(hashes := row_hashes(X)) <= places.keys():
            raise ValueError("it may ask the estimator only about the rows that it was given")
        return self.predictions[[places[each] for each in hashes]]


class _Classifier(ClassifierMixin, _Replay):
    def predict(self, X: Any) -> Array:
        """A scorer knows only classes, so the likeliest one stands for a further answer."""
        choices = self.target.choices(outputs := self._outputs(X))
        return self.labels[np.where(choices < len(self.labels), choices, outputs.argmax(axis=1))]

    def predict_proba(self, X: Any) -> Array:
        return self._outputs(X)[:, self.labels.argsort()]


class _Regressor(RegressorMixin, _Replay):
    def predict(self, X: Any) -> Array:
        return self.target.answer(self._outputs(X))


def reward_scorer(lam: float | None = None) -> "RewardScorer":
    """Return a scorer of −(loss + lam × cost), for `GridSearchCV` and the like.

    For a model with costs of errors the loss is what its errors cost, and `lam` is 1 by default.
    """
    return RewardScorer(None if lam is None else amount("lam", lam))


@dataclass(frozen=True)
class RewardScorer:
    lam: float | None
    wants_weights: bool | str | None = True  # as `set_score_request` has it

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

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        return replace(self, wants_weights=sample_weight)

    def get_metadata_routing(self) -> MetadataRequest:
        request = MetadataRequest(owner="reward_scorer")
        request.score.add_request(param="sample_weight", alias=self.wants_weights)
        return request

    def _accept_sample_weight(self) -> bool:
        """A search asks this where routing is not enabled."""
        return True
