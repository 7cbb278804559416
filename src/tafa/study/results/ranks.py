"""Ranks of methods over several datasets, and which of their differences are significant."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import wilcoxon

LEVEL = 0.05
DIGITS = 6  # Scores that differ only by rounding are tied.


def stretched_ranks(scores: pd.DataFrame) -> pd.DataFrame:
    """1 is the best in each row. Where some are missing, the rest still span the whole range.

    Otherwise a dataset that few methods ran on would flatter them all. A row with one score is
    left out.
    """
    scores = scores[scores.count(axis=1) > 1].dropna(axis=1, how="all")
    ranks = scores.round(DIGITS).rank(axis=1, ascending=False)
    return 1 + (ranks - 1).mul((scores.shape[1] - 1) / (scores.count(axis=1) - 1), axis=0)


def differing(scores: pd.DataFrame, control: str | None = None) -> set[frozenset[str]]:
    """Return the pairs of columns that Wilcoxon's test tells apart, with Holm's correction.

    With a control, only its own pairs are tested, so the correction asks for far fewer votes.
    """
    chances = {}
    for one, other in combinations(scores, 2):
        if control not in (None, one, other):
            continue
        gaps = (scores[one] - scores[other]).dropna().round(DIGITS)
        chances[frozenset([one, other])] = wilcoxon(gaps[gaps != 0]).pvalue if gaps.any() else 1
    pairs = sorted(chances, key=chances.__getitem__)
    passes = [chances[pair] * (len(pairs) - n) <= LEVEL for n, pair in enumerate(pairs)]
    return set(pairs[: np.argmin([*passes, False])])


def cliques(methods: list[str], apart: set[frozenset[str]]) -> list[tuple[int, int]]:
    """Return the first and last place of each longest run in which no two methods differ."""
    found: list[tuple[int, int]] = []
    for first in range(len(methods)):
        last = first
        while last + 1 < len(methods) and apart.isdisjoint(
            frozenset([each, methods[last + 1]]) for each in methods[first : last + 1]
        ):
            last += 1
        if last > first and (not found or last > found[-1][1]):
            found.append((first, last))
    return found
