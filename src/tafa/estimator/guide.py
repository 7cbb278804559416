"""Fits the *guide* of a named method: the predictor by which it values purchases, and answers."""

from dataclasses import fields, replace
from typing import TypeVar

import numpy as np

from tafa.core import Method, Predictor, PredictorFitter, Problem, State, TableFacts
from tafa.core.decisions import Rescored
from tafa.core.sampling import random_stream
from tafa.estimator.request import Request
from tafa.predictors.binned_fitter import BinnedFitter
from tafa.predictors.gaussian import GaussianFitter
from tafa.predictors.mixing import best_mix
from tafa.runtime.blend import Blend, Mix

PlugIn = TypeVar("PlugIn", Method, PredictorFitter)

CANDIDATES = GaussianFitter(), BinnedFitter(thresholds=0), BinnedFitter()
SCORED_SUBSETS = 3000  # on which the candidates are compared
LEAST_WEIGHT = 0.1  # of a candidate in a blend


def sized(plugin: PlugIn, table: TableFacts, effort: float) -> PlugIn:
    """Fill in the settings that the user did not give. The effort multiplies those of steps."""
    defaults = plugin.for_table(table)
    for each in fields(plugin) if effort != 1 else ():
        if each.name.endswith("steps") and (steps := defaults.get(each.name, each.default)):
            defaults[each.name] = max(round(effort * steps), 1)
    return plugin.with_defaults(defaults)


def best_guide(
    kind: PredictorFitter | None, table: TableFacts, unblanked: Problem, request: Request
) -> tuple[PredictorFitter, Predictor]:
    """Return the guide, with the kind of predictor that has the most weight in it."""
    problem, seed = table.problem, request.seed
    kinds = [kind] if kind else [each for each in CANDIDATES if each.suits(problem)]

    def fitted(kind: PredictorFitter) -> Predictor:
        own = (
            unblanked if kind.is_linear else problem
        )  # A linear one needs no blanks to learn from.
        rng = random_stream(seed, "predictor")
        return sized(kind, table, request.effort).fit(replace(own, task=own.task.plain), rng)

    members = request.spread(fitted, kinds)
    mix = _mix(members, table, random_stream(seed, "subsets")) if kinds[1:] else Mix(np.ones(1))
    used = [members[number] for number in np.flatnonzero(mix.weights)]
    guide = Blend.of(used, mix) if used[1:] else used[0]
    if problem.task != problem.task.plain:
        guide = Rescored(problem.features, problem.task, guide)
    return kinds[mix.weights.argmax()], guide


def _mix(members: list[Predictor], table: TableFacts, rng: np.random.Generator) -> Mix:
    """Weigh them on random subsets. A blend is steadier than the best alone, but slower.

    So it is only for a small table, and for costs of errors, where cases stop on narrow margins.
    """
    problem, valid = table.problem, table.problem.valid
    size = int(np.clip(SCORED_SUBSETS, len(valid), 4 * len(valid)))
    rows = valid[np.resize(np.arange(len(valid)), size)]
    # Most subsets are large, since those hold the features that a policy would pick.
    masks = rng.random((size, len(problem.features))) < rng.random((size, 1)) ** 0.5
    state = State.reveal(problem.features, rows.x, masks)
    answers = np.array([each.predict(state) for each in members], float)
    weights, power = best_mix(problem.task.plain, answers, rows.y, rows.counts)
    blends = table.is_small or "other_losses" in problem.needs
    weights = weights * (weights >= (LEAST_WEIGHT if blends else weights.max()))
    return Mix(weights / weights.sum(), power)
