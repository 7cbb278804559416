"""A masked MLP that also sees on which side of some thresholds each value lies.

A network learns a sharp step slowly, and trees find one at once. So a few trees propose thresholds,
and each becomes a further input of its feature: a steep ramp from −1 to 1.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np
from numba import njit

from tafa.core import Array, Features, Predictor, Rows, State, Task, storable
from tafa.core.sampling import Sampler
from tafa.networks.descent import Descent, prediction_errors
from tafa.networks.kernels import forward, from_raw
from tafa.networks.network import Network
from tafa.networks.torch_tools import one_cycle
from tafa.predictors.mlp import MaskedMLP

HALF_WIDTH = 0.3  # of a ramp, in standard deviations
CHECKS, CHECK_ROWS = 8, 2000  # of the loss on held-out rows, in a run
BATCHES_PER_DRAW = 10


@storable("binned-mlp")
@dataclass(frozen=True, eq=False)
class BinnedMLP(Predictor):
    features: Features
    task: Task
    network: Network  # over the inputs below, then the masks of `State.inputs`
    source: Array  # ascending: the encoded column behind each input
    centre: Array  # of each input's ramp, or NaN if the input is the column itself
    batch: int
    rate: float
    weight_decay: float

    is_tunable = True

    def predict(self, state: State) -> Array:
        inputs = self._inputs(state.values, state.bought, state.present)
        if len(inputs) == 1:  # a live case, for which NumPy's overhead would be most of the time
            return from_raw(forward(inputs[0], *self._layers), self.task.is_regression)[None]
        return self.task.from_raw(self.network(inputs))

    def predict_one(self, row: Array, bought: Array) -> Array:
        return self._plain.predict_one(self._widened(row), bought)

    def predict_ahead(self, x: Array, bought: Array, tries: Array) -> Array:
        return self._plain.predict_ahead(self._widened(x), bought, tries)

    def subset_losses(self, rows: Rows, subsets: Array) -> Array:
        return self._plain.subset_losses(Rows(self._widened(rows.x), rows.y), subsets)

    def tuned(
        self,
        train: Sampler,
        held_out: tuple[Rows, Array],
        steps: int,
        rng: np.random.Generator,
        device: str,
        thorough: bool = False,
    ) -> Self:
        return self.trained(train, held_out, steps, self.rate / 2, rng) if steps else self

    def trained(
        self,
        train: Sampler,
        held_out: tuple[Rows, Array],
        steps: int,
        rate: float,
        rng: np.random.Generator,
    ) -> Self:
        """With the weights that `held_out` preferred along the way, which may be its own."""
        held, held_masks = held_out[0][:CHECK_ROWS], held_out[1][:CHECK_ROWS]
        checked = self._masked(held, held_masks)

        def loss(network: Network) -> float:
            return held.mean(self.task.loss(self.task.from_raw(network(checked)), held.y))

        descent = Descent(self.network, partial(prediction_errors, self.task), self.weight_decay)
        networks = [self.network]
        draws = -(-steps // BATCHES_PER_DRAW)
        for left in reversed(range(draws)):
            rows, masks = train(rng, self.batch * BATCHES_PER_DRAW)
            inputs = self._masked(rows, masks)
            for first in range(BATCHES_PER_DRAW):
                batch = slice(first, None, BATCHES_PER_DRAW)
                progress = (descent.steps + 1) / (draws * BATCHES_PER_DRAW + 1)
                descent.step(inputs[batch], rows.y[batch], rate * one_cycle(progress))
            if left % max(draws // CHECKS, 10) == 0:
                networks.append(descent.network)
        return replace(self, network=min(networks, key=loss))

    def _masked(self, rows: Rows, bought: Array) -> Array:
        is_empty = np.isnan(rows.x.take(self.features.starts[:-1], axis=1))
        return self._inputs(rows.x, bought, bought & ~is_empty)

    def _inputs(self, x: Array, bought: Array, present: Array) -> Array:
        # Copies in one layout, so that the kernel is compiled once.
        x, bought, present = x.copy(), bought.copy(), present.copy()
        inputs = np.empty((len(x), len(self.network.weights[0])), np.float32)
        _fill(inputs, x, bought, present, self.source, self._plain.features.owner, *self._ramps)
        return inputs

    def _widened(self, x: Array) -> Array:
        shift, slope, bound = self._ramps
        return np.minimum(np.maximum((x.take(self.source, axis=-1) - shift) * slope, -bound), bound)

    @cached_property
    def _layers(self) -> tuple[tuple[Array, ...], tuple[Array, ...]]:
        return tuple(self.network.weights), tuple(self.network.biases)

    @cached_property
    def _ramps(self) -> tuple[Array, ...]:
        """Each input is (its column − shift) × slope, cut off at ± bound."""
        is_plain = np.isnan(self.centre)
        slope, bound = np.where(is_plain, 1, 1 / HALF_WIDTH), np.where(is_plain, np.inf, 1)
        return tuple(each.astype(np.float32) for each in (np.nan_to_num(self.centre), slope, bound))

    @cached_property
    def _plain(self) -> MaskedMLP:
        """The same network, on rows that have been widened."""
        widths = np.bincount(self.features.owner[self.source]).tolist()
        wide = Features.of(self.features.names, widths, self.features.has_blanks)
        return MaskedMLP(wide, self.task, self.network)


@njit(cache=True, nogil=True)
def _fill(
    inputs: Array,
    x: Array,
    bought: Array,
    present: Array,
    source: Array,
    owner: Array,
    shift: Array,
    slope: Array,
    bound: Array,
) -> None:
    """`State.inputs` of the widened rows. Unsigned indices spare a test for negative ones."""
    wide, count = len(source), bought.shape[1]
    for case in range(len(x)):
        for j in range(wide):
            value = (x[case, np.uint64(source[j])] - shift[j]) * slope[j]
            value = min(max(value, -bound[j]), bound[j])
            inputs[case, j] = value if present[case, np.uint64(owner[j])] else np.float32(0)
        for j in range(count):
            inputs[case, np.uint64(wide + j)] = bought[case, j]
        for j in range(inputs.shape[1] - wide - count):
            inputs[case, np.uint64(wide + count + j)] = present[case, j]
