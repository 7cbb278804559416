"""A decision tree over `State.inputs`, whose leaves list the features to buy."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from tafa.core import STOP, Array, storable


@storable("tree-leaf")
@dataclass(frozen=True)
class Leaf:
    """Buys one of the features it wants, and stops when none of them is on offer."""

    wants: list[int]
    is_template: bool = False  # a template buys its cheapest feature, a ranking its first


@storable("tree-split")
@dataclass(frozen=True)
class Split:
    column: int  # of `State.inputs`
    threshold: float  # a float32 value
    low: "Node"  # taken when the input is at most the threshold
    high: "Node"

    def divide(self, inputs: Array, cases: Array) -> tuple[Array, Array]:
        goes_low = inputs[cases, self.column] <= self.threshold
        return cases[goes_low], cases[~goes_low]


Node: TypeAlias = Leaf | Split


def leaves_of(node: Node) -> Iterator[Leaf]:
    if isinstance(node, Leaf):
        yield node
    else:
        yield from leaves_of(node.low)
        yield from leaves_of(node.high)


def choices(node: Node, inputs: Array, offers: Array, cases: Array) -> Array:
    """The feature that the tree buys for each of `cases`, or STOP."""
    chosen = np.full(len(inputs), STOP)
    pending = [(node, cases)]
    while pending:
        node, arrived = pending.pop()
        if not len(arrived):
            continue
        if isinstance(node, Split):
            pending += zip((node.low, node.high), node.divide(inputs, arrived), strict=True)
        elif node.wants:
            wants = np.array(node.wants)
            prices = offers[arrived[:, None], wants]
            best = (prices if node.is_template else np.isinf(prices)).argmin(axis=1)
            chosen[arrived] = np.where(np.isinf(prices).all(axis=1), STOP, wants[best])
    return chosen[cases]


def ranking(logits: Array) -> Leaf:
    """The leaf that takes the best legal action. The last logit is for stopping."""
    order = np.argsort(-logits, kind="stable").tolist()
    return Leaf(order[: order.index(len(logits) - 1)])


def complete_tree(columns: Array, thresholds: Array, flips: Array, leaves: Sequence[Leaf]) -> Node:
    """From heap order: node n leads low to 2n + 1 and high to 2n + 2, or the reverse if flipped."""

    def build(index: int) -> Node:
        if index >= len(columns):
            return leaves[index - len(columns)]
        flip = int(flips[index])
        low, high = build(2 * index + 1 + flip), build(2 * index + 2 - flip)
        return Split(int(columns[index]), float(np.float32(thresholds[index])), low, high)

    return build(0)
