"""What a method saves over the best fixed set, at an equal loss."""

import numpy as np
import pandas as pd

from tafa.core import Array
from tafa.evaluation.statistics import margin
from tafa.study.results.reading import Estimate
from tafa.study.results.standings import Standings

LEVELS = 50  # of the loss, at which two curves are read
RESAMPLES = 100  # of the blocks of test cases


def savings(standings: Standings, methods: list[str]) -> pd.DataFrame:
    """Return the saving and its margin, by dataset and method, for these and any newcomers."""
    datasets = standings.by_dataset("soft").index if "soft" in standings.protocols else []
    rows = [
        (dataset, method, *found)
        for method in dict.fromkeys([*methods, *standings.newcomers])
        for dataset in datasets
        if (found := saving(standings, dataset, method))
    ]
    table = pd.DataFrame(rows, columns=["dataset", "method", "saving", "margin"])
    return table.set_index(["dataset", "method"])


def best_fixed_set(standings: Standings, dataset: str) -> str | None:
    """Return the method that buys a fixed set and has the best test reward, which favours it."""
    rewards, kinds = standings.by_dataset("soft").loc[dataset].dropna(), standings.results.methods
    fixed = rewards[[name in kinds and kinds[name].buys_fixed_set for name in rewards.index]]
    return fixed.idxmax() if len(fixed) else None


def saving(standings: Standings, dataset: str, method: str) -> Estimate | None:
    """Return the share of the fixed set's cost that the method saves, over the losses both reach.

    Its interval covers the test cases and the luck of training.
    """
    rows = standings.policies.query("dataset == @dataset")
    fixed, found = best_fixed_set(standings, dataset), []
    for _, own in rows[rows["protocol"] != ""].groupby("seed"):
        ours, theirs = (own[own["method"] == name] for name in (method, fixed))
        if len(ours) and len(theirs) and method != fixed:
            pairs = zip(_resampled(ours), _resampled(theirs), strict=True)
            costs, fixed_costs = ours["cost"].to_numpy(), theirs["cost"].to_numpy()
            whole, *others = (_saving(costs, a, fixed_costs, b) for a, b in pairs)
            found.append((whole, pd.Series(others).std()))
    seeds = pd.DataFrame(found, columns=["saving", "error"]).dropna()
    if seeds.empty:
        return None
    shares = seeds["saving"]
    return Estimate(shares.mean(), float(margin(seeds["error"].mean(), shares.std(), len(shares))))


def _resampled(policies: pd.DataFrame) -> Array:
    """Return the policies' losses, and then the same under each resample. All share those."""
    blocks = np.stack(policies["reward_blocks"])
    picks = np.random.default_rng(0).integers(blocks.shape[1], size=(RESAMPLES, blocks.shape[1]))
    shifts = blocks.mean(axis=1) - blocks[:, picks].mean(axis=2).T
    return policies["loss"].to_numpy() + np.vstack([0 * shifts[0], shifts])


def _saving(costs: Array, losses: Array, fixed_costs: Array, fixed_losses: Array) -> float:
    least = max(losses.min(), fixed_losses.min())
    most = min(losses[costs.argmin()], fixed_losses[fixed_costs.argmin()])
    if least > most:
        return np.nan
    levels = np.linspace(least, most, LEVELS)
    theirs = least_costs(fixed_costs, fixed_losses, levels).sum()
    return 1 - least_costs(costs, losses, levels).sum() / theirs if theirs else np.nan


def least_costs(costs: Array, losses: Array, levels: Array) -> Array:
    """Return the least mean cost that reaches each loss, if cases may be shared by two policies."""
    worse, better = np.nonzero(losses[:, None] >= losses)
    gaps = np.maximum(losses[worse] - losses[better], 1e-12)
    shares = ((losses[worse] - levels[:, None]) / gaps).clip(0, 1)
    mixed = costs[worse] + shares * (costs[better] - costs[worse])
    return np.where(losses[better] <= levels[:, None], mixed, np.inf).min(axis=1)
