"""All that the default learns before λ is known, and its answers for the held-out rows."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tafa.core import Array, Problem, Rows, State, storable
from tafa.core.decisions import DecisionTask
from tafa.data.folds import evidence_in
from tafa.methods.auto.members import Fold, Member, grow_trees
from tafa.methods.auto.pooling import mean_of
from tafa.methods.auto.rules import Rule, purchases
from tafa.predictors.mixing import best_mix
from tafa.runtime.blend import Mix
from tafa.runtime.committee import Committee

FINE_RATE = 0.12  # of the trees that are grown for one rule
# They see this share of the rows in other states too, since a case may come with known values or
# lack a test. Known values move an adaptive rule far more than a fixed one.
OTHER_STATES, OTHER_STATES_IF_FIXED = 0.25, 0.1
# With costs of errors, few rows are costly. The loss that the best answers expect has less noise.
EXPECTED_SHARE = 0.75
ROUGH_EVIDENCE, FEWEST_ROWS = 500, 400  # among the held-out rows, for a rough comparison
AMPLE, MOST_COMPARED = 300, 8000  # training rows for each column, and in all
MOST_COMMON, LEAST_SHARE = 6, 0.05  # A rule relies on a test that it buys for this share of cases.


@storable("auto-prepared")
@dataclass(frozen=True, eq=False)
class Prepared:
    folds: list[Fold]
    whole: Member  # the mean of their members

    @property
    def problem(self) -> Problem:
        return self.folds[0].problem

    @property
    def guide(self) -> Committee:
        return self.whole.values.guide

    @cached_property
    def held(self) -> Rows:
        return Rows.join(*(fold.problem.valid for fold in self.folds))

    @cached_property
    def typical(self) -> Rows:
        """The rows on which the cost of the mean of the folds is counted."""
        return Rows.join(self.problem.train, self.problem.valid) if self.folds[1:] else self.held

    @cached_property
    def for_comparing(self) -> "Prepared":
        """With costs of errors, a few rare misses decide between two rules, so each row counts.

        If the columns are so few that the models have little room to learn rows by heart, this
        copy takes the training rows for held-out ones too. It must not set the `usual_mix`, since
        the trees have seen those rows in their states, and would get all the weight.
        """
        (fold, *others), problem = self.folds, self.problem
        is_ample = evidence_in(problem.train, problem.task) > AMPLE * len(problem.features.owner)
        if others or not isinstance(problem.task, DecisionTask) or not is_ample:
            return self
        rows = Rows.join(problem.valid, problem.train[:MOST_COMPARED])
        return Prepared([replace(fold, problem=replace(problem, valid=rows))], self.whole)

    @cached_property
    def in_any_state(self) -> Array:
        return self.answers([fold.held_states[None] for fold in self.folds])[0]

    @cached_property
    def usual_mix(self) -> Mix:
        """The mix by which rules are compared."""
        return best_mix(self.problem.task.plain, self.in_any_state, self.held.y, self.held.counts)

    @cached_property
    def with_everything(self) -> Array:
        """The best answers to be had, which stand in for each row's true chances."""
        count = len(self.problem.features)
        everything = [np.ones((1, len(fold.problem.valid), count), bool) for fold in self.folds]
        (answers,), task = self.answers(everything), self.problem.task.plain
        return best_mix(task, answers, self.held.y, self.held.counts).of(task, answers)

    def purchases(self, rules: list[Rule]) -> list[Array]:
        """Return what the held-out rows of each fold buy, as (rules, rows, features)."""
        return [purchases(x.member, x.problem, x.problem.valid.x, rules) for x in self.folds]

    def commonest(self, rule: Rule) -> list[int]:
        """Return the features with a price that this rule buys most often."""
        (bought,) = np.concatenate(self.purchases([rule]), axis=1)
        shares = self.held.mean(bought.T) * (self.problem.prices.alone > 0)
        order = np.argsort(-shares, kind="stable")[:MOST_COMMON]
        return order[shares[order] >= LEAST_SHARE].tolist()

    def answers(self, bought: list[Array]) -> Array:
        """From the result of `purchases` to (rules, predictors, held-out rows, outputs)."""
        found = [_answers(fold, masks) for fold, masks in zip(self.folds, bought, strict=True)]
        return np.concatenate(found, axis=2).swapaxes(0, 1)

    def losses(self, predictions: Array) -> Array:
        """Return the held-out rows' losses, by which rules are compared."""
        task = self.problem.task
        losses = task.loss(predictions, self.held.y)
        if task == task.plain:
            return losses
        truth = self.with_everything
        expected = task.uncertainty(truth) + task.divergence(truth, predictions)
        return losses + EXPECTED_SHARE * (expected - losses)

    def costs(self, rules: list[Rule]) -> Array:
        """Return the mean cost of each rule, for the mean of the folds."""
        problem, rows = self.problem, self.typical
        return rows.mean(problem.prices.cost(purchases(self.whole, problem, rows.x, rules)))

    def on_few_rows(self) -> "Prepared":
        """Return a copy with only as many held-out rows as it takes to tell rules apart roughly."""
        held, folds = self.held, []
        distinct = 1.0 if held.groups is None else len(np.unique(held.groups)) / len(held)
        wanted = distinct * ROUGH_EVIDENCE / evidence_in(held, self.problem.task)
        for fold in self.folds:
            kept = slice(int(np.ceil(max(wanted, FEWEST_ROWS / len(held)) * len(fold.held_states))))
            problem = replace(fold.problem, valid=fold.problem.valid[kept])
            folds.append(replace(fold, problem=problem, held_states=fold.held_states[kept]))
        return Prepared(folds, self.whole)

    def capped(self, cap: float) -> "Prepared":
        """Return a copy with another cap on the cost of a case."""
        prices = replace(self.problem.prices, cap=cap)
        folds = [replace(x, problem=replace(x.problem, prices=prices)) for x in self.folds]
        return Prepared(folds, self.whole)

    def with_trees_for(self, rule: Rule) -> "Prepared":
        """Return a copy whose trees learn mostly from the states in which this rule stops."""
        folds, share = [], OTHER_STATES_IF_FIXED if rule.is_fixed else OTHER_STATES
        for fold in self.folds:
            problem, member = fold.problem, fold.member
            (own,) = purchases(member, problem, problem.train.x, [rule])
            (held,) = purchases(member, problem, problem.valid.x, [rule])
            others = fold.train_states[: int(share * len(own))]
            trees = grow_trees(problem, [own, others], held, FINE_RATE)
            folds.append(replace(fold, member=member.with_trees(trees)))

        def opening(member: Member) -> set[int]:
            return set(rule.policy(member, self.problem).opening)

        # Trees that learnt from another fixed set would miss the features that they rely on.
        alike = [x for x in folds if not rule.is_fixed or opening(x.member) == opening(self.whole)]
        mean = mean_of([fold.member.answers[-1] for fold in alike])
        return Prepared(folds, self.whole.with_trees(mean))


def _answers(fold: Fold, masks: Array) -> Array:
    """Most rules leave a row in the same state, which need be answered only once."""
    rules, rows, count = masks.shape
    keys = masks @ np.random.default_rng(0).random(count) + count * np.arange(rows)
    _, firsts, copies = np.unique(keys, return_index=True, return_inverse=True)
    x, distinct = fold.problem.valid.x[firsts % rows], masks.reshape(-1, count)[firsts]
    state = State.reveal(fold.problem.features, x, distinct)
    answers = np.array([each.predict(state) for each in fold.member.answers], float)
    return answers[:, copies.reshape(rules, rows)]
