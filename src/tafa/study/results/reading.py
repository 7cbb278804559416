"""The few small files that every figure, verdict and report is made from."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tafa.core import Look, Method, storage
from tafa.core.tables import read_table
from tafa.evaluation.statistics import margin
from tafa.methods.registry import METHODS

POLICY_KEYS = ["dataset", "method", "variant", "lam", "max_leaves", "in_leaf_sweep", "max_cost"]
COMPARISON_KEYS = ["dataset", "method", "variant", "reference", "reference_variant"]
# Older files lack these, which are then read as empty.
LATER_COLUMNS = {
    "summary": ("max_cost", "valid_reward"),
    "jobs": ("max_cost",),
    "differences": ("accuracy_se",),
    "standings": ("valid_reward", "chosen", "features", "bought_by_class", "family", "commit"),
}
# For a method that declares no look, or whose module is not at hand.
GUEST_COLOUR, GUEST_MARKERS = "#EE3377", "<>dH8"


class Estimate(NamedTuple):
    value: float
    margin: float  # half the width of its 95% interval


class Lead(NamedTuple):
    """How far one side is ahead of another."""

    by_seed: pd.Series
    error: float  # the standard error over one seed's test cases

    def estimate(self, seeds: int = 0) -> Estimate:
        """With more `seeds` than it has, it is a forecast that keeps the mean and the spread."""
        gaps = self.by_seed
        return Estimate(gaps.mean(), float(margin(self.error, gaps.std(), max(seeds, len(gaps)))))


@dataclass(frozen=True)
class Results:
    folder: Path  # a run's, or results/published
    guests: dict[str, str] = field(default_factory=dict)  # the modules of outside methods
    only: tuple[str, ...] = ()  # the methods to read, if not all

    def table(self, name: str) -> pd.DataFrame:
        rows = read_table(self.folder / f"{name}.parquet").to_pandas()
        rows = rows.assign(**{x: np.nan for x in LATER_COLUMNS.get(name, ()) if x not in rows})
        return rows[rows["method"].isin(self.only)] if self.only else rows

    @cached_property
    def methods(self) -> dict[str, type[Method]]:
        modules = METHODS.builtin | self.guests
        return {name: METHODS.find(name, module) for name, module in modules.items()}

    def look(self, method: str) -> Look:
        marker = GUEST_MARKERS[zlib.crc32(method.encode()) % len(GUEST_MARKERS)]
        # A subclass must not be drawn as the method that it extends.
        return vars(self.methods.get(method, Method)).get("look") or Look(GUEST_COLOUR, marker)

    def in_order(self, methods: Iterable[str]) -> list[str]:
        return sorted(set(methods), key=lambda name: (self.look(name).place, name))

    def is_yardstick(self, method: str) -> bool:
        return self.methods.get(method, Method).is_yardstick

    @cached_property
    def policies(self) -> pd.DataFrame:
        """Those that were fitted at a λ."""
        return self._means[self._means["max_cost"].isna()]

    @cached_property
    def capped(self) -> pd.DataFrame:
        """Those that were fitted under a cap."""
        return self._means.dropna(subset="max_cost")

    @cached_property
    def curves(self) -> pd.DataFrame:
        """By seed, each method's policies at a λ or a cap, where the target has classes."""
        return self.by_seed.query("variant == 'main' and not (in_leaf_sweep or is_regression)")

    @cached_property
    def by_seed(self) -> pd.DataFrame:
        """One row for each policy and seed. For a regression, `accuracy` is 1 − loss."""
        rows = self.table("summary")
        rows["is_regression"] = rows["accuracy"].isna()
        for prefix in ("", "shared_"):
            accuracy = rows[f"{prefix}accuracy"]
            rows[f"{prefix}accuracy_se"] = np.sqrt(accuracy * (1 - accuracy) / rows["n_test"])
            rows[f"{prefix}accuracy"] = accuracy.fillna(1 - rows[f"{prefix}loss"])
        return rows

    @cached_property
    def _means(self) -> pd.DataFrame:
        """One row for each policy, averaged over seeds.

        Its margins cover the test cases only: another seed moves a point along its curve too.
        """
        means = self.by_seed.groupby(POLICY_KEYS, dropna=False, sort=False).mean().reset_index()
        for name in ("reward", "accuracy", "shared_accuracy"):
            means[f"{name}_margin"] = margin(means[f"{name}_se"], seed_spread=0, seeds=1)
        return means

    @cached_property
    def main(self) -> pd.DataFrame:
        """The policies of Fig. 2."""
        return self.policies.query("variant == 'main' and not in_leaf_sweep")

    @cached_property
    def datasets(self) -> list[str]:
        return list(self.policies["dataset"].unique())

    def fixed_lam(self, dataset: str) -> float:
        """The λ of the dataset's trees, or else the middle one of those that most methods ran."""
        rows = self.policies[self.policies["dataset"] == dataset]
        trees = rows[rows["in_leaf_sweep"]]
        counts = (trees if len(trees) else rows).groupby("lam")["method"].nunique()
        commonest = counts.index[counts == counts.max()]
        return float(commonest[len(commonest) // 2])

    def at_fixed_lam(self, dataset: str) -> pd.DataFrame:
        """By method."""
        rows, lam = self.main, self.fixed_lam(dataset)
        return rows[(rows["dataset"] == dataset) & (rows["lam"] == lam)].set_index("method")

    def compared(self, dataset: str, ours: str, theirs: str) -> pd.DataFrame:
        """Return the differences by seed. Each side is a method, or `METHOD/VARIANT`."""
        sides = [part for side in (ours, theirs) for part in f"{side}/main".split("/")[:2]]
        rows, places = self._differences
        return rows.iloc[places.get((dataset, *sides), [])]

    def lead(self, dataset: str, ours: str, theirs: str) -> Lead | None:
        """In test reward. None if it was not run."""
        rows = self.compared(dataset, ours, theirs)
        return Lead(rows["difference"], rows["se"].mean()) if len(rows) else None

    def difference(self, dataset: str, ours: str, theirs: str) -> Estimate | None:
        return lead.estimate() if (lead := self.lead(dataset, ours, theirs)) else None

    @cached_property
    def examples(self) -> dict[str, Any]:
        _ = self.methods  # their modules register the kinds of policy
        return storage.load(self.folder / "examples.npz")

    @cached_property
    def _differences(self) -> tuple[pd.DataFrame, dict[Any, Any]]:
        rows = self.table("differences").set_index("seed")
        return rows, rows.groupby(COMPARISON_KEYS).indices
