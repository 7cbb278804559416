"""The two plug-ins that learn: a method fits agents, and a predictor's fitter fits predictors.

Each is a frozen dataclass whose fields are its settings. It also declares all that the study and
the estimators need to know of it, so that they never have to ask for its name.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np

from tafa.core import storage
from tafa.core.contracts import Agent, Predictor, Setup
from tafa.core.problem import Problem
from tafa.core.settings import Settings

SMALL_ROWS = 1000
ABILITIES = {
    "prices": "unequal prices",
    "caps": "a cap on each case's cost",
    "regression": "a numeric target",
    "known": "values that are known from the start",
    "rounds": "ordering tests in rounds",
    "other_losses": "costs of errors or a guaranteed recall",
    "further_answers": "answers that are no class",
    "requires": "tests that require others",
}


class TableFacts(NamedTuple):
    """What an estimator tells a plug-in about a user's table, so that it can size its work."""

    problem: Problem
    rows: int
    is_linear: bool  # whether the predictor is
    budget: float  # the mean cost per case to aim for, or infinity
    # From 1, where the features say little of the target, to 4, where they nearly decide it. The
    # clearer a table is, the longer a network can train before it learns noise.
    clarity: float = 1.0

    @property
    def effort(self) -> float:
        """A number in proportion to the training steps that the table repays."""
        return min(self.rows, 50_000) ** 0.5 * self.clarity

    @property
    def is_small(self) -> bool:
        return self.rows < SMALL_ROWS

    @property
    def budget_binds(self) -> bool:
        """Whether some single feature is too dear to buy for every case."""
        return bool(self.problem.prices.alone.max() > self.budget)


class Look(NamedTuple):
    """How figures draw a method."""

    colour: str
    marker: str  # one of Matplotlib's
    place: int = 100  # in legends and tables, the lowest first


class Variant(NamedTuple):
    """A method with some settings changed, and the λ at which the study fits it."""

    name: str
    lams: Sequence[float]
    settings: Mapping[str, Any] = {}


class Method(Settings, ABC):
    """A way to learn agents."""

    supports: ClassVar[set[str]] = {"prices", "caps", "regression", "known"}
    assumes_log_loss: ClassVar[bool] = False  # it would ignore costs of errors
    look: ClassVar[Look | None] = None
    is_yardstick: ClassVar[bool] = False  # it is told the truth, so it never leads a leaderboard
    is_slow_per_lam: ClassVar[bool] = False  # each λ is a long fit, so estimators try fewer
    buys_fixed_set: ClassVar[bool] = False  # every case costs the same, so a budget is a cap
    # The settings under which `fit` is quick enough to draw a whole curve, or None if none are.
    quick_settings: ClassVar[dict[str, Any] | None] = None
    # The settings that `prepare` does not read. With None, the study calls it anew for each λ.
    fit_only_settings: ClassVar[tuple[str, ...] | None] = None
    # Settings that hold λ, with their values at a mean price of 1, for a user's table in the study.
    price_scaled: ClassVar[dict[str, tuple[float, ...]]] = {}
    shared_file: ClassVar[str] = "shared.npz"

    def prepare(self, setup: Setup) -> Any:
        """Do the work that no λ changes, once for each problem and cap. It must be storable."""
        return None

    @abstractmethod
    def fit(self, setup: Setup, shared: Any, lam: float) -> Agent:
        """Learn to maximise −(loss + lam × cost). `shared` must be left unchanged."""

    def under_cap(self, setup: Setup, shared: Any) -> Any:
        """What `prepare` would give for this capped problem, from what it gave without the cap.

        Override it if that is cheaper than preparing anew, and the study's caps share one fit.
        """
        return self.prepare(setup)

    def shared_settings(self) -> dict[str, Any] | None:
        """The settings that `prepare` depends on, or None if the study should not share it."""
        if self.fit_only_settings is None:
            return None
        return {k: v for k, v in asdict(self).items() if k not in self.fit_only_settings}

    def taught_by(self) -> tuple[str, str] | None:
        """For a student, the method and variant whose agent at the same λ is its `shared`."""
        return None

    def for_table(self, table: TableFacts) -> dict[str, Any]:
        """The settings that an estimator should use where its user has given none."""
        return {}

    def held_to(self, budget: float) -> list[dict[str, Any]]:
        """Return the settings of each variant that keeps to a mean cost at any λ.

        The estimators try these where the cost leaps past a budget as λ falls.
        """
        return []

    @classmethod
    def variants(cls, config: Mapping[str, Any]) -> dict[str, list[Variant]]:
        """By sweep, what the study fits beside the main line.

        `config` is the dataset's entry with the method's laid over it. Any key may be absent.
        """
        name = "leaves" if config.get("lams") else "main"
        return {name: leaf_sweep(name, config)}

    @classmethod
    def refusal(cls, needs: Iterable[str]) -> str | None:
        """Why it cannot run where these abilities are needed, or None if it can."""
        implied = {"rounds": cls.buys_fixed_set, "other_losses": not cls.assumes_log_loss}
        lacking = [ABILITIES[x] for x in needs if not (x in cls.supports or implied.get(x))]
        return f"it does not support {' or '.join(lacking)}" if lacking else None

    def save_shared(self, shared: Any, path: Path) -> None:
        storage.save(shared, path)

    def load_shared(self, path: Path) -> Any:
        return storage.load(path)


def leaf_sweep(name: str, config: Mapping[str, Any], **settings: Any) -> list[Variant]:
    """A variant for each size of tree that the config asks for."""
    lams, sizes = config.get("tree_lams", []), config.get("leaf_sweep", [])
    return [Variant(name, lams, {"max_leaves": size, **settings}) for size in sizes]


class PredictorFitter(Settings, ABC):
    """A way to learn to predict from any subset of the features."""

    is_linear: ClassVar[bool] = False  # it needs few rows

    @abstractmethod
    def fit(self, problem: Problem, rng: np.random.Generator, device: str = "cpu") -> Predictor: ...

    def suits(self, problem: Problem) -> bool:
        """Return whether `predictor="auto"` should try it."""
        return True

    def for_table(self, table: TableFacts) -> dict[str, Any]:
        """The settings that an estimator should use where its user has given none."""
        return {}
