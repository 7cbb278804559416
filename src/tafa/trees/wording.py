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
# Past this many ways to reach a stage, they are merged. The rules stay exact, but get wordier.
MAX_HISTORIES = 500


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
class _History:
    """One way for a case that started with nothing to get to a node."""

    bought: frozenset[int]
    maybe_bought: frozenset[int]  # holds `bought`
    known: frozenset[int] = frozenset()  # bought, and not empty

    def having(self, feature: int) -> "_History":
        return _History(self.bought | {feature}, self.maybe_bought | {feature}, self.known)


def word(policy: TreePolicy) -> list[Worded]:
    """Each of the policy's trees, without the words that no case can need."""
    first = frozenset([policy.first]) - {NONE}
    anything = frozenset(range(len(policy.features)))
    histories = {_History(first, first if policy.staged else anything)}
    trees = []
    for stage, tree in zip(policy.stages, policy.trees, strict=False):
        prefix = f"{stage}." if policy.staged else ""
        wording = _Wording(policy, (f"{prefix}{number}" for number in count(1)), set())
        trees.append(wording.node(tree, histories))
        histories = wording.after or histories
        if len(histories) > MAX_HISTORIES:
            bought = frozenset.intersection(*(each.bought for each in histories))
            maybe_bought = frozenset.union(*(each.maybe_bought for each in histories))
            histories = {_History(bought, maybe_bought)}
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
    after: set[_History]  # gains the ways into the next stage

    def node(self, node: Node, histories: set[_History]) -> Worded:
        if isinstance(node, Leaf):
            template = self._names(node.wants) if node.is_template else []
            return Rule(next(self.numbers), template, self._action(node, histories))
        features = self.policy.features
        feature = int(features.input_owner[node.column])
        flag = node.column - len(features.owner)
        if flag >= 0 and not 0 <= node.threshold < 1:
            return self.node(node.high if node.threshold < 0 else node.low, histories)
        # An unknown value is 0 to the tree. Yes is the side that it does not take.
        yes_is_low = node.threshold < 0
        possible = {each for each in histories if feature in each.maybe_bought} or histories
        if_yes, if_no = {each.having(feature) for each in possible}, histories
        if 0 <= flag < len(features):
            text, denial = (f"{name(features, feature)} is {x}bought" for x in ("", "not "))
            if_no = {
                replace(each, maybe_bought=each.maybe_bought - {feature})
                for each in histories
                if feature not in each.bought
            } or histories
        else:
            if_yes = {replace(each, known=each.known | {feature}) for each in if_yes}
            if flag >= 0:
                text, denial = (f"{name(features, feature)} is {x}known" for x in ("", "un"))
            else:
                text, denial = self._comparison(node, feature, histories)
        yes, no = (node.low, node.high) if yes_is_low else (node.high, node.low)
        return Question(
            text, denial, self.node(yes, if_yes), self.node(no, if_no), node, yes_is_low
        )

    def _comparison(self, node: Split, feature: int, histories: set[_History]) -> tuple[str, str]:
        features, threshold = self.policy.features, node.threshold
        subject = name(features, feature)
        start, end = features.starts[feature : feature + 2]
        if features.levels and features.levels[feature]:
            level = features.levels[feature][node.column - start]
            text = "a rare level" if level is None else json.dumps(level, ensure_ascii=False)
            text = f"at least {text}" if feature in features.ordered else text
            return f"{subject} is {text}", f"{subject} is not {text}"
        if end - start > 1 and features.knots is None:
            subject += f"[{node.column - start}]"
        value = number(units.shortest(features, node.column, threshold, threshold, threshold))
        yes, no = ("<=", ">") if threshold < 0 else (">", "<=")
        if all(feature in (h.known if features.has_blanks else h.bought) for h in histories):
            return f"{subject} {yes} {value}", f"{subject} {no} {value}"
        return f"{subject} is known and {yes} {value}", f"{subject} is unknown or {no} {value}"

    def _action(self, leaf: Leaf, histories: set[_History]) -> str:
        prices, wants = self.policy.prices, leaf.wants
        # A panel's fee makes the order of a template depend on what is bought.
        ordered = not (leaf.is_template and (prices.panel[wants] >= 0).any())
        if leaf.is_template and ordered:
            wants = sorted(wants, key=lambda feature: prices.price[feature])
        needed, may_stop = set(), False
        for history in histories:
            for feature in (each for each in wants if each not in history.bought):
                needed.add(feature)
                self.after.add(history.having(feature))
                if ordered and math.isinf(prices.cap) and feature not in history.maybe_bought:
                    break
            else:
                may_stop = True
        if not needed:
            return "stop"
        options = self._names([feature for feature in wants if feature in needed])
        if not ordered and len(options) > 1:
            options = ["the cheapest of " + ", ".join(options)]
        return "buy " + ", else ".join(options + ["stop"] * may_stop)

    def _names(self, features: list[int]) -> list[str]:
        return [name(self.policy.features, feature) for feature in features]
