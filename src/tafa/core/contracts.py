"""What a fit is given, and what it gives back: a policy that buys, and a predictor that answers."""

import logging
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from tafa.core import storage
from tafa.core.objective import Array, Task
from tafa.core.prices import Bill
from tafa.core.problem import Features, Problem, Rows
from tafa.core.sampling import Sampler, random_stream
from tafa.core.state import State

log = logging.getLogger(__name__)

STOP = -1
STACKED_ROWS = 20_000


class Predictor(ABC):
    """Predicts from whichever features a state holds."""

    features: Features
    task: Task
    is_tunable: ClassVar[bool] = False  # set it if you override `tuned`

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

    def tuned(
        self,
        train: Sampler,
        held_out: tuple[Rows, Array],
        steps: int,
        rng: np.random.Generator,
        device: str,
        thorough: bool = False,
    ) -> "Predictor":
        """A copy trained further on the masks of `train`, or `self` if `held_out` prefers it.

        The rows of `train` have no weights, since they are drawn by them. `held_out` may have some.
        """
        self.should_tune(steps)
        return self

    def should_tune(self, steps: int) -> bool:
        """Whether these steps of tuning can be taken. If they cannot, the log says why."""
        if steps and not self.is_tunable:
            log.info("%s cannot be tuned, so it stays as it was fitted", type(self).__name__)
        return bool(steps) and self.is_tunable


def stacked_losses(predictor: Predictor, rows: Rows, subsets: Array) -> Array:
    """`subset_losses` in a few large calls, for a predictor that is slow to start one."""
    losses = np.empty((len(subsets), len(rows)), np.float32)
    step = max(1, STACKED_ROWS // len(rows))
    for start in range(0, len(subsets), step):
        block = subsets[start : start + step]
        copies = rows[np.tile(np.arange(len(rows)), len(block))]
        flat = predictor.losses(copies, block.repeat(len(rows), axis=0))
        losses[start : start + step] = flat.reshape(len(block), -1)
    return losses


class Policy(ABC):
    """Decides what to buy next. A case's choice never depends on the other cases of its batch."""

    # Whether `decide`, case by case, is much faster than `choose` on a batch, as it is where
    # work carries over from one purchase to the next.
    decides_faster: ClassVar[bool] = False

    @abstractmethod
    def choose(self, state: State, bill: Bill) -> Array:
        """(cases,): a feature whose offer is finite, or STOP."""

    def whole_order(self, state: State, bill: Bill) -> Array | None:
        """(cases, features): the mask of a round's whole order. What is not on offer is skipped.

        With None, the order is built by calling `choose` until STOP, with no result revealed.
        """
        return None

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


def choose_or_stop(policy: Policy, state: State, bill: Bill) -> Array:
    """Ask a policy about a changed bill, which may offer a case nothing. That case stops."""
    choices, can_buy = np.full(len(state), STOP), bill.offers.min(axis=1) < np.inf
    if can_buy.any():
        choices[can_buy] = policy.choose(state[can_buy], Bill(*(x[can_buy] for x in bill)))
    return choices
