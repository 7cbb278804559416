"""Algorithm 2: rounds of greedy selection, each among the children of the last one's picks."""

import logging
from collections.abc import Callable, Sequence

import numpy as np

from tafa.core import Array, Predictor, Rows
from tafa.templates.cache import NO_PARENT, LossCache
from tafa.templates.candidates import Space
from tafa.templates.greedy import greedy, objective

log = logging.getLogger(__name__)

# Batches of draws, after which a source of candidates counts as used up.
ATTEMPTS = 6
# Losses are computed in tiles that stay in cache, so that the rate holds for any number of rows.
TILE_CANDIDATES, TILE_ROWS = 256, 2048


class Search:
    """Scores each distinct candidate once, and keeps the best templates for some λ."""

    def __init__(
        self,
        space: Space,
        predictor: Predictor,
        train: Rows,
        rows: Array,
        capacity: int,
        rng: np.random.Generator,
    ) -> None:
        """`rows` numbers the training rows to score on; `capacity` bounds the candidates."""
        self.space, self.predictor, self.rows, self.rng = space, predictor, rows, rng
        self._sample = train[rows]
        self._subsets = np.empty((capacity, len(space.required)), bool)
        self._origins = np.empty((capacity, 2), np.int64)
        # Filled at once: too large a search then fails at its start, and a virtual machine maps the
        # pages far faster than it does one by one over the search.
        self._losses = np.full((capacity, len(rows)), np.nan, np.float32)
        self._numbers: dict[bytes, int] = {}
        self._round = 0
        self._scored = np.zeros(capacity, bool)

    @property
    def cache(self) -> LossCache:
        count = len(self._numbers)
        rounds, parents = self._origins[:count].T.copy()
        return LossCache(self._subsets[:count], rounds, parents, self.rows, self._losses[:count])

    def run(
        self,
        lams: Sequence[float],
        templates: int,
        candidates: int,
        rounds: int,
        rule: str = "half",
        retune: Callable[[Predictor, Array], Predictor] | None = None,
        seeds: Array | None = None,
        fresh_share: float = 0,
    ) -> list[Array]:
        """The last round's picks for each λ. Several λ pool their parents and their candidates.

        A round scores `candidates` new subsets. `retune` replaces the predictor after each.
        `seeds` are subsets to count among the first round's. `fresh_share` of a later round's
        candidates are not children, but random draws that favour the parents' features.
        """
        listed = self.space.fits_in(candidates)
        picks = [np.empty(0, np.int64) for _ in lams]
        for self._round in range(1 if listed else rounds):
            if listed:
                among = self._add(self.space.everything(), candidates)
            elif seeds is not None and self._round == 0:
                sown = self._add(seeds[self.space.allows(seeds)], candidates)
                among = self._breed(np.unique(sown), candidates - len(self._numbers), rule)
            else:
                parents = np.unique(np.concatenate(picks))
                among = self._breed(parents, candidates, rule, round(fresh_share * candidates))
            self._score(among)
            picks = [
                self._select(lam, templates, among, old)
                for lam, old in zip(lams, picks, strict=True)
            ]
            log.info("round %d: %d candidates scored so far", self._round, len(self._numbers))
            if retune is not None:
                self.predictor = retune(self.predictor, self._subsets[np.concatenate(picks)])
                self._scored[:] = False
        return picks

    def _breed(self, parents: Array, count: int, rule: str, fresh: int = 0) -> Array:
        """The parents, their children and a top-up of at least `fresh`. `count` are new."""
        target, among, weights = len(self._numbers) + count, [parents], None
        if len(parents):
            for _ in range(ATTEMPTS):
                if len(self._numbers) < target - fresh:
                    mothers = self.rng.choice(parents, count)
                    children = self.space.mutate(self._subsets[mothers], rule, self.rng)
                    among.append(self._add(children, target - fresh, mothers))
            if rule == "one" or fresh:
                weights = self._subsets[parents].sum(axis=0) + 1.0
        for _ in range(ATTEMPTS):
            if len(self._numbers) < target:
                among.append(self._add(self.space.draw(count, self.rng, weights), target))
        return np.unique(np.concatenate(among))

    def _add(self, subsets: Array, target: int, parents: Array | None = None) -> Array:
        """Number the subsets, until `target` distinct ones are known."""
        numbers = []
        for index, packed in enumerate(np.packbits(subsets, axis=1)):
            known = len(self._numbers)
            if known == target:
                break
            numbers.append(self._numbers.setdefault(packed.tobytes(), known))
            if numbers[-1] == known:
                self._subsets[known] = subsets[index]
                self._origins[known] = self._round, NO_PARENT if parents is None else parents[index]
        return np.array(numbers, np.int64)

    def _score(self, among: Array) -> None:
        due = among[~self._scored[among]]
        for start in range(0, len(due), TILE_CANDIDATES):
            batch = due[start : start + TILE_CANDIDATES]
            for first in range(0, len(self.rows), TILE_ROWS):
                rows = slice(first, first + TILE_ROWS)
                tile = self.predictor.subset_losses(self._sample[rows], self._subsets[batch])
                self._losses[batch, rows] = tile
        self._scored[due] = True

    def _select(self, lam: float, templates: int, among: Array, parents: Array) -> Array:
        cache, weights = self.cache, self._sample.weights
        charges = lam * self.space.prices.cost(cache.subsets)
        picks = greedy(cache.losses, charges, templates, among, weights)
        # Greedy can do worse among more candidates, and a round must not lose ground.
        options = [picks, parents] if len(parents) else [picks]
        return min(options, key=lambda option: objective(cache.losses, charges, option, weights))
