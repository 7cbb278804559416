"""Cutting a tree policy down to what it uses, so that leaves are counted alike for all methods."""

from dataclasses import dataclass, replace

import numpy as np

from tafa.core import STOP, Array, Bill, Features, Problem, State
from tafa.evaluation.rollout import acquire
from tafa.trees import units
from tafa.trees.policy import TreePolicy
from tafa.trees.tree import Leaf, Node, Split, choices

MAX_ROWS, BATCH_ROWS = 5000, 250
MAX_INPUTS = 20_000_000  # bounds the memory on wide tables


def prune(policy: TreePolicy, problem: Problem) -> TreePolicy:
    """The smaller policy that makes the same purchases on a sample of training rows.

    Every leaf that is left decides for some row, and every split changes some row's purchase.
    """
    inputs, offers, stages = _visited(policy, problem)
    visits = _Visits(policy.features, inputs, offers)
    numbers = np.where(stages < policy.stages.start, -1, policy.tree_numbers(stages))
    trees: list[Node] = []
    for number, tree in enumerate(policy.trees):
        cases = np.flatnonzero(numbers == number)
        if (visits.choices(tree, cases) == STOP).all():
            break
        while (smaller := visits.simplify(tree, cases)) != tree:
            tree = smaller
        trees.append(visits.round_thresholds(tree, cases))
    return replace(policy, trees=trees or [Leaf([])])


def _visited(policy: TreePolicy, problem: Problem) -> tuple[Array, Array, Array]:
    """The inputs, offers and stage of each decision."""
    count = len(policy.features)
    inputs = [np.empty((0, policy.features.n_inputs), np.float32)]
    offers, stages = [np.empty((0, count))], [np.empty(0, int)]

    def observe(_: Array, state: State, bill: Bill) -> None:
        inputs.append(state.inputs())
        offers.append(bill.offers)
        stages.append(state.bought.sum(axis=1))

    # Spread over the table, in case it is sorted.
    x = problem.train.x[:: -(-len(problem.train) // MAX_ROWS)]
    batches = -(-len(x) // BATCH_ROWS)
    for batch in range(batches):
        acquire(policy, problem, x[batch::batches], observer=observe)
        if sum(part.size for part in inputs) > MAX_INPUTS:
            break
    return np.concatenate(inputs), np.concatenate(offers), np.concatenate(stages)


@dataclass(frozen=True, eq=False)
class _Visits:
    features: Features
    inputs: Array
    offers: Array

    def choices(self, node: Node, cases: Array) -> Array:
        return choices(node, self.inputs, self.offers, cases)

    def simplify(self, node: Node, cases: Array) -> Node:
        chosen = self.choices(node, cases)
        if (chosen == STOP).all():
            return Leaf([])
        if isinstance(node, Leaf):
            used = set(np.unique(chosen).tolist())
            return node if node.is_template else Leaf([j for j in node.wants if j in used])
        low, high = node.divide(self.inputs, cases)
        sides = [(node.low, low), (node.high, high)]
        for side, _ in sorted(sides, key=lambda pair: -len(pair[1])):
            if np.array_equal(self.choices(side, cases), chosen):
                return self.simplify(side, cases)
        return replace(node, low=self.simplify(node.low, low), high=self.simplify(node.high, high))

    def round_thresholds(self, node: Node, cases: Array) -> Node:
        if isinstance(node, Leaf):
            return node
        low, high = node.divide(self.inputs, cases)
        column, threshold = node.column, 0.5
        if column < len(self.features.owner):
            below = float(self.inputs[low, column].max())
            above = float(self.inputs[high, column].min())
            # Clear of the values seen, so that no recurring value sits on a threshold.
            middle, reach = (below + above) / 2, 0.49 * (above - below)
            short = units.shortest(self.features, column, middle, middle - reach, middle + reach)
            rounded = units.encoded(self.features, column, short)
            threshold = rounded if below <= rounded < above else node.threshold
        return Split(
            column,
            threshold,
            self.round_thresholds(node.low, low),
            self.round_thresholds(node.high, high),
        )
