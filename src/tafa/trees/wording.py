"""A tree policy in words: what the printed rules, the traces and the drawings are made from."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count
from typing import TypeAlias

import numpy as np

from tafa.core import Features
from tafa.evaluation.first_feature import NONE
from tafa.trees import units
from tafa.trees.policy import TreePolicy
from tafa.trees.tree import Leaf, Node, Split

# A feature of one of these names is quoted, like one with spaces or punctuation.
KEYWORDS = {"stop", "else", "the"}


@dataclass(frozen=True)
class Rule:
    number: str
    template: list[str]  # empty unless the leaf is a template
    action: str


@dataclass(frozen=True)
class Question:
    text: str
    denial: str  # what holds when the answer is no
    yes: "Worded"
    no: "Worded"
    split: Split
    yes_is_low: bool


Worded: TypeAlias = Rule | Question


@dataclass(frozen=True)
class _Knowledge:
    """What holds for every case that gets to a node, having started with nothing."""

    bought: frozenset[int]
    maybe_bought: frozenset[int]
    known: frozenset[int] = frozenset()  # bought, and not empty


def word(policy: TreePolicy) -> list[Worded]:
    """Each of the policy's trees."""
    first = frozenset([policy.first]) - {NONE}
    anything = frozenset(range(len(policy.features)))
    knowledge = _Knowledge(first, first if policy.staged else anything)
    trees = []
    for stage, tree in zip(policy.stages, policy.trees, strict=False):
        prefix = f"{stage}." if policy.staged else ""
        wording = _Wording(policy, (f"{prefix}{number}" for number in count(1)), [])
        trees.append(wording.node(tree, knowledge))
        if after := wording.after:
            knowledge = _Knowledge(
                frozenset.intersection(*(each.bought for each in after)),
                frozenset.union(*(each.maybe_bought for each in after)),
            )
    return trees


def heading(policy: TreePolicy, stage: int) -> str:
    if not policy.staged:
        return "Every stage"
    return f"Stage {stage} ({stage} feature{'' if stage == 1 else 's'} bought)"


def name(features: Features, feature: int) -> str:
    text = features.names[feature]
    plain = re.fullmatch(r"[\w.-]+", text) and text not in KEYWORDS
    return text if plain else json.dumps(text, ensure_ascii=False)


def number(value: float) -> str:
    return np.format_float_positional(value, trim="-")


@dataclass(frozen=True)
class _Wording:
    policy: TreePolicy
    numbers: Iterator[str]
    after: list[_Knowledge]  # gains what holds after each leaf's purchase

    def node(self, node: Node, knowledge: _Knowledge) -> Worded:
        if isinstance(node, Leaf):
            template = self._names(node.wants) if node.is_template else []
            return Rule(next(self.numbers), template, self._action(node, knowledge))
        features = self.policy.features
        feature = int(features.input_owner[node.column])
        flag = node.column - len(features.owner)
        if flag >= 0 and not 0 <= node.threshold < 1:
            return self.node(node.high if node.threshold < 0 else node.low, knowledge)
        # An unknown value is 0 to the tree. Yes is the side that it does not take.
        yes_is_low = node.threshold < 0
        if_yes, if_no = replace(knowledge, bought=knowledge.bought | {feature}), knowledge
        if 0 <= flag < len(features):
            text, denial = (f"{name(features, feature)} is {x}bought" for x in ("", "not "))
            if_no = replace(knowledge, maybe_bought=knowledge.maybe_bought - {feature})
        else:
            if_yes = replace(if_yes, known=knowledge.known | {feature})
            if flag >= 0:
                text, denial = (f"{name(features, feature)} is {x}known" for x in ("", "un"))
            else:
                text, denial = self._comparison(node, feature, knowledge)
        yes, no = (node.low, node.high) if yes_is_low else (node.high, node.low)
        return Question(
            text, denial, self.node(yes, if_yes), self.node(no, if_no), node, yes_is_low
        )

    def _comparison(self, node: Split, feature: int, knowledge: _Knowledge) -> tuple[str, str]:
        features, threshold = self.policy.features, node.threshold
        subject = name(features, feature)
        start, end = features.starts[feature : feature + 2]
        if end - start > 1:
            subject += f"[{node.column - start}]"
        value = number(units.shortest(features, node.column, threshold, threshold, threshold))
        yes, no = ("<=", ">") if threshold < 0 else (">", "<=")
        if feature in (knowledge.known if features.has_blanks else knowledge.bought):
            return f"{subject} {yes} {value}", f"{subject} {no} {value}"
        return f"{subject} is known and {yes} {value}", f"{subject} is unknown or {no} {value}"

    def _action(self, leaf: Leaf, knowledge: _Knowledge) -> str:
        prices = self.policy.prices
        options = [feature for feature in leaf.wants if feature not in knowledge.bought]
        if not options:
            return "stop"
        bought, ending = knowledge.bought, ["stop"]
        if leaf.is_template and len(options) > 1 and (prices.panel[options] >= 0).any():
            choices = ["the cheapest of " + ", ".join(self._names(options))]
        else:
            if leaf.is_template:
                options.sort(key=lambda feature: prices.price[feature])
            if math.isinf(prices.cap):
                bought |= {options[0]}
                surely_open = [j for j in options if j not in knowledge.maybe_bought]
                if surely_open:
                    options, ending = options[: options.index(surely_open[0]) + 1], []
            choices = self._names(options)
        self.after.append(_Knowledge(bought, knowledge.maybe_bought | set(options)))
        return "buy " + ", else ".join(choices + ending)

    def _names(self, features: list[int]) -> list[str]:
        return [name(self.policy.features, feature) for feature in features]
