"""A policy with its predictor, and all that it needs to meet a user's data."""

import hashlib
import warnings
from collections.abc import Callable, Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from tafa.core import Agent, Array, Features, Prices, Problem, Rows, TafaError, storable, storage
from tafa.runtime.case import Case
from tafa.runtime.columns import Columns
from tafa.runtime.flowchart import Flowchart
from tafa.runtime.intervals import intervals
from tafa.runtime.report import Point, Report
from tafa.runtime.step import step
from tafa.runtime.target import Target


@storable("model")
@dataclass(frozen=True, eq=False)
class Model:
    """This is what a saved file holds. Threads can share it, as long as each has its own cases."""

    columns: Columns
    target: Target
    prices: Prices
    max_rounds: int | None
    takes_known: bool  # whether its method can start from values that are known
    identity: str  # by which a stored case knows its model
    report: Report  # whose own point has the policy

    @property
    def agent(self) -> Agent:
        return self.report.point.agent

    @property
    def features(self) -> Features:
        return self.columns.features

    @property
    def is_protocol(self) -> bool:
        return isinstance(self.agent.policy, Flowchart)

    def start(
        self, known: Mapping[Any, Any] | None = None, unavailable: Sequence[Any] = ()
    ) -> Case:
        """Begin a live case. What is `known` is free, and what is `unavailable` cannot be had."""
        self.check_guarantee(unavailable is not None and bool(self.marked(unavailable)))
        return Case(self, known, unavailable)

    def resume(self, text: str | bytes) -> Case:
        """Go on with a case that this model started, from its `to_json`."""
        return Case.resumed(self, text)

    def predict_on_demand(
        self,
        measure: Callable[[str], Any],
        known: Mapping[Any, Any] | None = None,
        unavailable: Sequence[Any] = (),
    ) -> Case:
        """Start a case, call `measure(name)` for each value that it wants, and return it."""
        return self.start(known, unavailable).finish(measure)

    def step(
        self,
        results: Mapping[Any, Any],
        known: Mapping[Any, Any] | None = None,
        unavailable: Sequence[Any] = (),
    ) -> dict[str, Any]:
        """Say what to order next and what the answer is so far, from all of a case's results.

        This is `POST /step`. Each result is paid for, and None is a test that came back empty.
        """
        return step(self, results, known or {}, unavailable)

    def save(self, path: Path) -> None:
        storage.save(self, path, compress=True)

    def at_point(self, point: Point, **changes: Any) -> Self:
        """Return a copy that follows another policy, with these other fields of the report."""
        target = replace(self.target, floors=point.floors)
        return replace(self, target=target, report=replace(self.report, point=point, **changes))

    def problem(self, rows: Rows) -> Problem:
        task = self.target.task
        return Problem(self.features, task, self.prices, rows, rows, None, self.max_rounds)

    @property
    def has_intervals(self) -> bool:
        """Whether it has 90% intervals, which take nine held-out rows."""
        return len(self.report.point.conformity) >= 9

    def intervals(self, predictions: Array, coverage: float) -> Array:
        return intervals(self.target, self.report.point.conformity, predictions, coverage)

    def check_known(self, names: Sized) -> None:
        if len(names) and not self.takes_known:
            lacking = "it does not support values that are known from the start"
            raise TafaError(f"{self.report.point.method}: {lacking}")

    def mask(self, names: Sequence[Any]) -> Array:
        """Mark the features with these names, or with this one."""
        given = [names] if isinstance(names, str) else names
        return np.isin(np.arange(len(self.features)), list(map(self.columns.number_of, given)))

    def marked(self, given: Any) -> list[int]:
        """Return the features that a list names, or that a mapping gives as True."""
        if hasattr(given, "items"):
            if not all(isinstance(is_so, bool | np.bool_) for _, is_so in given.items()):
                raise TafaError("unavailable must list tests, or give True or False for each")
            given = [name for name, is_so in given.items() if is_so]
        return self.mask(given).nonzero()[0].tolist() if len(given) else []

    def check_guarantee(self, has_unavailable: bool) -> None:
        if has_unavailable and self.target.floors:
            void = "the guaranteed recall is void for a case that cannot have some test"
            warnings.warn(void, stacklevel=4)


def identity_of(*parts: Any) -> str:
    """Return a short digest of arrays, bytes and plain values."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode())
    return digest.hexdigest()[:16]
