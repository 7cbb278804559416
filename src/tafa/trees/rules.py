"""A tree policy as rules to follow on paper, and the rules that one case went through."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tafa.core import STOP, Array, Policy, TafaError
from tafa.evaluation.episodes import Episodes
from tafa.evaluation.first_feature import NONE
from tafa.trees.policy import TreePolicy
from tafa.trees.wording import Question, Rule, Worded, heading, name, number, word


def rules(policy: Policy) -> str:
    """The whole policy, for a case of which nothing is known yet."""
    policy = tree_policy(policy)
    lines = list(_preamble(policy))
    for stage, tree in zip(policy.stages, word(policy), strict=False):
        lines += ["", heading(policy, stage), *_lines(tree, "  ")]
    return "\n".join(lines)


@dataclass(frozen=True)
class Step:
    """One decision for a case."""

    rule: str  # its number in `rules`; or "start", or "end" past the last stage
    reasons: list[str]
    feature: str | None  # None for stopping

    def __str__(self) -> str:
        action = "stop" if self.feature is None else f"buy {self.feature}"
        label = self.rule if self.rule in ("start", "end") else f"rule {self.rule}"
        return f"{label}: {action}" + (f", as {'; '.join(self.reasons)}" if self.reasons else "")


def trace(policy: Policy, row: Array) -> list[Step]:
    """Every purchase for one encoded row, and the stop."""
    policy = tree_policy(policy)
    features, trees = policy.features, word(policy)
    if np.shape(row) != features.owner.shape:
        raise TafaError(f"a row must have {len(features.owner)} values, not {np.shape(row)}")
    episodes = Episodes(features, policy.prices, np.asarray(row, np.float32)[None])
    steps: list[Step] = []
    while not steps or steps[-1].feature is not None:
        state = episodes.state()
        chosen = policy.choose(state, episodes.bill())
        feature = None if chosen[0] == STOP else features.names[chosen[0]]
        place = policy.tree_numbers(state.bought.sum(axis=1))[0]
        if feature is not None and chosen[0] == policy.first:
            steps.append(Step("start", [], feature))
        elif 0 <= place < len(trees):
            steps.append(Step(*_follow(trees[place], state.inputs()[0]), feature))
        else:
            steps.append(Step("end", [], feature))
        if feature is not None:
            episodes.buy(np.array([0]), chosen)
    return steps


def tree_policy(policy: Policy) -> TreePolicy:
    if not isinstance(policy, TreePolicy):
        kind = type(policy).__name__
        raise TafaError(f"a {kind} has no rules; tafa-interp, ddt and sympol give tree policies")
    return policy


def _follow(node: Worded, inputs: Array) -> tuple[str, list[str]]:
    reasons = []
    while isinstance(node, Question):
        yes = (inputs[node.split.column] <= node.split.threshold) == node.yes_is_low
        reasons.append(node.text if yes else node.denial)
        node = node.yes if yes else node.no
    return node.number, reasons


def _preamble(policy: TreePolicy) -> Iterator[str]:
    features, prices = policy.features, policy.prices
    if policy.first != NONE:
        yield f"First buy {name(features, policy.first)}."
    if policy.staged:
        yield "At each step, follow the stage for the number of features bought. With none, stop."
    else:
        yield "At each step, follow these rules from the top."
    yield "'Buy A, else B' means the first of them that is not bought yet."
    yield f"A feature is known once it is bought{' and not empty' if features.has_blanks else ''}."
    if len(features.owner) > len(features) and not features.levels:
        yield "A[i] is column i of feature A, counted from 0."
    if math.isfinite(prices.cap):
        yield f"Pass over a feature that would take the total cost above {number(prices.cap)}."
    if math.isfinite(prices.cap) or len(prices.fee):
        amounts = (f"{name(features, j)} {number(price)}" for j, price in enumerate(prices.price))
        yield f"Prices: {', '.join(amounts)}."
    for fee, members in zip(prices.fee, prices.members.T, strict=True):
        names = ", ".join(name(features, j) for j in np.flatnonzero(members).tolist())
        yield f"The first bought of {names} costs {number(fee)} more."


def _lines(node: Worded, indent: str) -> Iterator[str]:
    keyword = "if"
    while isinstance(node, Question):
        yield f"{indent}{keyword} {node.text}:"
        yield from _lines(node.yes, indent + "  ")
        node, keyword = node.no, "else if"
    if keyword == "if":
        yield indent + _rule(node)
    else:
        yield from (f"{indent}else:", f"{indent}  {_rule(node)}")


def _rule(rule: Rule) -> str:
    template = f"  (template: {', '.join(rule.template)})" if rule.template else ""
    return f"[{rule.number}] {rule.action}{template}"
