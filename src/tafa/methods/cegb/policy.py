"""Boosted trees that buy a feature when a case's path first meets it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numba import njit

from tafa.core import (
    STOP,
    Array,
    Bill,
    Features,
    Policy,
    Predictor,
    Prices,
    Rows,
    State,
    Task,
    storable,
)
from tafa.runtime.trees import LEAF, BoostedTrees


@storable("lazy-trees")
@dataclass(frozen=True, eq=False)
class LazyTrees(Policy, Predictor):
    """Both the policy and the predictor. It answers from the rounds that a case has got through.

    So a case that meets its cap, or is not finished, is answered by fewer trees.
    """

    features: Features
    task: Task
    trees: BoostedTrees
    per_round: int

    def choose(self, state: State, bill: Bill) -> Array:
        wanted = self._walk(state)[0]
        return np.where(bill.offers[np.arange(len(wanted)), wanted] < np.inf, wanted, STOP)

    def predict(self, state: State) -> Array:
        return self.task.from_raw(self._walk(state)[1])

    def first(self, rounds: int) -> Self:
        roots = self.trees.roots[: rounds * self.per_round]
        nodes = self.trees.nodes[: roots[:, 0].max(initial=-1) + 1]  # a root ends its tree
        return replace(self, trees=replace(self.trees, roots=roots, nodes=nodes))

    def by_round(self, rows: Rows, prices: Prices) -> tuple[Array, Array]:
        """The rows' mean loss and cost after 0, 1, 2, ... rounds. A row may end at its cap."""
        raw = np.tile(self.trees.baseline, (len(rows), 1))
        met, x = np.zeros((len(rows), len(self.features)), bool), np.ascontiguousarray(rows.x)
        means = []
        for roots in (self.trees.roots[:0], *self.trees.roots.reshape(-1, self.per_round, 2)):
            added = np.zeros_like(raw)
            _add_round(x, met, added, roots, self.trees.nodes, self.features.owner)
            due = prices.cost(met)
            raw += added * (due <= prices.limit)[:, None]
            cost = np.minimum(due, prices.cap)
            loss = self.task.loss(self.task.from_raw(raw), rows.y)
            means.append((rows.mean(loss), rows.mean(cost)))
        losses, costs = np.array(means).T
        return losses, costs

    def _walk(self, state: State) -> tuple[Array, Array]:
        raw = np.tile(self.trees.baseline, (len(state), 1))
        bought = np.array(state.bought, order="C")
        return _walk_all(state.with_blanks(), bought, raw, *self._arrays), raw

    @cached_property
    def _arrays(self) -> tuple[Any, ...]:
        return self.trees.roots, self.trees.nodes, self.features.owner, self.per_round


@njit(cache=True, nogil=True, inline="always")
def _child(node: Any, row: Array) -> int:
    value = row[node["column"]]
    left = node["empty_left"] if np.isnan(value) else value <= node["value"]
    return node["left"] if left else node["right"]


@njit(cache=True, nogil=True)
def _walk_all(
    x: Array, bought: Array, raw: Array, roots: Array, nodes: Array, owner: Array, per_round: int
) -> Array:
    """The first feature that each case lacks, or STOP. The rounds before it are added to `raw`."""
    wanted, leaves = np.empty(len(x), np.int64), np.empty(per_round)
    for case in range(len(x)):
        wanted[case], row = STOP, x[case]
        for tree in range(len(roots)):
            node = nodes[roots[tree, 0]]
            while node["column"] != LEAF and bought[case, owner[node["column"]]]:
                node = nodes[_child(node, row)]
            if node["column"] != LEAF:
                wanted[case] = owner[node["column"]]
                break
            leaves[tree % per_round] = node["value"]
            if (tree + 1) % per_round == 0:
                for n in range(per_round):
                    raw[case, roots[n, 1]] += leaves[n]
    return wanted


@njit(cache=True, nogil=True)
def _add_round(x: Array, met: Array, raw: Array, roots: Array, nodes: Array, owner: Array) -> None:
    for tree in range(len(roots)):
        for case in range(len(x)):
            node = nodes[roots[tree, 0]]
            while node["column"] != LEAF:
                met[case, owner[node["column"]]] = True
                node = nodes[_child(node, x[case])]
            raw[case, roots[tree, 1]] += node["value"]
