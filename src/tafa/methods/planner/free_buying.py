"""At λ = 0 there is no reason to stop, and only the order of the purchases is left to choose.

The network cannot rank purchases at a λ near 0, where a wasted one costs nothing. So the policy
ranks them as it would at some larger λ, which validation rows choose, and never stops.
"""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from tafa.core import Agent, Array, Predictor, Problem, Rows
from tafa.core.sampling import evened
from tafa.evaluation.rollout import acquire
from tafa.evaluation.validation import is_ahead
from tafa.methods.planner.openings import EVIDENCE, promising
from tafa.methods.planner.policy import PlannerPolicy, Rule
from tafa.methods.planner.rules import FORESIGHTS, steadied_losses
from tafa.predictors.mixing import best_mix
from tafa.runtime.blend import Blend, Mix

LAMS = 5  # that are tried, over the network's range
FIXED_STARTS = 4  # lengths of the fixed order that are tried as an opening
EARLY_STATES = 12  # without a cap, an order is judged by its loss after each of this many purchases


@dataclass(frozen=True)
class FreeBuying:
    problem: Problem
    rows: Rows  # of the validation rows
    # The planner's own was tuned to cases that stop, and is less sure of those that go on.
    predictors: list[Predictor]

    def ranking(self, start: PlannerPolicy, openings: int, look_ahead: bool) -> PlannerPolicy:
        def policy(lam: float, foresight: float, opening: Array | None = None) -> PlannerPolicy:
            rule = np.array(Rule(foresight, hope=1, caution=0))
            return replace(start.at(lam), opening=opening, opening_rule=rule)

        lams = start.worth.spread(LAMS + 2)[1:-1]
        middle, foresights = lams[LAMS // 2], FORESIGHTS[1:] if look_ahead else ()
        rules = [(lams[0], 0), *product(lams, foresights)]
        best, scores = self._best([policy(*rule) for rule in rules])
        if foresights and len(firsts := promising(start.at(middle))[:openings, None]):
            # The best rule after a good first purchase is often not the best one without it.
            first = self._best([policy(middle, foresights[0], each) for each in firsts])[0].opening
            opened, theirs = self._best([policy(lam, sight, first) for lam, sight in rules])
            if is_ahead(theirs, scores, EVIDENCE, self.rows.weights):
                return opened
        return best

    def after_fixed_start(self, policy: PlannerPolicy, order: Array) -> PlannerPolicy:
        """Forward selection can start better than the network, which then adapts the rest."""
        sizes = np.unique(np.linspace(1, max(len(order) - 1, 1), FIXED_STARTS, dtype=int))
        return self._best([policy, *(replace(policy, opening=order[:n]) for n in sizes)])[0]

    def answered(self, policy: PlannerPolicy) -> Agent:
        """By the mix of the predictors that suits the features which the policy ends with."""
        rows = evened(self.rows, len(self.rows), np.random.default_rng(0))
        state = acquire(policy, self.problem, rows.x).state()
        predictions = np.array([each.predict(state) for each in self.predictors])
        return Agent(policy, self._blend(best_mix(self.problem.task, predictions, rows.y)))

    def _blend(self, mix: Mix) -> Predictor:
        return Blend.of([self.predictors[n] for n in np.flatnonzero(mix.weights)], mix)

    def _best(self, policies: list[PlannerPolicy]) -> tuple[PlannerPolicy, Array]:
        scores = [self._case_scores(each) for each in policies]
        index = np.argmax(self.rows.mean(np.array(scores)))
        return policies[index], scores[index]

    def _case_scores(self, policy: PlannerPolicy) -> Array:
        """Minus the loss at the cap. Without one all orders end alike, so the way there counts."""
        episodes, count = acquire(policy, self.problem, self.rows.x), len(self.predictors)
        if self.problem.prices.cap < np.inf:
            even = self._blend(Mix(np.full(count, 1 / count)))
            return -steadied_losses(even, self.rows, episodes.bought)
        held, losses = np.zeros_like(episodes.bought), []
        for purchases in episodes.order.T[:EARLY_STATES]:
            held |= purchases[:, None] == np.arange(held.shape[1])
            losses.append(steadied_losses(self.predictors[0], self.rows, held))
        return -np.mean(losses, axis=0)
