"""The benchmark's scores, ranks and paired differences, from `standings.parquet`."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.stats import norm, studentized_range, t

from tafa.core import Array
from tafa.core.objective import reward
from tafa.evaluation.statistics import margin
from tafa.study.results.layout import Point
from tafa.study.results.reading import Estimate, Results

BLOCKS = 40  # of test cases, over which two methods are paired
PROTOCOLS = {"soft": "Soft budget", "hard": "Hard cap"}
MEASURES = {"reward": "Reward", "accuracy": "Accuracy", "auroc": "AUROC", "macro_f1": "Macro-F1"}
# The processor time of a policy's training, and of one case in a batch or alone.
TIMES = "fit_seconds", "batch_seconds_per_instance", "seconds_per_instance"
SHARED = [f"shared_{name}" for name in MEASURES]


@dataclass(frozen=True)
class Standings:
    results: Results

    @cached_property
    def rows(self) -> pd.DataFrame:
        return self.results.table("standings")

    @cached_property
    def policies(self) -> pd.DataFrame:
        """By seed. One at λ = 0 with no cap belongs to neither protocol, as it has no budget."""
        rows = self.rows[self.rows["variant"] == "main"]
        protocol = [point.protocol for point in map(Point.of_row, rows["lam"], rows["max_cost"])]
        shared_reward = reward(rows["shared_loss"], rows["cost"], rows["lam"])
        return rows.assign(protocol=protocol, shared_reward=shared_reward)

    @cached_property
    def protocols(self) -> list[str]:
        return [name for name in PROTOCOLS if name in set(self.policies["protocol"])]

    @cached_property
    def datasets(self) -> list[str]:
        return list(self.policies["dataset"].unique())

    @cached_property
    def newcomers(self) -> list[str]:
        """The methods of this run, if it is set against published ones."""
        own = self.policies.loc[~self.policies["is_borrowed"], "method"]
        return self.results.in_order(own) if self.policies["is_borrowed"].any() else []

    @cached_property
    def scores(self) -> pd.DataFrame:
        """By protocol, dataset and method: means over the seeds and the λ or the caps."""
        columns = [*MEASURES, *SHARED, "cost", *TIMES]
        rows = self.policies[self.policies["protocol"] != ""]
        return rows.groupby(["protocol", "dataset", "method"], sort=False)[columns].mean()

    def by_dataset(self, protocol: str, measure: str = "reward") -> pd.DataFrame:
        """(datasets, methods), without the yardsticks."""
        table = self.scores.xs(protocol)[measure].unstack()
        methods = [m for m in self.results.in_order(table) if not self.results.is_yardstick(m)]
        return table.loc[[name for name in self.datasets if name in table.index], methods]

    def ranks(self, protocol: str, measure: str = "reward") -> pd.DataFrame:
        return stretched_ranks(self.by_dataset(protocol, measure))

    def mean_ranks(self, protocol: str, measure: str = "reward") -> pd.Series:
        """The best first."""
        return self.ranks(protocol, measure).mean().dropna().sort_values(kind="stable")

    def critical_distance(self, protocol: str) -> float:
        """The critical difference between two mean ranks by reward."""
        return critical_difference(len(self.ranks(protocol)), len(self.mean_ranks(protocol)))

    def typical_seconds(self, protocol: str, measure: str) -> pd.Series:
        """Return one of the `TIMES`, as a geometric mean over the datasets that all ran on."""
        times = self.by_dataset(protocol, measure)
        return np.exp(np.log(times.dropna() if len(times.dropna()) else times).mean())

    def difference(self, protocol: str, dataset: str, ours: str, theirs: str) -> Estimate | None:
        """In mean reward, on the same cases. None if one of the two did not run."""
        one, other = (self._by_seed.get((protocol, dataset, each), {}) for each in (ours, theirs))
        if ours == theirs or not (seeds := sorted(one.keys() & other.keys())):
            return None
        return _paired(np.array([one[seed] - other[seed] for seed in seeds]))

    def ablations(self) -> dict[tuple[str, str, str], Estimate]:
        """Return each variant's lead over its method, by dataset, method and variant.

        It is a mean over the λ and the caps that the two share.
        """
        keys = ["dataset", "method", "seed", "lam", "max_cost"]
        variants = self.rows[self.rows["skipped"].isna() & (self.rows["variant"] != "main")]
        pairs = variants.merge(self.policies, on=keys, suffixes=("", "_main"))
        return {
            key: _paired(
                np.array([_means(own) - _means(own, "_main") for _, own in rows.groupby("seed")])
            )
            for key, rows in pairs.groupby(["dataset", "method", "variant"], sort=False)
        }

    @cached_property
    def _by_seed(self) -> dict[tuple[str, ...], dict[int, Array]]:
        found: dict[tuple[str, ...], dict[int, Array]] = {}
        for (*key, seed), rows in self.policies.groupby(["protocol", "dataset", "method", "seed"]):
            found.setdefault(tuple(key), {})[seed] = _means(rows)
        return found


def _means(rows: pd.DataFrame, suffix: str = "") -> Array:
    """Return the mean reward of these policies, followed by the same in each block."""
    blocks = np.stack(rows[f"reward_blocks{suffix}"]).mean(axis=0)
    return np.r_[rows[f"reward{suffix}"].mean(), blocks]


def _paired(leads: Array) -> Estimate:
    """Each row is a difference of two `_means` at one seed."""
    gaps, blocks = leads[:, 0], leads[:, 1:]
    count = blocks.shape[1]
    # `margin` takes the error over cases as known, and this one is estimated from few blocks.
    widening = t.ppf(0.975, count - 1) / norm.ppf(0.975)
    error = widening * blocks.std(axis=1, ddof=1).mean() / np.sqrt(count)
    return Estimate(float(gaps.mean()), float(margin(error, pd.Series(gaps).std(), len(gaps))))


def stretched_ranks(scores: pd.DataFrame) -> pd.DataFrame:
    """1 is the best in each row. Where some are missing, the rest still span the whole range.

    Otherwise a dataset that few methods ran on would flatter them all. A row with one score is
    left out. Scores that differ only by rounding are tied.
    """
    scores = scores[scores.count(axis=1) > 1].dropna(axis=1, how="all")
    ranks = scores.round(6).rank(axis=1, ascending=False)
    return 1 + (ranks - 1).mul((scores.shape[1] - 1) / (scores.count(axis=1) - 1), axis=0)


def critical_difference(datasets: int, methods: int) -> float:
    """Nemenyi's: two mean ranks that lie further apart differ at the 5% level (Demšar, 2006)."""
    quantile = studentized_range.ppf(0.95, methods, np.inf) / np.sqrt(2)
    return float(quantile * np.sqrt(methods * (methods + 1) / (6 * datasets)))
