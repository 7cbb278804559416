"""The default's policy: a network says what each purchase is worth, and a rule acts on that."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from tafa.core import STOP, Array, Bill, Policy, Problem, State, storable
from tafa.networks.network import Network
from tafa.runtime.committee import Committee, Inputs, mean_of_members

# The network gives the logarithm of a share of the uncertainty, which is kept within these bounds.
LEAST_LOG, MOST_LOG = np.float32(-14), np.float32(0.5)
TINY = np.float32(1e-4)  # keeps the logarithm of a sure belief finite


class Worth(NamedTuple):
    """In units of loss. The first two have an entry for each case and feature."""

    gain: Array  # the loss that the purchase would remove by itself
    prospect: Array  # what the best purchases after it would be worth, less their price
    waiting: Array  # (cases,) the same for the purchases after the results of this round


@storable("value-network")
@dataclass(frozen=True, eq=False)
class ValueNetwork:
    guide: Committee  # whose beliefs it is shown
    network: Network  # from `view` to the gains, the prospects, and the worth of waiting
    lam_range: list[float]  # that it was trained on
    typical_price: float
    blind_loss: float  # of a case that has no features

    @staticmethod
    def view_width(inputs: Inputs, problem: Problem) -> int:
        rounds = 1 + len(problem.features) if problem.max_rounds else 0
        return len(inputs.source) + 2 * problem.task.n_outputs + 2 + rounds

    def view(
        self, inputs: Array, lam: Any, pending: Array | None, rounds_left: Any
    ) -> tuple[Array, Array]:
        """Return what each member sees, scaled to about ±2, and the uncertainty of its guide.

        That is the guide's inputs, its beliefs and their logarithms, the uncertainty and λ. With a
        limit on the rounds, `pending` marks the features whose results are still to come.
        """
        votes, (low, high) = self.guide.votes(inputs), self.lam_range
        members, cases, outputs = votes.shape
        uncertainty = self.guide.task.uncertainty(votes.reshape(-1, outputs))
        uncertainty = uncertainty.reshape(members, cases, 1) + TINY * np.float32(self.blind_loss)
        lam = np.minimum(np.maximum(lam, low), high)

        view = np.empty((members, cases, self.network.weights[0].shape[1]), np.float32)
        width = inputs.shape[1]
        beliefs, rest = view[..., width : width + 2 * outputs], view[..., width + 2 * outputs :]
        view[..., :width] = inputs
        beliefs[..., :outputs] = 2 * votes
        beliefs[..., outputs:] = 1 + np.log(abs(votes) + TINY) / 3
        rest[..., :1] = 1 + np.log(uncertainty / self.blind_loss) / 2
        rest[..., 1] = 4 * np.log(lam / low) / np.log(high / low) - 2
        if pending is not None:
            rest[..., 2], rest[..., 3:] = 2 / rounds_left, pending
        return view, uncertainty

    def worth(self, view: Array, uncertainty: Array) -> Worth:
        logs, count = self.network(view), len(self.guide.features)
        np.minimum(np.maximum(logs, LEAST_LOG, out=logs), MOST_LOG, out=logs)
        values = mean_of_members(np.exp(logs, out=logs) * uncertainty)
        return Worth(values[:, :count], values[:, count:-1], values[:, -1])

    def best_offer(self, worth: Worth, offers: Array, lam: Any, foresight: Any) -> Array:
        """Without foresight it is the best gain for the price, and with it the best net worth."""
        price = np.minimum(offers, 1e30, dtype=np.float32)
        rank = worth.gain + foresight * worth.prospect - lam * price
        rank /= foresight + price * ((1 - foresight) / self.typical_price) + TINY**2
        rank[offers == np.inf] = -np.inf
        return rank.argmax(axis=1)


@storable("lookahead-policy")
@dataclass(frozen=True, eq=False)
class LookaheadPolicy(Policy):
    """It takes what is free, then its opening, and then whatever seems worth its price."""

    values: ValueNetwork
    lam: float
    foresight: float  # the weight of a prospect in choosing a purchase
    hope: float  # and in deciding whether to make it
    opening: Array  # the features that every case starts with
    is_fixed: bool  # whether a case stops after the opening, unless it cannot have all of that
    idle: Array  # the features that it passes over, since the network overrates them
    # A case that cannot have one of these features follows the first such rule in place of this.
    fallbacks: list[Any] = field(default_factory=list)  # each a feature and a `LookaheadPolicy`

    def choose(self, state: State, bill: Bill) -> Array:
        choices = self._by_own_rule(state, bill)
        if state.unavailable is not None:
            for feature, rule in self.fallbacks[::-1]:
                if len(cases := np.flatnonzero(state.unavailable[:, feature])):
                    choices[cases] = rule.choose(state[cases], Bill(*(x[cases] for x in bill)))
        return choices

    def _by_own_rule(self, state: State, bill: Bill) -> Array:
        choices = np.full(len(state), STOP)
        for feature in self.opening[::-1]:
            choices[bill.offers[:, feature] < np.inf] = feature
        choices = free_first(bill.offers, choices)
        is_open = choices == STOP
        if self.is_fixed:
            is_open &= ~(state.bought | bill.paid)[:, self.opening].all(axis=1)
        if is_open.all():
            return self._by_worth(state, bill)
        if len(cases := np.flatnonzero(is_open)):
            choices[cases] = self._by_worth(state[cases], Bill(*(each[cases] for each in bill)))
        return choices

    def _by_worth(self, state: State, bill: Bill) -> Array:
        values, left = self.values, state.rounds_left
        pending = None if left is None else bill.paid & ~state.bought
        worth = values.worth(*values.view(values.guide.inputs(state), self.lam, pending, left))
        offers = bill.offers.copy()
        offers[:, self.idle] = np.inf
        best = values.best_offer(worth, offers, self.lam, self.foresight)
        chosen = np.arange(len(best)), best
        prospect = worth.prospect[chosen]
        if pending is not None and left != 1:
            prospect = prospect - worth.waiting * pending.any(axis=1)
        pays = worth.gain[chosen] + self.hope * prospect > self.lam * offers[chosen]
        return np.where(pays, best, STOP)


def free_first(offers: Array, choices: Array) -> Array:
    """Return a free feature for each case that is offered one, and its choice for any other."""
    if offers.min() > 0:
        return choices
    return np.where(offers.min(axis=1) == 0, offers.argmin(axis=1), choices)
