"""Chooses a rule and a blend for one λ or budget, on the rows that each fold held out."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tafa.core import Agent, Array
from tafa.core.problem import standard_error
from tafa.methods.auto.members import Member
from tafa.methods.auto.prepared import Prepared
from tafa.methods.auto.rules import BY_ABSENCE, MARKUP, SET_SIZES, Rule, adaptive_rules, fixed_rules
from tafa.predictors.mixing import best_mix
from tafa.runtime.blend import Blend, Mix
from tafa.runtime.trees import BoostedTrees

# A rule must lead the usual one by so many standard errors, since the best of many has had luck.
# A small table asks for more, as its few rows give luck more room.
EVIDENCE, SMALL_EVIDENCE = 0.5, 1.2
CLEARLY = 2  # standard errors by which a smaller set must trail, for the search to end there
LAM_FACTORS = 1, 0.6, 1.7, 3.5  # A network may have put all its gains too low or too high.
FIRSTS, MOST_IDLE = 3, 3  # features that are tried as the first purchase, and that are passed over
OPENERS, LONGEST_OPENING = 8, 3  # features from which an opening is searched, and its length
BISECTIONS = 9  # for the λ that meets a budget, which they find to about 2%
# The mean of the folds can buy far less than each fold, where they disagree on how to start.
# The held-out rows then say little about it.
LEAST_COST_SHARE = 0.7
ANY_STATE_WEIGHT = 0.1  # in a blend's fit, so that it suits a case with known values too
LEAST_GUIDE_WEIGHT = 0.01  # in a regression, since only the guide's variance differs by case
POWER_RANGE = 0.3, 2  # of that variance


class Choice(NamedTuple):
    agent: Agent  # the mean of the folds
    by_fold: list[Agent]
    rewards: Array  # of the held-out rows
    rule: Rule


class Chooser(NamedTuple):
    """It looks for the best reward at `lam` whose mean cost is within the `budget`."""

    shared: Prepared
    lam: float
    budget: float = np.inf

    def choose(self, thorough: bool) -> tuple[Choice, Choice]:
        """Return the best policy, and the best that buys a fixed set. They may be the same.

        A thorough choice tries more rules, and grows trees for each of the two finalists.
        """
        shared = self.shared
        lam = self.lam or shared.whole.values.lam_range[0] / 10
        rule = self._best(self._within_budget(adaptive_rules(shared.problem, lam, self.budget)))
        if rule and thorough and self.budget == np.inf:
            rule = self._improved(rule)
        elif rule and self.budget < np.inf:
            # A case that cannot have its fixed set goes on by λ, and so must keep the budget too.
            lam = rule.lam / MARKUP
        rules = rule, self._best(fixed_rules(shared.whole, lam, self.budget))
        finalists = [self.blended(each, thorough) for each in rules if each]
        if thorough:
            finalists[-1] = self._trimmed(finalists[-1])
        if shared.for_comparing is shared:
            leads = self._leads(np.array([each.rewards for each in finalists]))
        else:
            rewards = np.vstack([self._rewards([each.rule])[0] for each in finalists])
            leads = self._replace(shared=shared.for_comparing)._leads(rewards)
        return finalists[leads.argmax()], finalists[-1]

    def best_rule(self) -> Rule:
        """Return the best of many rules, and do not blend for it."""
        shared, lam = self.shared, self.lam or self.shared.whole.values.lam_range[0] / 10
        kinds = adaptive_rules(shared.problem, lam, np.inf)
        kinds += [Rule(lam, hope=0, opening=n, order=order) for n in (1, 2) for order in (0, 1)]
        return self._improved(self._best(kinds) or kinds[0])

    def blended(self, rule: Rule, with_own_trees: bool) -> Choice:
        """Return this rule, with the blend that answers best where it stops."""
        shared = self.shared.with_trees_for(rule) if with_own_trees else self.shared
        bought = shared.purchases([rule])
        (answers,) = shared.answers(bought)
        mix = _mix_for(shared, answers)

        def agent(member: Member) -> Agent:
            used = [member.answers[number] for number in np.flatnonzero(mix.weights)]
            return Agent(rule.policy(member, shared.problem), Blend.of(used, mix))

        (costs,) = shared.problem.prices.cost(np.concatenate(bought, axis=1))
        rewards = -(shared.losses(mix.of(shared.problem.task, answers)) + self.lam * costs)
        return Choice(agent(shared.whole), [agent(x.member) for x in shared.folds], rewards, rule)

    def _best(self, rules: list[Rule]) -> Rule | None:
        """Return the best rule that the mean of the folds can stand for, within the budget."""
        shared, (rewards, costs) = self.shared.for_comparing, self._rewards(rules)
        leads = self._replace(shared=shared)._leads(rewards)
        measured = shared.held.mean(costs)
        is_checked = np.zeros(len(rules), bool)
        while not is_checked[best := leads.argmax()]:
            (cost,) = shared.costs([rules[best]]) if shared.folds[1:] else measured[[best]]
            is_unfit = cost > self.budget + 1e-9 or cost < LEAST_COST_SHARE * measured[best]
            leads[best] -= np.inf if is_unfit else self.lam * abs(cost - measured[best])
            is_checked[best] = True
        return rules[best] if leads[best] > -np.inf else None

    def _rewards(self, rules: list[Rule]) -> tuple[Array, Array]:
        """Return the rewards and the costs of the rows that compare rules, as (rules, rows)."""
        shared, task = self.shared.for_comparing, self.shared.problem.task
        bought, mix = shared.purchases(rules), self.shared.usual_mix
        losses = [shared.losses(mix.of(task, each)) for each in shared.answers(bought)]
        costs = shared.problem.prices.cost(np.concatenate(bought, axis=1))
        return -(losses + self.lam * costs), costs

    def _improved(self, rule: Rule) -> Rule:
        """Try the rule at other λ, with another first purchase, and without some purchase.

        With costs of errors a rule trusts its prospects in full. A cheap test of no use then looks
        about as good as the best, since all that could be had before it can be had after it too.
        """
        shared, problem = self.shared, self.shared.problem
        firsts = shared.whole.orders[BY_ABSENCE, :FIRSTS].tolist()
        tries = [rule._replace(lam=rule.lam * factor) for factor in LAM_FACTORS]
        tries += [rule._replace(opening=1, start=(first,)) for first in firsts]
        rule = self._best(tries) or rule
        if shared.for_comparing is not shared:
            rule = self._best([rule, *self._openings(rule)]) or rule
        for _ in range(0 if problem.task == problem.task.plain else MOST_IDLE):
            tries = [rule._replace(idle=(*rule.idle, each)) for each in shared.commonest(rule)]
            if (better := self._best([rule, *tries]) or rule) == rule:
                break
            rule = better
        return rule

    def _openings(self, rule: Rule) -> Iterator[Rule]:
        """Yield the best opening of each length, which extends that of the length before.

        The network underrates a cheap test that only tells what to order next. Finding one takes
        so many comparisons that only a table with rows to spare can tell them from luck.
        """
        start: tuple[int, ...] = ()
        kinds = dict.fromkeys([rule, Rule(self.lam or rule.lam, foresight=1, hope=1)])
        order = self.shared.whole.orders[BY_ABSENCE, :OPENERS].tolist()
        for length in range(1, min(LONGEST_OPENING, len(order)) + 1):
            starts = [(*start, each) for each in order if each not in start]
            tries = [kind._replace(opening=length, start=x) for x in starts for kind in kinds]
            if best := self._best(tries):
                yield best
                start = best.start

    def _trimmed(self, best: Choice) -> Choice:
        """Try smaller sets where trees give most of the answer, as rough trees underrate them."""
        if self.shared.folds[1:] or not self.lam or _share_of_trees(best.agent) < 0.5:
            return best
        for size in [size for size in SET_SIZES[::-1] if 0 < size < best.rule.opening]:
            smaller = self.blended(best.rule._replace(opening=size), with_own_trees=True)
            if self._leads(np.array([smaller.rewards, best.rewards]), CLEARLY)[1] > 0:
                break
            best = max(best, smaller, key=lambda each: self.shared.held.mean(each.rewards))
        return best

    def _leads(self, rewards: Array, errors: float | None = None) -> Array:
        """Return each rule's lead over the first, less so many standard errors for luck."""
        errors = errors or (SMALL_EVIDENCE if self.shared.folds[1:] else EVIDENCE)
        leads, held = rewards - rewards[0], self.shared.held
        return held.mean(leads) - errors * standard_error(leads, held.weights)

    def _within_budget(self, rules: list[Rule]) -> list[Rule]:
        """Raise each rule's λ to about the least at which it keeps to the budget."""
        if self.budget == np.inf:
            return rules

        def at(lams: Array) -> list[Rule]:
            return [rule._replace(lam=float(lam)) for rule, lam in zip(rules, lams, strict=True)]

        low = np.array([rule.lam for rule in rules])
        _, prohibitive = self.shared.problem.prices.lam_range(1, 20, 1e9)
        high = np.where(self.shared.costs(rules) <= self.budget, low, prohibitive)
        for _ in range(BISECTIONS):
            middle = np.sqrt(low * high)
            fits = self.shared.costs(at(middle)) <= self.budget
            low, high = np.where(fits, low, middle), np.where(fits, middle, high)
        return at(high)


