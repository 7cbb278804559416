"""Generated populations, and the imperfect records that a user would have of them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

CHEAP = "x0"
CAUSES = "the label", "a cheap column"  # on which an order or the sampling can depend
# The chances that a test is ordered, and that a case is sampled, differ for high and low cases.
ORDERED, SAMPLED = (0.9, 0.3), (1.0, 0.2)
SHARED = 0.7  # the share of every variance that the rows of a group have in common
LARGEST_GROUP = 8
CUTS = [0.0], [1.2], [-0.7, 0.7]  # for even classes, a rarer class, and three classes


@dataclass(frozen=True)
class Population:
    """The cheap column decides which of two others matters. The last column is noise."""

    slopes: np.ndarray
    noise: float
    cuts: list[float] | None  # of a hidden number into classes, or None for a regression

    @classmethod
    def random(cls, is_regression: bool, rng: np.random.Generator) -> "Population":
        slopes = rng.normal(0, 0.5, rng.integers(5, 9))
        slopes[-1] = 0
        return cls(slopes, rng.uniform(0.4, 1), None if is_regression else CUTS[rng.integers(3)])

    def draw(self, groups: np.ndarray, rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
        """Return a complete row for each entry. A row's distribution is the same in any group."""
        shape = len(groups), len(self.slopes) + 2
        shared, own = rng.normal(size=shape)[groups], rng.normal(size=shape)
        z = np.sqrt(SHARED) * shared + np.sqrt(1 - SHARED) * own
        x, factor, error = z[:, :-2], z[:, -2:-1], z[:, -1]
        x[:, :-1] += 0.5 * factor
        is_high = x[:, 0] > 0
        y = x @ self.slopes + np.where(is_high, x[:, 1], -x[:, 2])
        y += self.noise * np.where(is_high, 1.3, 0.7) * error
        frame = pd.DataFrame(x).add_prefix("x")
        frame["x3"] = np.exp(frame["x3"] / 2)  # Laboratory values are often skewed.
        return frame, y if self.cuts is None else np.searchsorted(self.cuts, y)


class Records(NamedTuple):
    x: pd.DataFrame
    y: np.ndarray
    weights: np.ndarray | None
    groups: np.ndarray | None


def sample(
    population: Population, rows: int, by: str | None, is_grouped: bool, rng: np.random.Generator
) -> Records:
    """Sample more of the cases that are high in `by`, with weights that restore the population."""
    pool = int(2 * rows / min(SAMPLED))
    sizes = rng.integers(1, LARGEST_GROUP + 1 if is_grouped else 2, pool)
    groups = np.repeat(np.arange(pool), sizes)[:pool]
    x, y = population.draw(groups, rng)
    chance = np.where(_is_high(x, y, by, CHEAP), *SAMPLED) if by else np.ones(pool)
    kept = np.flatnonzero(rng.random(pool) < chance)[:rows]
    weights = 1 / chance[kept] if by else None
    return Records(x.iloc[kept], y[kept], weights, groups[kept] if is_grouped else None)


def with_blanks(
    x: pd.DataFrame, y: np.ndarray, dear: list[str], cheap: str, by: str, rng: np.random.Generator
) -> pd.DataFrame:
    """Blank the dear tests that nobody ordered. More were ordered where `by` is high."""
    chance = np.where(_is_high(x, y, by, cheap), *ORDERED)
    return x.assign(**{name: x[name].where(rng.random(len(x)) < chance) for name in dear})


def _is_high(x: pd.DataFrame, y: np.ndarray, by: str, cheap: str) -> np.ndarray:
    if by == "the label":
        return y > y.mean()
    return (x[cheap] > x[cheap].median()).to_numpy()
