"""What one fold learns: the two networks, linear models, trees, and orders for the openings."""

from dataclasses import dataclass, replace

import numpy as np

from tafa.core import Array, Predictor, Problem, Rows, storable
from tafa.core.sampling import tempered
from tafa.methods.auto.sizes import HELD_ROWS, TREE_ROWS, Sizes, tree_options
from tafa.methods.auto.training import Trainer
from tafa.predictors import boosting
from tafa.predictors.gaussian import GaussianFitter
from tafa.predictors.survey import Survey
from tafa.runtime.blend import Blend, Mix
from tafa.runtime.lookahead import ValueNetwork
from tafa.runtime.trees import BoostedTrees

ROUGH_RATE = 0.2  # These trees mostly serve to compare rules, and the best rule gets its own.
RANKED, RANKING_ROWS = 8, 400  # Ranking takes a pass over the rows for each pair of features.
LEAST_GAPS, MOST_GAPS = 0.1, 0.5  # Ranking starts from all of them, and drops one after another.
JUDGES = Mix(np.array([0.3, 0.7]))  # the guide and the trees, which see a sharp pair better
NO_VARIANCE = np.array([0, -30.0])  # Trees know no variance, so they add none to the blend's.


@storable("auto-member")
@dataclass(frozen=True, eq=False)
class Member:
    """The models of one fold, or the mean of those of all the folds."""

    values: ValueNetwork
    answers: list[Predictor]  # the guide, the linear models if there are any, and the trees
    # Openings are cut from these two orders of the features: by their use to the survey's trees,
    # and by how much the answers miss each of the first few.
    orders: Array

    def with_trees(self, trees: Predictor) -> "Member":
        return replace(self, answers=[*self.answers[:-1], trees])


@storable("auto-fold")
@dataclass(frozen=True, eq=False)
class Fold:
    problem: Problem
    member: Member
    # A state for each training row and for each held-out row, of any kind that a case can be in.
    train_states: Array
    held_states: Array


def fit_fold(problem: Problem, found: Survey, sizes: Sizes, rng: np.random.Generator) -> Fold:
    trainer = Trainer(problem, found, sizes, rng)
    values = trainer.train()
    problem = replace(problem, train=problem.train[:TREE_ROWS], valid=problem.valid[:HELD_ROWS])
    states, held_states = trainer.any_states(problem.train), trainer.any_states(problem.valid)
    trees = judge = grow_trees(problem, [states], held_states, ROUGH_RATE)

    first, rest = trainer.order[:RANKED], trainer.order[RANKED:]
    if not sizes.is_small:
        # Few walks lack a feature that the policy starts with, so those trees overrate it.
        own, held = (_with_gaps(problem, first, len(x), rng) for x in (states, held_states))
        judge = grow_trees(problem, [own], held, ROUGH_RATE)
    ranked = _most_missed(problem, Blend.of([values.guide, judge], JUDGES), first)
    orders = np.array([trainer.order, [*ranked, *rest]], int)

    linear = [_linear_model(problem, copies, rng) for copies in sizes.linear_copies]
    member = Member(values, [values.guide, *linear, trees], orders)
    return Fold(problem, member, states, held_states)


def grow_trees(
    problem: Problem, states: list[Array], held_states: Array, rate: float
) -> BoostedTrees:
    """Each array of `states` shows the trees so many of the training rows once more."""
    task, features = problem.task.plain, problem.features
    (train, shift), (held, _) = tempered(problem.train, task), tempered(problem.valid, task)
    shown = Rows.join(*(boosting.revealed(features, train[: len(each)], each) for each in states))
    held = boosting.revealed(features, held, held_states)
    options = tree_options(problem, train.evidence, len(shown) / len(train))
    booster = boosting.grow(task, shown, held, learning_rate=rate, **options)
    trees = boosting.as_trees(booster, features, problem.task)
    return replace(trees, baseline=NO_VARIANCE if task.is_regression else shift)


def _linear_model(problem: Problem, copies: int, rng: np.random.Generator) -> Predictor:
    """Its ridge falls with the rows, so copies of them make it lighter."""
    rows = problem.train[np.tile(np.arange(len(problem.train)), copies)]
    model = GaussianFitter().fit(replace(problem, train=rows), rng)
    # The mean of a class in which only one case has a value would give that value away.
    for label in range(problem.task.n_classes):
        own = problem.train[problem.train.y == label]
        model.effects[label] *= (~np.isnan(own.x)).sum(axis=0) * own.evidence > 1.2 * len(own)
    return model


def _with_gaps(problem: Problem, features: Array, rows: int, rng: np.random.Generator) -> Array:
    """Return masks that have the free features, and most of these."""
    count, gaps = len(problem.features), rng.uniform(LEAST_GAPS, MOST_GAPS, (rows, 1))
    kept = np.isin(np.arange(count), features) & (rng.random((rows, count)) > gaps)
    return kept | (problem.prices.alone == 0)


def _most_missed(problem: Problem, judge: Predictor, features: Array) -> list[int]:
    """Drop the feature that is missed least for its price, again and again. The last comes first.

    That keeps together the features that are of use only together, such as the two of a place.
    """
    kept, dropped = list(features), list[int]()
    prices, rows = problem.prices, problem.train[:RANKING_ROWS]
    singles = np.eye(len(problem.features), dtype=bool)
    while len(kept) > 1:
        mask = singles[kept].any(axis=0) | (prices.alone == 0)
        sets = np.vstack([mask, mask & ~singles[kept]])
        losses, costs = rows.mean(judge.subset_losses(rows, sets)), prices.cost(sets)
        rises, savings = losses[1:] - losses[0], costs[0] - costs[1:]
        merits = np.where(rises > 0, rises / (savings + 1e-9), rises)
        dropped.append(kept.pop(merits.argmin()))
    return kept + dropped[::-1]