def everything(shared: Prepared) -> Choice:
    """Return the best answers from all the features, whatever the cap."""
    values, count = shared.whole.values, len(shared.problem.features)
    rule = Rule(values.lam_range[0], opening=count, is_fixed=True)
    return Chooser(shared.capped(np.inf), 0.0).blended(rule, with_own_trees=True)


def _share_of_trees(agent: Agent) -> float:
    blend = agent.predictor
    assert isinstance(blend, Blend)
    return float(blend.weights[-1]) if isinstance(blend.members[-1], BoostedTrees) else 0.0


def _mix_for(shared: Prepared, answers: Array) -> Mix:
    """Return the best mix of these (predictors, held-out rows, outputs)."""
    task, held = shared.problem.task.plain, shared.held
    both, y = np.hstack([answers, shared.in_any_state]), np.tile(held.y, 2)
    counts = np.append(held.counts, ANY_STATE_WEIGHT * held.counts) / (1 + ANY_STATE_WEIGHT)
    mix = best_mix(task, both, y, counts)
    if not task.is_regression:
        return mix
    weights = np.append(max(mix.weights[0], LEAST_GUIDE_WEIGHT), mix.weights[1:])
    mix = Mix(weights / weights.sum())
    # The power makes the squared errors grow in step with the variance, which intervals rely on.
    mean, variance = mix.of(task, both).T
    spreads, misses = np.log(variance), np.log(np.square(mean - y) + 1e-8)
    slope = np.polyfit(spreads, misses, 1)[0] if np.ptp(spreads) > 0.1 else 1
    return mix._replace(power=float(np.clip(slope, *POWER_RANGE)))
