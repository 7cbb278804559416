"""Grows a tree of questions greedily, in one of several styles."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tafa.core import Array
from tafa.protocol.draft import Draft
from tafa.protocol.lesson import Lesson, squares
from tafa.runtime.flowchart import Question

MOST_QUESTIONS, GROWN_ENDS = 5, 14
SMOOTHING = 0.5  # the weight of the log loss, since few questions change a decision
ROUND_FEE = 0.001  # the loss that sparing the cases a round is worth


class Style(NamedTuple):
    thrift: float  # the share of its charge that a new test must earn
    # Whether a new test must be the one that the model would buy next. The first is then asked
    # about for what it says of the model's later purchases, and not only of the target.
    imitates: bool = False


class End(NamedTuple):
    """Of the growing tree."""

    rows: Array
    ordered: Array
    depth: int
    rounds: int  # that have begun
    round_weight: float  # of the rows that pay for the latest


class Offer(NamedTuple):
    end: End
    merit: float = -np.inf
    question: Question | None = None
    begins_round: bool = False


def grown(lesson: Lesson, style: Style) -> Draft:
    """Best first, and on past the point where it pays, since a later question may."""
    everyone, nothing = np.arange(len(lesson.targets)), np.zeros(len(lesson.features), bool)
    root = End(everyone, nothing, 0, 0, len(everyone))
    # By the way to each from the root, in which 0 is low and 1 is high.
    offers: dict[tuple[int, ...], Offer] = {(): _offer(lesson, root, style)}
    splits = {}
    while len(offers) < GROWN_ENDS:
        path = max(offers, key=lambda each: offers[each].merit)
        if offers[path].question is None:
            break
        splits[path] = offer = offers.pop(path)
        for side, each in enumerate(_sides(lesson, offer)):
            offers[(*path, side)] = _offer(lesson, each, style)

    def draft(path: tuple[int, ...]) -> Draft:
        end, _, question, begins_round = splits.get(path) or offers[path]
        step = lesson.end(end.rows)
        if path not in splits or question is None:
            return step
        step = replace(
            step, begins_round=begins_round, branches=(draft((*path, 0)), draft((*path, 1)))
        )
        return lesson.asking(step, question)

    return draft(())


def _offer(lesson: Lesson, end: End, style: Style) -> Offer:
    prices, owner, count = lesson.problem.prices, lesson.questions.owner, len(end.rows)
    if not len(owner) or end.depth == MOST_QUESTIONS or count < 2 * lesson.questions.least:
        return Offer(end)
    targets, weights = lesson.targets, lesson.weights[end.rows]
    weight = weights.sum()
    if guides := style.imitates and not end.depth:
        targets = np.hstack([targets, lesson.ranks[:, np.unique(owner)] < len(lesson.features)])

    def loss(sums: Array) -> Array:
        return squares(sums) if guides else lesson.loss(sums, SMOOTHING)

    losses, whole, question = lesson.questions.best(
        end.rows, targets, lambda low, high: loss(low) + loss(high)
    )
    gains, price = loss(whole) - losses, prices.next_price(end.ordered)[owner] * ~end.ordered[owner]
    wasted = lesson.lam * price * (end.round_weight - weight)  # if the latest round orders it
    begins = (wasted > ROUND_FEE * weight) & (end.rounds != lesson.problem.max_rounds)
    merits = gains - style.thrift * (lesson.lam * price * weight + wasted * ~begins)
    is_barred = (gains <= 0) | (prices.cost(end.ordered) + price > prices.limit)
    if style.imitates:
        ranks = np.average(lesson.ranks[end.rows], axis=0, weights=weights)
        ranks = np.where(end.ordered[owner], np.inf, ranks[owner])
        is_barred |= ~end.ordered[owner] & (ranks > ranks.min())
    if is_barred.all():
        return Offer(end)
    best = int(np.where(is_barred, -np.inf, merits).argmax())
    return Offer(end, merits[best], question(best), bool(begins[best]) or not end.depth)


def _sides(lesson: Lesson, offer: Offer) -> list[End]:
    end, _, question, begins_round = offer
    assert question
    ordered = end.ordered.copy()
    ordered[lesson.features.owner[question.column]] = True
    paying = lesson.weights[end.rows].sum() if begins_round else end.round_weight
    rounds = end.rounds + begins_round, paying
    return [
        End(rows, ordered, end.depth + 1, *rounds) for rows in lesson.divide(question, end.rows)
    ]
