"""A flowchart in the making."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from tafa.core import Array
from tafa.runtime.flowchart import Question


@dataclass(frozen=True, eq=False)
class Draft:
    """A step whose order is left open. A round orders what is asked before the next begins."""

    rows: Array
    weight: float  # of its rows in all
    mean: Array  # of their targets
    loss: float  # of its rows in all, if they end here
    begins_round: bool = True
    feature: int | None = None
    question: Question | None = None
    branches: tuple["Draft", ...] = ()

    @cached_property
    def asked_in_round(self) -> tuple[int, ...]:
        later = (x for each in self.branches if not each.begins_round for x in each.asked_in_round)
        return () if self.feature is None else (self.feature, *later)

    def ends(
        self, ordered: frozenset[int] = frozenset()
    ) -> Iterator[tuple["Draft", frozenset[int]]]:
        """Each with the features that were ordered on the way."""
        ordered = ordered.union(self.asked_in_round)
        if not self.branches:
            yield self, ordered
        for each in self.branches:
            yield from each.ends(ordered)

    def cuts(self) -> Iterator["Draft"]:
        """Every tree that has one of its steps turned into an end."""
        if self.branches:
            low, high = self.branches
            yield Draft(self.rows, self.weight, self.mean, self.loss)
            yield from (replace(self, branches=(each, high)) for each in low.cuts())
            yield from (replace(self, branches=(low, each)) for each in high.cuts())
