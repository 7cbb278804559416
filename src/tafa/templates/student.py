"""The policy in which a network names the template to follow."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numba import njit

from tafa.core import STOP, Array, Bill, Features, Policy, Prices, State, storable
from tafa.evaluation.first_feature import first_before
from tafa.evaluation.offers import next_price
from tafa.networks.kernels import forward, reveal
from tafa.networks.network import Network
from tafa.templates.policy import next_in_template


@storable("student-policy")
@dataclass(frozen=True, eq=False)
class StudentPolicy(Policy):
    features: Features
    prices: Prices
    first: int
    templates: Array  # (templates, features)
    network: Network  # a logit for each template

    def choose(self, state: State, bill: Bill) -> Array:
        templates = self.templates[self.network(state.inputs()).argmax(axis=1)]
        return first_before(next_in_template(templates, bill), self.first, bill)

    def decide(self, row: Array) -> Array:
        return _decide(row, *self._kernel_arguments)

    @cached_property
    def _kernel_arguments(self) -> tuple[Any, ...]:
        network, prices = self.network, self.prices
        model = tuple(network.weights), tuple(network.biases), self.templates, self.first
        return *model, self.features.starts, prices.price, prices.panel, prices.fee, prices.limit


@njit(cache=True, nogil=True)
def _decide(
    row: Array,
    weights: tuple[Array, ...],
    biases: tuple[Array, ...],
    templates: Array,
    first: int,
    starts: Array,
    price: Array,
    panel: Array,
    fee: Array,
    allowance: float,
) -> Array:
    inputs = np.zeros(len(weights[0]), np.float32)
    paid = inputs[len(row) : len(row) + len(price)]
    order = np.empty(len(price), np.int64)
    for stage in range(len(price)):
        best = first
        if stage or first < 0:
            template, best, best_price = forward(inputs, weights, biases).argmax(), STOP, np.inf
            for feature in range(len(price)):
                if templates[template, feature] and not paid[feature]:
                    offer = next_price(feature, paid, price, panel, fee)
                    if offer <= allowance and offer < best_price:
                        best, best_price = feature, offer
            if best == STOP:
                return order[:stage]
        allowance -= next_price(best, paid, price, panel, fee)
        reveal(inputs, row, best, starts)
        order[stage] = best
    return order
