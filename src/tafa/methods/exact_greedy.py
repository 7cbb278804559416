"""A yardstick for the cube data: greedy purchases under the model that generated it.

It buys the feature with the most expected information for its price, while that information
exceeds λ × the price. Nothing is learnt.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit

from tafa.core import (
    STOP,
    Agent,
    Array,
    Bill,
    Look,
    Method,
    Policy,
    Setup,
    State,
    TafaError,
    storable,
)
from tafa.data.datasets.cube import MEANS, SIGMA
from tafa.predictors.cube import CubeBayes

NODES = 16  # of the Gauss–Legendre rule on each stretch where the densities are smooth
REACH = 5 * SIGMA  # of the integral, past 0 and 1
# Given the class, a feature is one of three kinds: normal about 0, normal about 1, or uniform.
KINDS = np.nan_to_num(MEANS, nan=2).astype(np.int64)


@dataclass(frozen=True)
class ExactGreedy(Method):
    look = Look("#555555", "1", place=13)
    assumes_log_loss = True
    is_yardstick = True
    supports = Method.supports - {"regression"}

    def fit(self, setup: Setup, shared: Any, lam: float) -> Agent:
        if not isinstance(setup.predictor, CubeBayes):
            raise TafaError(
                "exact-greedy runs only on the cube data, with the predictor cube-bayes"
            )
        return Agent(ExactGreedyPolicy(setup.predictor, lam), setup.predictor)


@storable("exact-greedy-policy")
@dataclass(frozen=True, eq=False)
class ExactGreedyPolicy(Policy):
    model: CubeBayes
    lam: float

    def information(self, state: State) -> Array:
        """(cases, features): each feature's mutual information with the class, in nats."""
        return _information(self.model.predict(state), *_QUADRATURE)

    def choose(self, state: State, bill: Bill) -> Array:
        worth = self.information(state) / (bill.offers + 1e-9)
        # Some features tie exactly. The lowest is bought, whichever way the processor rounds.
        best = worth.round(6).argmax(axis=1)
        # The margin is above rounding, so that at λ = 0 it leaves the pure noise alone.
        return np.where(worth.max(axis=1) > self.lam + 1e-6, best, STOP)


def _quadrature() -> tuple[Array, Array]:
    """The weights of the nodes, and each kind's density at them."""
    nodes, weights = np.polynomial.legendre.leggauss(NODES)
    starts, lengths = np.array([[-REACH], [0], [1]]), np.array([[REACH], [1], [REACH]])
    values = (starts + lengths * (nodes + 1) / 2).ravel()
    normal = np.exp(-0.5 * ((values - [[0], [1]]) / SIGMA) ** 2) / (SIGMA * np.sqrt(2 * np.pi))
    return (lengths * weights / 2).ravel(), np.vstack([normal, (values > 0) & (values < 1)])


_QUADRATURE = _quadrature()


@njit(cache=True, nogil=True)
def _information(posteriors: Array, weights: Array, densities: Array) -> Array:
    """The entropy of a feature, less its mean entropy given the class."""
    entropies = -(densities * np.log(densities + 1e-300) * weights).sum(axis=1)
    out = np.zeros((len(posteriors), KINDS.shape[1]))
    for case in range(len(out)):
        for feature in range(out.shape[1]):
            shares = np.zeros(3)
            for label in range(len(KINDS)):
                shares[KINDS[label, feature]] += posteriors[case, label]
            shares /= shares.sum()
            if shares.max() < 1:
                mixture = shares[0] * densities[0] + shares[1] * densities[1]
                mixture += shares[2] * densities[2]
                entropy = -(mixture * np.log(mixture + 1e-300) * weights).sum()
                out[case, feature] = entropy - (shares * entropies).sum()
    return out


METHOD = ExactGreedy
