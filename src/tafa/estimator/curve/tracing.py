"""Measures the curve at the end of a fit, with the methods that are quick to move along it."""

from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from tafa.core import Method, Predictor, State
from tafa.core.sampling import random_stream
from tafa.estimator.answers import CurveAnswers
from tafa.estimator.cross_validation import MORE_ROUNDS, Choice, CrossValidator
from tafa.estimator.curve.points import Curve, Point, Usage
from tafa.estimator.curve.spread import spread_lams
from tafa.estimator.curve.stand_ins import stand_ins
from tafa.estimator.fold import Fold
from tafa.estimator.intervals import misses_of
from tafa.estimator.measures import Measures
from tafa.estimator.outcome import Outcome
from tafa.estimator.selection import EVIDENCE, opener
from tafa.evaluation.validation import is_ahead
from tafa.methods import registry
from tafa.runtime.blend import Blend, Mix

TRIES, SMALL_TRIES = 20, 12
LEAP, LEAPS = 1.8, 2  # the factor in cost between two points; how many such gaps are filled
REACH = 8  # the factor about its λ within which the method that `auto` chose is tried
TREE_WEIGHTS = 0, 0.25, 0.5, 0.75, 0.95
Answered: TypeAlias = tuple[Outcome, Predictor | None]  # with the blend that gave it


def point_of(
    validator: CrossValidator,
    measures: Measures,
    choice: Choice,
    outcome: Outcome,
    blend: Predictor | None,
) -> Point:
    return Point(
        registry.METHODS.name_of(choice.method),
        choice.lam * measures.target.loss_unit,
        validator.final.whole_agent(*choice),
        Usage.of(validator.final.typical_log(*choice)),
        measures.of(outcome),
        blend,
        misses_of(outcome),
    )


def traced(validator: CrossValidator, measures: Measures, choice: Choice, chosen: Point) -> Curve:
    """`chosen` is the point of the `choice`, and comes first."""
    final, choices = validator.final, _choices(validator, choice)
    answers: list[Answered] = [(validator.outcome(*each), None) for each in choices]
    if validator.blends and choices:
        answers = _with_trees(validator, choices)
    pairs = zip(choices, answers, strict=True)
    points = [point_of(validator, measures, each, *answered) for each, answered in pairs]
    for place in reversed(range(len(points) - 1)):  # so that λ falls as the cost rises
        points[place] = replace(points[place], lam=max(points[place].lam, points[place + 1].lam))
    made_up = stand_ins(final.guide, final.rows, random_stream(final.seed, "stand-ins"))
    return Curve(
        [chosen, *points],
        validator.caption,
        {name: measures.of(each) for name, each in validator.standard.outcomes.items()},
        final.screen.widened_rows(made_up) if final.screen else made_up,
        final.guide,
        measures.of(Outcome.joined([_with_everything(fold) for fold in validator.folds])),
        final.screen,
    )


def _choices(validator: CrossValidator, choice: Choice) -> list[Choice]:
    """The opener stands in for a method that is slow to move, and backs up that of `auto`."""
    quick = choice.method.quick_settings
    methods: list[Method] = []
    if validator.is_auto or quick is None:
        methods.append(opener())
    if quick is not None and type(choice.method) not in map(type, methods):
        methods.append(validator.final.sized(choice.method).with_settings(quick))

    @cache
    def best_at(lam: float) -> Choice:
        if len(methods) == 1 or not 1 / REACH <= lam / (choice.lam or lam) <= REACH:
            return Choice(methods[0], lam)
        first, last = (
            validator.rewards(validator.outcome(each, lam), lam)
            for each in (methods[0], methods[-1])
        )
        return Choice(methods[-1] if is_ahead(last, first, EVIDENCE) else methods[0], lam)

    def cost_at(lam: float) -> float:
        return validator.outcome(*best_at(lam)).cost.mean()

    tries = SMALL_TRIES if validator.final.is_small else TRIES
    lams = spread_lams(validator.final.problem.prices, cost_at, choice.lam, tries)
    by_cost = {cost_at(lam): best_at(lam) for lam in lams}
    by_cost[own := validator.outcome(*choice).cost.mean()] = choice
    if type(methods[0]) is type(opener()):
        _fill_gaps(validator, by_cost)
    return [each for cost, each in sorted(by_cost.items()) if cost != own]


def _fill_gaps(validator: CrossValidator, by_cost: dict[float, Choice]) -> None:
    """The cost can leap at one λ. A budget in between is served by a cascade with a ceiling."""
    leaps = [(a, b) for a, b in pairwise(sorted(by_cost)) if b > LEAP * a]
    for low, high in sorted(leaps, key=lambda leap: leap[0] - leap[1])[:LEAPS]:
        for share in (0.4, 0.75):
            wanted, lam = low + share * (high - low), by_cost[high].lam
            filler = Choice(opener(ceiling=wanted), lam / 2)
            if not low < validator.outcome(*filler).cost.mean() < high:
                # The next feature costs more than the gap, so only some of the cases can have it.
                filler = Choice(opener(mean_ceiling=wanted), lam)
            by_cost.setdefault(validator.outcome(*filler).cost.mean(), filler)


def _with_trees(validator: CrossValidator, choices: list[Choice]) -> list[Answered]:
    """One set of trees serves all the points, and each weighs it against its own predictor."""
    final, folds, task = validator.final, validator.folds, validator.task

    def grown(fold: Fold, rounds: int | None = None) -> tuple[Predictor, int]:
        answers = CurveAnswers(fold, [fold.agent(*each) for each in choices], rounds)
        return answers.trees(), answers.rounds_grown

    trees, rounds = zip(*validator.map(grown, folds), strict=True)
    last = trees[0] if final in folds else grown(final, int(MORE_ROUNDS * np.mean(rounds)) or 1)[0]
    mixes = [Mix(np.array([weight, 1 - weight])) for weight in TREE_WEIGHTS]

    def answered(choice: Choice) -> Answered:
        own = validator.outcome(*choice)
        by_trees = [
            its.predict(State.reveal(its.features, fold.held.x, fold.log(*choice).bought))
            for its, fold in zip(trees, folds, strict=True)
        ]
        both = np.array([np.vstack(by_trees), own.predictions])
        mix = min(mixes, key=lambda each: task.plain.loss(each.of(task, both), own.y).mean())
        if not mix.weights[0]:
            return own, None
        blend = Blend.of([last, final.agent(*choice).predictor], mix)
        return replace(own, predictions=mix.of(task, both)), final.widened(blend)

    return list(map(answered, choices))


def _with_everything(fold: Fold) -> Outcome:
    rows = fold.held
    features, task = fold.problem.features, fold.problem.task
    predictions = fold.guide.predict(State.reveal(features, rows.x, np.ones(len(features), bool)))
    return Outcome(task, rows.y, predictions, np.zeros(len(rows)), rows.groups)
