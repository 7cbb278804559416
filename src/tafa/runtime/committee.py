"""The default's network for answers: one for each fold of the fit, which all vote."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from tafa.core import Array, Features, Predictor, State, Task, storable
from tafa.networks.network import Network

# Keeps the logarithm of every probability finite, and slow denormal numbers out.
LEAST_LOGIT = np.float32(-30)


@storable("network-inputs")
@dataclass(frozen=True, eq=False)
class Inputs:
    """What a network sees of a state. Every input is 0 while its feature is hidden.

    An input is a column, a flag, or a steep ramp across a threshold of a column. A network would
    learn a sharp step only slowly without one.
    """

    features: Features
    source: Array  # a place among the columns, then the flags `present`, then the flags `bought`
    slope: Array
    low: Array  # source × slope is cut off at these two bounds
    high: Array

    @classmethod
    def of(cls, features: Features, table: Array) -> Self:
        """Build from a row for each input, with its source, its slope and its two bounds."""
        slope, low, high = np.ascontiguousarray(table[:, 1:].T, np.float32)
        return cls(features, table[:, 0].astype(int), slope, low, high)

    def __call__(self, state: State) -> Array:
        parts = state.values, state.present, state.bought
        x = np.concatenate(parts, axis=1, dtype=np.float32).take(self.source, axis=1)
        x *= self.slope
        np.minimum(np.maximum(x, self.low, out=x), self.high, out=x)
        x -= self._when_hidden
        return x

    def of_whole(self, x: Array) -> Array:
        """Return the inputs of rows that have all their features."""
        return self(State.reveal(self.features, x, np.ones(len(self.features), bool)))

    @cached_property
    def owner(self) -> Array:
        """The feature of each input."""
        flags = np.arange(len(self.features))
        return np.concatenate([self.features.owner, flags, flags])[self.source]

    @cached_property
    def _when_hidden(self) -> Array:
        return np.clip(np.zeros_like(self.low), self.low, self.high)


@storable("committee")
@dataclass(frozen=True, eq=False)
class Committee(Predictor):
    features: Features
    task: Task
    inputs: Inputs
    network: Network  # its weights are (members, inputs, outputs)

    def predict(self, state: State) -> Array:
        return mean_of_members(self.votes(self.inputs(state)))

    def votes(self, inputs: Array) -> Array:
        """Return each member's predictions, as (members, cases, outputs)."""
        raw = self.network(inputs)
        if self.task.is_regression:
            raw[..., 1] = np.exp(raw[..., 1].clip(-12, 3))
            return raw
        # NumPy reduces a short last axis slowly, so the classes go first.
        odds = raw.T.copy()
        odds -= np.maximum.reduce(odds)
        np.exp(np.maximum(odds, LEAST_LOGIT, out=odds), out=odds)
        odds /= np.add.reduce(odds)
        return odds.T


def mean_of_members(values: Array) -> Array:
    return values[0] if len(values) == 1 else np.add.reduce(values) / len(values)
