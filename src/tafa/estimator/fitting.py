"""A fit, from a user's cases to a model. `fit_model` tells the whole story in order."""

import warnings
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from tafa.core import Array, Problem, Rows, TafaError, storage
from tafa.core.sampling import random_stream
from tafa.data.cases import blanks, discretion
from tafa.data.cases.population import Population
from tafa.data.folds import Fold, Split
from tafa.estimator import findings, search
from tafa.estimator.goal import Goal
from tafa.estimator.guarantee import (
    UNCERTIFIED,
    Guarantee,
    is_kept,
    recalls_of,
    reweighed,
    set_aside,
    shaped,
)
from tafa.estimator.held_out import HeldOut
from tafa.estimator.learners import DefaultLearner, Learner, Trial
from tafa.estimator.measures import Scoring
from tafa.estimator.noninferiority import Margin
from tafa.estimator.protocols import distilled
from tafa.estimator.request import Request
from tafa.runtime.model import Model, identity_of
from tafa.runtime.report import Curve, Report
from tafa.runtime.sketch import Sketch
from tafa.runtime.target import Target


class Fit(NamedTuple):
    """A model, with the work behind it that the command line's report draws on."""

    model: Model
    learner: Learner
    held: HeldOut
    goal: Goal
    chosen: Trial
    margin: Margin
    baselines: tuple[Trial, Trial]  # for buying everything, and for buying nothing
    unordered: Array  # the features whose blanks were filled with draws


@threadpool_limits.wrap(1)  # Several threads in one matrix product would change its rounding.
def fit_model(cases: Population, request: Request) -> Fit:
    # Read: each case once, as numbers, in an order that follows from the cases alone.
    request.check()
    cases = cases.distinct()
    columns, target = discretion.describe(cases), request.target(cases)
    features = columns.features
    cases, recorded = cases.encoded(features, target)
    table = Problem(features, target.task, request.prices, recorded, recorded, None, request.rounds)
    goal, is_default = Goal.of(request.lam, request.budget, target), DefaultLearner.serves(request)

    # Split: one fold, or several where the evidence is scarce.
    # A guaranteed recall first sets aside the rows that will certify it.
    wanted = recalls_of(request.min_recall, target)
    kept, aside = set_aside(wanted, recorded, target, random_stream(request.seed, "certificate"))
    split = Split.of(recorded[kept], target.task, random_stream(request.seed, "split"), is_default)
    split = Split(tuple(Fold(kept[train], kept[held]) for train, held in split.folds))

    # Fill: a test that nobody ordered gets a draw, so that its blank tells nothing.
    unordered = blanks.unordered(table, request.informative_blanks, cases.frame)
    parts = [aside, *(fold.held for fold in split.folds)]
    table = replace(table, train=reweighed(recorded, kept, target.task)) if wanted else table
    drawn = blanks.Drawn.of(table, unordered, parts, random_stream(request.seed, "draws"))
    folds = [replace(table, train=drawn(train), valid=drawn(held)) for train, held in split.folds]
    guarantee = (
        Guarantee(wanted, drawn(aside), recorded[drawn.copies(aside) % len(recorded)].x, target)
        if wanted
        else None
    )
    folds = shaped(folds, guarantee) if guarantee else folds

    def held_out(count: int) -> HeldOut:
        places = np.concatenate([drawn.copies(fold.held) for fold in split.folds[:count]])
        numbers = places % len(recorded)
        scoring = scoring_of(request, target, cases.rows(numbers), drawn.rows[places])
        return HeldOut(folds[:count], recorded.x[numbers], target, scoring, guarantee)

    held = held_out(len(folds))

    # Learn: all the training, which serves any λ.
    request.tell("learning")
    learner = DefaultLearner(folds, request) if is_default else _named(folds[0], request)
    is_savable = _is_savable(learner.guide)

    # Choose: the policy for the goal, judged against buying everything and buying nothing.
    request.tell("choosing a policy")
    curve = learner.curve()
    baselines = learner.yardstick(), curve[0]
    margin = margin_on(held, *baselines)
    chosen = search.meeting(goal, learner, curve, held, margin)
    if is_savable:
        _is_savable(chosen.agent)

    # Calibrate and measure. Nothing is fitted again after this, so the figures are the model's own.
    request.tell("measuring the curve and the protocol")
    point, outcome = held.point(chosen, learner.typical), held.outcome(chosen)
    if not is_kept(point.floors):
        raise TafaError(UNCERTIFIED)
    chart = distilled(chosen.by_fold[0], folds[0], columns, chosen.lam, goal)
    protocol = held_out(1).point(chart, learner.typical)
    point = replace(point, protocol=protocol if is_kept(protocol.floors) else None)
    others = (held.point(each, learner.typical) for each in curve)
    others = (x for x in others if is_kept(x.floors) and x.usage.mean_cost != point.usage.mean_cost)

    # Report: numbers and codes, which `wording` puts into words when it is asked to.
    parameters = request.parameters(features.names, target)
    report = Report(
        point,
        learner.predictor,
        parameters,
        margin.aim(outcome) if goal.is_open else goal.aim(point.lam),
        findings.of_split(split),
        findings.lines_beside(chosen, held, baselines),
        [
            *findings.of_policy(chosen, point, held, goal, margin),
            *(guarantee.findings() if guarantee else ()),
            *findings.of_table(table, unordered),
        ],
        Curve([point, *others], Sketch.of(features, target.task, drawn(kept)), learner.guide),
        recorded.mean(blanks.blanks_of(features, recorded.x).T),
    )
    identity = identity_of(parameters, target.classes, outcome.predictions, outcome.cost)
    rules = request.prices, request.rounds, learner.takes_known
    model = Model(columns, replace(target, floors=point.floors), *rules, identity, report)
    return Fit(model, learner, held, goal, chosen, margin, baselines, unordered)


def margin_on(held: HeldOut, yardstick: Trial, blind: Trial) -> Margin:
    """`blind` answers from the free features, which buying nothing includes."""
    everything, free = held.extremes
    return Margin(held.given(yardstick, everything), held.given(blind, free), held.scoring)


def scoring_of(request: Request, target: Target, cases: Population, rows: Rows) -> Scoring | None:
    if request.scoring is None:
        return None
    from tafa.estimator.scoring import scoring_on  # scikit-learn is slow to import.

    return scoring_on(request.scoring, target, cases, rows)


def _named(fold: Problem, request: Request) -> Learner:
    from tafa.estimator.named import NamedLearner  # It imports Numba, and every plug-in.

    return NamedLearner(fold, request)


def _is_savable(part: object) -> bool:
    """Return whether this part of a model can be saved, and warn if it cannot."""
    try:
        storage.check(part)
    except TafaError as error:
        warnings.warn(f"this model will work, but `save` will fail: {error}", stacklevel=5)
        return False
    return True
