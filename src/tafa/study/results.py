"""The few small files that every figure, verdict and report is made from."""

import importlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tafa.core import storage
from tafa.core.tables import read_table
from tafa.evaluation.statistics import margin

POLICY_KEYS = ["dataset", "method", "variant", "lam", "max_leaves", "in_leaf_sweep"]
COMPARISON_KEYS = ["dataset", "method", "variant", "reference", "reference_variant"]


class Estimate(NamedTuple):
    value: float
    margin: float  # half the width of its 95% interval


@dataclass(frozen=True)
class Results:
    folder: Path  # a run's, or results/published

    def table(self, name: str) -> pd.DataFrame:
        return read_table(self.folder / f"{name}.parquet").to_pandas()

    @cached_property
    def policies(self) -> pd.DataFrame:
        """One row a policy, averaged over seeds. For a regression, `accuracy` is 1 − loss.

        Its margins cover the test cases only: another seed moves a point along its curve too.
        """
        rows = self.table("summary")
        rows["is_regression"] = rows["accuracy"].isna()
        for prefix in ("", "shared_"):
            accuracy = rows[f"{prefix}accuracy"]
            rows[f"{prefix}accuracy_se"] = np.sqrt(accuracy * (1 - accuracy) / rows["n_test"])
            rows[f"{prefix}accuracy"] = accuracy.fillna(1 - rows[f"{prefix}loss"])
        means = rows.groupby(POLICY_KEYS, dropna=False, sort=False).mean().reset_index()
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

    def difference(self, dataset: str, ours: str, theirs: str) -> Estimate | None:
        """In test reward. Each side is a method, or `METHOD/VARIANT`. None if it was not run."""
        sides = [part for side in (ours, theirs) for part in f"{side}/main".split("/")[:2]]
        return self._differences.get((dataset, *sides))

    @cached_property
    def examples(self) -> dict[str, Any]:
        importlib.import_module("tafa.trees.policy")  # registers its kind for storage
        return storage.load(self.folder / "examples.npz")

    @cached_property
    def _differences(self) -> dict[tuple[str, ...], Estimate]:
        groups = self.table("differences").groupby(COMPARISON_KEYS)
        gaps = groups["difference"]
        margins = margin(groups["se"].mean(), gaps.std(), gaps.size())
        return {key: Estimate(gap, margins[key]) for key, gap in gaps.mean().items()}
