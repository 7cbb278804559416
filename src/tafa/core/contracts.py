"""Predictor, Policy and Method: what a way of buying features has to provide."""

import zlib
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from tafa.core import storage
from tafa.core.prices import Bill
from tafa.core.problem import Array, Features, Problem, Rows, Task
from tafa.core.state import State

STOP = -1


class Predictor(ABC):
    """Predicts from whichever features a state holds."""

    features: Features
    task: Task

    @abstractmethod
    def predict(self, state: State) -> Array:
        """(cases, outputs): class probabilities, or a mean and a variance."""

    def predict_one(self, row: Array, bought: Array) -> Array:
        """`predict` for one row and the numbers of its bought features. Override for speed."""
        mask = np.zeros(len(self.features), bool)
        mask[bought] = True
        return self.predict(State.reveal(self.features, row[None], mask))[0]

    def predict_ahead(self, x: Array, bought: Array, tries: Array) -> Array:
        """(1 + tries, rows, outputs): from each row's set, then with each of its tries added."""
        numbers = np.arange(len(self.features))
        masks = [bought, *(bought | (numbers == tried[:, None]) for tried in tries.T)]
        return np.stack([self.predict(State.reveal(self.features, x, mask)) for mask in masks])

    def losses(self, rows: Rows, bought: Array) -> Array:
        """The loss of each row, given one set for all rows or one per row."""
        return self.task.loss(self.predict(State.reveal(self.features, rows.x, bought)), rows.y)

    def subset_losses(self, rows: Rows, subsets: Array) -> Array:
        """(subsets, rows) float32: every row's loss under every subset. Override for speed."""
        losses = np.empty((len(subsets), len(rows)), np.float32)
        for index, subset in enumerate(subsets):
            losses[index] = self.losses(rows, subset)
        return losses


class Policy(ABC):
    """Decides what to buy next. A case's choice never depends on the other cases of its batch."""

    # Whether `decide`, case by case, is much faster than `choose` on a batch, as it is where
    # work carries over from one purchase to the next.
    decides_faster: ClassVar[bool] = False

    @abstractmethod
    def choose(self, state: State, bill: Bill) -> Array:
        """(cases,): a feature whose offer is finite, or STOP."""

    def decide(self, row: Array) -> Array | None:
        """All purchases for one row in one fused call, or None where there is no such path.

        The contract tests hold it equal to the evaluator's loop.
        """
        return None

    @property
    def leaves(self) -> int | None:
        """For a tree policy, the reachable leaves of all its trees."""
        return None


@storage.storable("agent")
@dataclass(frozen=True, eq=False)
class Agent:
    """A policy and the predictor that answers when it stops."""

    policy: Policy
    predictor: Predictor
    # Scored beside the policy, as the summary's `<name>_reward`.
    companions: dict[str, Policy] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Setup:
    """What one fit is given."""

    problem: Problem
    predictor: Predictor  # the dataset's common predictor
    seed: int = 0
    device: str = "cpu"
    checkpoints: Path | None = None  # a folder that outlives a killed fit
    tables: dict[str, list[dict[str, Any]]] = field(default_factory=dict)

    def rng(self, *purpose: object) -> np.random.Generator:
        return random_stream(self.seed, *purpose)

    def record(self, table: str, **row: Any) -> None:
        """Add a row to a table, which the study writes as `<table>.parquet` beside the fit."""
        self.tables.setdefault(table, []).append(row)


class Method(ABC):
    """A way to learn agents. Subclass it as a frozen dataclass, whose fields are its settings."""

    shared_file: ClassVar[str] = "shared.npz"

    def shared_settings(self) -> dict[str, Any] | None:
        """The settings that `prepare` depends on, or None if there is nothing to prepare."""
        return None

    def taught_by(self) -> tuple[str, str] | None:
        """For a student, the method and variant whose agent at the same λ is its `shared`."""
        return None

    def prepare(self, setup: Setup) -> Any:
        """Do the work that no λ changes, once. The result must be storable."""
        return None

    @abstractmethod
    def fit(self, setup: Setup, shared: Any, lam: float) -> Agent:
        """Learn to maximise −(loss + lam × cost). `shared` must be left unchanged."""

    def save_shared(self, shared: Any, path: Path) -> None:
        storage.save(shared, path)

    def load_shared(self, path: Path) -> Any:
        return storage.load(path)


def setting(default: Any, **schema: Any) -> Any:
    """A dataclass field with JSON Schema limits, such as `minimum=1`, for the config check."""
    return field(default=default, metadata=schema)


def random_stream(seed: int, *purpose: object) -> np.random.Generator:
    """A generator fixed by the seed and its purpose alone, whatever else has been drawn."""
    return np.random.default_rng([seed, *(zlib.crc32(str(part).encode()) for part in purpose)])
