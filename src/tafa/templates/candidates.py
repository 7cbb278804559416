"""Where candidate templates come from: a full list, random draws, or mutation."""

from dataclasses import dataclass

import numpy as np

from tafa.core import Array, Prices

DROP_PROBABILITY = 0.5


@dataclass(frozen=True, eq=False)
class Space:
    """The subsets that hold the first feature, fit under the cap and are not too large."""

    prices: Prices
    first: int  # negative if there is none
    max_size: int | None = None

    @property
    def required(self) -> Array:
        return np.arange(len(self.prices.price)) == self.first

    @property
    def largest(self) -> int:
        return min(self.max_size or len(self.required), len(self.required))

    def fits_in(self, count: int) -> bool:
        return 2 ** int((~self.required).sum()) <= count

    def allows(self, subsets: Array) -> Array:
        affordable = self.prices.cost(subsets) <= self.prices.limit
        return affordable & (subsets.sum(axis=1) <= self.largest)

    def everything(self) -> Array:
        optional = np.flatnonzero(~self.required)
        subsets = np.tile(self.required, (2 ** len(optional), 1))
        subsets[:, optional] = (np.arange(len(subsets))[:, None] >> np.arange(len(optional))) & 1
        return subsets[self.allows(subsets)]

    def draw(self, count: int, rng: np.random.Generator, weights: Array | None = None) -> Array:
        """A uniform size, then the members, in proportion to any `weights`. Repeats occur."""
        keys = rng.exponential(size=(count, len(self.required))) / (
            1 if weights is None else weights
        )
        keys[:, self.required] = -1
        ranks = keys.argsort(axis=1).argsort(axis=1)
        sizes = rng.integers(self.required.sum(), self.largest + 1, size=(count, 1))
        while (dear := self.prices.cost(ranks < sizes) > self.prices.limit).any():
            sizes[dear] -= 1
        return ranks < sizes

    def mutate(self, parents: Array, rule: str, rng: np.random.Generator) -> Array:
        """A child of each parent: `half` drops each feature at even odds, `one` drops just one.

        `edit` drops one, adds one or swaps one.
        """
        if rule == "edit":
            return self._edit(parents, rng)
        keys = np.where(parents & ~self.required, rng.random(parents.shape), np.inf)
        if rule == "half":
            return parents & (keys >= DROP_PROBABILITY)
        return parents & (np.isinf(keys) | (keys > keys.min(axis=1, keepdims=True)))

    def _edit(self, parents: Array, rng: np.random.Generator) -> Array:
        """The features that the parents use are the likelier additions."""
        drops, adds = np.array([[1, 0, 1], [0, 1, 1]], bool)[:, rng.integers(3, size=len(parents))]
        children = np.where(drops[:, None], self.mutate(parents, "one", rng), parents)
        keys = rng.exponential(size=parents.shape) / (parents.mean(axis=0) + 0.01)
        children[adds, np.where(parents, np.inf, keys).argmin(axis=1)[adds]] = True
        return np.where(self.allows(children)[:, None], children, parents)
