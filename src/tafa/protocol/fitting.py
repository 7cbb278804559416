"""The best flowchart found: grown in several styles, refined, and cut back until it fits a page."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from tafa.core import Array, Prices
from tafa.protocol.draft import Draft
from tafa.protocol.growing import Style, grown
from tafa.protocol.lesson import Lesson
from tafa.runtime.flowchart import Flowchart, Step

STYLES = Style(1), Style(0.2), Style(1, imitates=True)
MOST_ENDS = 10
END_FEE, END_FEE_IN_ROWS = 0.0005, 1.0  # the loss that a further end must save: mean, plus total
PRIOR_ROWS = 20  # that the model's mean prediction counts for, in an end's own


def best_flowchart(lesson: Lesson, styles: tuple[Style, ...] = STYLES) -> tuple[Flowchart, Style]:
    found = {}
    for style in styles:
        tree = grown(lesson, style)
        total, tree = _pruned(lesson, _refined(lesson, tree, tree.rows))
        again = _pruned(lesson, _refined(lesson, tree, tree.rows))
        found[style] = again if again[0] < total else (total, tree)
    style = min(found, key=lambda each: found[each][0])
    start = _step(lesson, found[style][1], ())
    return Flowchart(lesson.features, lesson.problem.task, start), style


def _refined(
    lesson: Lesson, step: Draft, rows: Array, ordered: frozenset[int] = frozenset()
) -> Draft:
    """Each question, from the top down, is chosen anew for what its two branches really cost.

    So a cheap test's bound moves to where it best decides who needs a dear one.
    """
    end, ordered = lesson.end(rows), ordered.union(step.asked_in_round)
    if not step.branches or len(rows) < 2 * lesson.questions.least:
        return end
    totals = np.zeros((len(lesson.targets), 2))
    for side, branch in enumerate(step.branches):
        _fill_totals(lesson, branch, rows, ordered, totals[:, side])
    losses, _, question = lesson.questions.best(
        rows, totals, lambda low, high: low[..., 0] + high[..., 1], [*ordered]
    )
    if losses.min() == np.inf:
        return end
    best = question(int(losses.argmin()))
    sides = zip(step.branches, lesson.divide(best, rows), strict=True)
    branches = tuple(_refined(lesson, branch, its, ordered) for branch, its in sides)
    return lesson.asking(replace(end, begins_round=step.begins_round, branches=branches), best)


def _fill_totals(
    lesson: Lesson, step: Draft, rows: Array, ordered: frozenset[int], totals: Array
) -> None:
    """With each row's loss and charges, if it went on from this step."""
    ordered = ordered.union(step.asked_in_round)
    if step.question is None:
        totals[rows] = lesson.losses_at(step, rows) + lesson.lam * lesson.cost(ordered)
        return
    for branch, its in zip(step.branches, lesson.divide(step.question, rows), strict=True):
        _fill_totals(lesson, branch, its, ordered, totals)


def _pruned(lesson: Lesson, tree: Draft) -> tuple[float, Draft]:
    """The mean of loss and charges, and the tree. The weakest question goes first."""
    fee = END_FEE + END_FEE_IN_ROWS / lesson.rows.target_evidence(lesson.problem.task)

    @cache
    def judged(draft: Draft) -> tuple[float, int, bool]:
        ends = [(end, lesson.cost(ordered)) for end, ordered in draft.ends()]
        cost = sum(end.weight * each for end, each in ends) / tree.weight
        total = sum(end.loss for end, _ in ends) / tree.weight + lesson.lam * cost + fee * len(ends)
        is_capped = max(each for _, each in ends) <= lesson.problem.prices.limit
        return total, len(ends), is_capped and cost <= lesson.budget and len(ends) <= MOST_ENDS

    def harm_per_end(cut: Draft) -> float:
        return (judged(cut)[0] - judged(tree)[0]) / (judged(tree)[1] - judged(cut)[1])

    while tree.branches:
        weakest = min(tree.cuts(), key=harm_per_end)
        if harm_per_end(weakest) > 0 and judged(tree)[2]:
            break
        tree = weakest
    return judged(tree)[0], tree


def _with_prerequisites(prices: Prices, wanted: Sequence[int], ordered: Sequence[int]) -> list[int]:
    """Return what is new among the wanted features, each after those that it requires."""
    bought, order = np.isin(np.arange(len(prices.price)), ordered)[None], []
    for feature in wanted:
        while not bought[0, feature]:
            order.append(int(prices.first_steps(np.array([feature]), bought)[0]))
            bought[0, order[-1]] = True
    return order


def _step(lesson: Lesson, draft: Draft, ordered: tuple[int, ...]) -> Step:
    order = _with_prerequisites(lesson.problem.prices, draft.asked_in_round, ordered)
    rows, labels = lesson.rows[draft.rows], lesson.labels[draft.rows]
    guess, counts = rows.mean(lesson.guesses[draft.rows].T), rows.counts
    prediction = (counts @ labels + PRIOR_ROWS * guess) / (counts.sum() + PRIOR_ROWS)
    if lesson.problem.task.is_regression:
        prediction = np.append(prediction, rows.mean(np.square(labels - prediction)[:, 0]) + 1e-9)
    branches = [_step(lesson, each, (*ordered, *order)) for each in draft.branches]
    return Step(
        order, prediction, float(draft.weight) / len(lesson.labels), draft.question, branches
    )
