"""The benchmark's scores, ranks and paired differences, from `standings.parquet`."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.stats import norm, t

from tafa.core import Array
from tafa.core.objective import reward
from tafa.evaluation.statistics import margin
from tafa.study.results.layout import Point
from tafa.study.results.provenance import parts_of
from tafa.study.results.ranks import differing, stretched_ranks
from tafa.study.results.reading import Estimate, Results

BLOCKS = 40  # of test cases, over which two methods are paired
CASES_FOR_A_VOTE = 1000
REAL, GENERATED, ANY = "real data", "generated data", "all data"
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

    @cached_property
    def kinds(self) -> dict[str, list[str]]:
        """The datasets of each kind. Results that were stored without families have one kind."""
        kinds = self._families.map(lambda x: GENERATED if x else REAL, na_action="ignore")
        groups = kinds.index.groupby(kinds.fillna(ANY))
        return {kind: list(groups[kind]) for kind in (REAL, GENERATED, ANY) if kind in groups}

    def votes(self, protocol: str, measure: str = "reward", kind: str = "") -> pd.DataFrame:
        """Return the scores that are ranked, as (votes, methods), by default on the first kind.

        A family of generated datasets has one vote. A small dataset has none, unless all are small.
        """
        scores = self.by_dataset(protocol, measure)
        scores = scores[scores.index.isin(self.kinds[kind or next(iter(self.kinds))])]
        if not (is_small := scores.index.isin(self.small)).all():
            scores = scores[~is_small]
        families = self._families.fillna("")
        voters = scores.groupby(lambda name: families[name] or name, sort=False)
        return voters.agg(lambda own: own.mean(skipna=False))

    @cached_property
    def small(self) -> list[str]:
        """The datasets whose test cases, over all seeds, are too few to rank by."""
        cases = self.policies.groupby(["dataset", "seed"], sort=False)["n_test"].max()
        totals = cases.groupby("dataset", sort=False).sum()
        return list(totals.index[totals < CASES_FOR_A_VOTE])

    def mean_ranks(self, protocol: str, measure: str = "reward", kind: str = "") -> pd.Series:
        """The best first."""
        ranks = stretched_ranks(self.votes(protocol, measure, kind))
        return ranks.mean().dropna().sort_values(kind="stable")

    def typical_seconds(self, protocol: str, measure: str) -> pd.Series:
        """Return one of the `TIMES`, as a geometric mean over the datasets that all ran on."""
        times = self.seconds(protocol, measure)
        return np.exp(np.log(times.dropna() if len(times.dropna()) else times).mean())

    def seconds(self, protocol: str, measure: str) -> pd.DataFrame:
        """Return one of the `TIMES`, as (datasets, methods).

        Machines differ in speed, so it uses only the seeds whose published methods were fitted
        together, unless that would leave out a method.
        """
        rows = self.policies[self.policies["protocol"] == protocol]
        rows, every = rows[parts_of(rows).isin(self._together)], self.by_dataset(protocol, measure)
        times = rows.groupby(["dataset", "method"])[measure].mean().unstack().reindex_like(every)
        return times.dropna(how="all") if times.notna().any().all() else every

    def against(self, protocol: str, control: str) -> tuple[list[str], list[str]]:
        """Return the methods that are significantly better than the control, and those worse."""
        votes = self.votes(protocol)
        apart, leads = differing(votes, control), votes.sub(votes[control], axis=0).median()
        names = [x for x in self.mean_ranks(protocol).index if frozenset([x, control]) in apart]
        return [x for x in names if leads[x] > 0], [x for x in names if leads[x] <= 0]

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
    def _together(self) -> pd.Index:
        """The datasets and seeds on which one commit fitted all methods but the newcomers."""
        rows = replace(self.results, only=()).table("standings").dropna(subset="lam")
        rows = rows[rows["is_borrowed"] == rows["is_borrowed"].any()]
        commits = rows["commit"].groupby(parts_of(rows)).nunique(dropna=False)
        return commits.index[commits == 1]

    @cached_property
    def _families(self) -> pd.Series:
        return self.policies.groupby("dataset", sort=False)["family"].first()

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
