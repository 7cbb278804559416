"""The policy of every tree method."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numba import njit

from tafa.core import STOP, Array, Bill, Features, Policy, Prices, State, storable
from tafa.evaluation.first_feature import NONE, first_before
from tafa.evaluation.offers import next_price
from tafa.networks.kernels import reveal
from tafa.trees.tree import Leaf, Node, choices, leaves_of

# In the flat table, these stand in a leaf's row where a split has its column.
RANKING, TEMPLATE = -1, -2


@storable("tree-policy")
@dataclass(frozen=True, eq=False)
class TreePolicy(Policy):
    """Buys `first`, then follows one tree throughout, or one tree for each stage.

    A stage is the number of features bought. After the last stage's tree, it stops.
    """

    features: Features
    prices: Prices
    first: int  # a feature, or NONE
    trees: list[Node]
    staged: bool = False

    @property
    def stages(self) -> range:
        """The stages at which a tree decides."""
        start = int(self.first != NONE)
        return range(start, start + len(self.trees) if self.staged else len(self.features))

    @property
    def leaves(self) -> int:
        return sum(1 for tree in self.trees for _ in leaves_of(tree))

    def tree_numbers(self, stages: Array) -> Array:
        """The place in `trees` that each stage asks for. It may lie past the end."""
        return stages - self.stages.start if self.staged else np.zeros_like(stages)

    def choose(self, state: State, bill: Bill) -> Array:
        is_unaided = (state.bought == bill.paid).all(axis=1, keepdims=True)
        if is_unaided.all():
            return self._follow(state, bill)
        # The rules were grown for cases that start with nothing. So any other goes through them
        # from the top, and is shown what it holds only as they ask for it.
        x = state.with_blanks()
        shown, cases = state.bought & is_unaided, np.arange(len(state))
        while True:
            offers = np.where(state.bought & ~shown, self.prices.price, bill.offers)
            chosen = self._follow(
                State.reveal(self.features, x, shown), bill._replace(offers=offers)
            )
            held = (chosen != STOP) & state.bought[cases, chosen]
            if not held.any():
                return chosen
            shown[held, chosen[held]] = True

    def _follow(self, state: State, bill: Bill) -> Array:
        inputs, numbers = state.inputs(), self.tree_numbers(state.bought.sum(axis=1))
        chosen = np.full(len(state), STOP)
        for number in np.unique(numbers):
            if 0 <= number < len(self.trees):
                cases = np.flatnonzero(numbers == number)
                chosen[cases] = choices(self.trees[number], inputs, bill.offers, cases)
        return first_before(chosen, self.first, bill)

    def decide(self, row: Array) -> Array:
        return _decide(row, *self._kernel_arguments)

    @cached_property
    def _kernel_arguments(self) -> tuple[Any, ...]:
        nodes: list[tuple[int, int, int]] = []
        thresholds: list[float] = []
        wants: list[int] = []

        def flatten(node: Node) -> int:
            if isinstance(node, Leaf):
                kind = TEMPLATE if node.is_template else RANKING
                nodes.append((kind, len(wants), len(wants) + len(node.wants)))
                thresholds.append(0)
                wants.extend(node.wants)
            else:
                nodes.append((node.column, flatten(node.low), flatten(node.high)))
                thresholds.append(node.threshold)
            return len(nodes) - 1

        opening = [flatten(Leaf([self.first]))] * self.stages.start
        roots = [flatten(tree) for tree in self.trees]
        roots = opening + (roots if self.staged else roots * len(self.stages))
        return (
            np.array(roots, np.int64),
            np.array(nodes, np.int64),
            np.array(thresholds, np.float32),
            np.array(wants, np.int64),
            self.features.starts,
            self.features.n_inputs,
            self.prices.price,
            self.prices.panel,
            self.prices.fee,
            self.prices.limit,
        )


@njit(cache=True, nogil=True)
def _decide(
    row: Array,
    roots: Array,
    nodes: Array,
    thresholds: Array,
    wants: Array,
    starts: Array,
    n_inputs: int,
    price: Array,
    panel: Array,
    fee: Array,
    allowance: float,
) -> Array:
    inputs = np.zeros(n_inputs, np.float32)
    paid = inputs[len(row) : len(row) + len(price)]
    order = np.empty(len(roots), np.int64)
    for stage in range(len(roots)):
        node = roots[stage]
        while nodes[node, 0] >= 0:
            node = nodes[node, 1 if inputs[nodes[node, 0]] <= thresholds[node] else 2]
        best, best_price = STOP, np.inf
        for index in range(nodes[node, 1], nodes[node, 2]):
            feature = wants[index]
            if paid[feature]:
                continue
            offer = next_price(feature, paid, price, panel, fee) if len(fee) else price[feature]
            if offer <= allowance and offer < best_price:
                best, best_price = feature, offer
                if nodes[node, 0] == RANKING:
                    break
        if best == STOP:
            return order[:stage]
        reveal(inputs, row, best, starts)
        order[stage] = best
        allowance -= best_price
    return order
