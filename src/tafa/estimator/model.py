"""A fitted policy with all that it needs to meet a user's data. This is what a saved file holds."""

from __future__ import annotations

import hashlib
import warnings
from collections.abc import Iterator, Sequence, Sized
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from tafa.core import (
    Agent,
    Array,
    Features,
    Policy,
    Predictor,
    Prices,
    Problem,
    Rows,
    TafaError,
    storable,
    storage,
)
from tafa.core.decisions import Rescored
from tafa.estimator.curve.points import Curve, Point, Usage
from tafa.estimator.intervals import intervals
from tafa.estimator.screening import ScreenedPredictor
from tafa.evaluation.rollout import Rollout, rollout
from tafa.methods import registry
from tafa.predictors import PREDICTORS
from tafa.predictors.scikit import ScikitPredictor
from tafa.runtime.flowchart import Flowchart
from tafa.runtime.target import Target
from tafa.runtime.values import Reading, Spelling, Value, encoding, reading_of
from tafa.runtime.values.names import number_of

BATCH_VALUES = 2_000_000  # cases × encoded columns that are decided at once
OUTDATED = "this model was saved by an earlier release"
PROTOCOL = "protocol"  # the method of a model that is a flowchart


def identity_of(*parts: Any) -> str:
    """A short digest of arrays, bytes and plain values."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode())
    return digest.hexdigest()[:16]


@storable("model")
@dataclass(frozen=True, eq=False)
class Model:
    features: Features
    target: Target
    prices: Prices
    agent: Agent
    method: str
    predictor: str
    lam: float
    goal: str  # in words; for a protocol, the caption of its drawing
    usage: Usage  # on the rows that it was fitted on
    named: bool = True  # whether the columns came with names
    parameters: dict[str, Any] = field(default_factory=dict)  # the estimator's plain ones
    source: dict[str, Any] = field(default_factory=dict)  # how `tafa fit` read its table
    refuses_known: str | None = None  # the reason, if its method cannot start from known values
    # It answers in the place of the agent's predictor, but only for a case that has just the values
    # with which the policy, left to itself, would stop.
    blend: Predictor | None = None
    findings: str | None = None  # how it did on validation rows
    max_rounds: int | None = None
    misses: Array | None = None  # of a regression on validation rows, which give its intervals
    curve: Curve | None = None
    place: int = 0  # of its own point in the curve
    identity: str = ""  # by which a stored case knows its model
    spellings: list[Spelling] | None = None  # of each feature

    @property
    def is_protocol(self) -> bool:
        return isinstance(self.agent.policy, Flowchart)

    def describe(self) -> str:
        if self.is_protocol:
            return "A protocol that can be followed by hand:"
        chosen = f"{self.method} with the {self.predictor} predictor at λ = {self.lam:g}"
        return f"Chose {chosen}, for {self.goal}."

    @property
    def summary(self) -> str:
        return "\n\n".join(filter(None, [self.describe(), self.findings]))

    @cached_property
    def unaided(self) -> Agent:
        """The agent for cases that start with no known values."""
        return replace(self.agent, predictor=self.blend or self.agent.predictor)

    @property
    def whole_curve(self) -> Curve:
        if self.is_protocol:
            raise TafaError("a protocol has no curve; move the model that it came from instead")
        if self.curve is None:
            raise TafaError(f"{OUTDATED}, so it has no curve and no protocol; refit it to get them")
        return self.curve

    @property
    def point(self) -> Point:
        return self.whole_curve.points[self.place]

    def taking(self, point: Point) -> Model:
        """A copy that follows the point's policy."""
        shared = "method", "lam", "agent", "usage", "blend", "misses"
        return replace(self, **{name: getattr(point, name) for name in shared})

    def problem(self, rows: Rows) -> Problem:
        return Problem(
            self.features, self.target.task, self.prices, rows, rows, None, self.max_rounds
        )

    @property
    def has_intervals(self) -> bool:
        """Of 90%, which takes nine held-out rows."""
        return self.misses is not None and len(self.misses) >= 9

    def intervals(self, predictions: Array, coverage: float) -> Array:
        if self.target.classes:
            raise TafaError("an interval is for a numeric target, and this one has classes")
        if self.misses is None:
            raise TafaError(f"{OUTDATED}, so it has no intervals; refit it to get them")
        return intervals(self.target, self.misses, predictions, coverage)

    def check_known(self, names: Sized) -> None:
        if len(names) and self.refuses_known:
            raise TafaError(f"{self.method}: {self.refuses_known}")

    def mask(self, names: Sequence[Any]) -> Array:
        self.check_known(names)
        known = np.zeros(len(self.features), bool)
        known[list(map(self.number_of, names))] = True
        return known

    @cached_property
    def readings(self) -> list[Reading]:
        features, source = self.features, self.source
        # A model of the first release kept only these flags, and only if `tafa fit` made it.
        flags = "", source.get("decimal"), source.get("date_order")
        spellings = self.spellings or [
            Spelling("date" if name in source.get("dates", ()) else "any", *flags)
            for name in features.names
        ]
        missing = source.get("missing", ())
        return [reading_of(features, j, each, missing) for j, each in enumerate(spellings)]

    def read_value(self, feature: int, value: Any) -> Value:
        """For a live case."""
        found = self.readings[feature].value(value, remarks := dict[str, list[str]]())
        for (remark,) in remarks.values():
            warnings.warn(remark, stacklevel=3)
        return found

    def encode_value(self, feature: int, value: Value) -> list[float]:
        return encoding.encode_value(self.features, feature, value)

    def number_of(self, name: Any) -> int:
        """Of a feature, by its name in any letter case or by its position."""
        exact = self._numbers.get(name) if isinstance(name, str) else None
        return number_of(name, self.features.names) if exact is None else exact

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.features.names)}

    def run(self, x: Array, known: Array) -> Iterator[Rollout]:
        """The evaluator's logs for encoded rows, a batch at a time."""
        rows, step = Rows(x, np.zeros(len(x), np.int64)), max(1, BATCH_VALUES // x.shape[1])
        for start in range(0, len(x), step):
            problem = self.problem(rows[start : start + step])
            log = rollout(
                self.agent if known.any() else self.unaided, problem, problem.valid, known
            )
            if known.any() and self.blend:
                plain = rollout(self.unaided, problem, problem.valid)
                ends_alike = (plain.bought == log.bought).all(axis=1, keepdims=True)
                log = replace(
                    log, predictions=np.where(ends_alike, plain.predictions, log.predictions)
                )
            yield log

    def table(self, x: Array, known: Array) -> dict[str, Any]:
        """Columns of results for encoded rows."""
        logs, names = list(self.run(x, known)), self.features.names
        predictions = np.concatenate([log.predictions for log in logs], dtype=float)
        return {
            "prediction": self.target.answer(predictions),
            "cost": np.concatenate([log.cost for log in logs]),
            "features": [[names[j] for j in path] for log in logs for path in log.purchases],
            "rounds": np.concatenate([log.rounds for log in logs]),
            "bought": np.concatenate([log.bought for log in logs]),
            "outputs": predictions,
        }

    def _is_whole(self) -> bool:
        """A file of the first release has no checksum that would show a changed manifest."""
        kinds = {
            "features": Features,
            "target": Target,
            "prices": Prices,
            "agent": Agent,
            "usage": Usage,
            "lam": Real,
            "parameters": dict,
            "source": dict,
        }
        try:
            features, agent = self.features, self.agent
            sizes: tuple[Any, ...] = (
                features.names,
                features.levels,
                features.starts[1:],
                self.prices.price,
                self.usage.shares,
            )
            return (
                all(isinstance(getattr(self, name), kind) for name, kind in kinds.items())
                and isinstance(agent.policy, Policy)
                and self.target.task.n_classes == agent.predictor.task.n_classes
                and len({*map(len, sizes), len(self.readings)}) == 1
            )
        except (AttributeError, TypeError, LookupError, ValueError, AssertionError):
            return False

    def save(self, path: Path) -> None:
        storage.save(self, path, compress=True)

    @staticmethod
    def load(path: Path) -> Model:
        _ = registry.METHODS.builtin, PREDICTORS.builtin  # their modules register their kinds
        model = storage.load(path)
        if not isinstance(model, Model):
            raise TafaError(f"{path} is a tafa file, but not a saved model")
        if not model._is_whole():
            raise TafaError(f"{path} is damaged: its parts do not fit together")
        predictor = model.agent.predictor
        while isinstance(predictor, ScreenedPredictor | Rescored):
            predictor = predictor.inner
        if isinstance(predictor, ScikitPredictor):
            try:
                _ = predictor.fitted
            except Exception as error:
                raise TafaError(f"{path}: skops cannot load its predictor: {error}") from error
        return model if model.identity else replace(model, identity=identity_of(path.read_bytes()))
