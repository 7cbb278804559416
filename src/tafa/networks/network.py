"""A trained ReLU network as plain arrays, so that deciding needs no torch."""

from dataclasses import dataclass

import numpy as np

from tafa.core import Array, storable


@storable("network")
@dataclass(frozen=True, eq=False)
class Network:
    """Dense layers with a ReLU between each two."""

    weights: list[Array]  # each (inputs, outputs), float32, C order
    biases: list[Array]

    def __call__(self, x: Array) -> Array:
        for weight, bias in zip(self.weights[:-1], self.biases[:-1], strict=True):
            x = x @ weight
            x += bias
            np.maximum(x, np.zeros(x.shape[-1], x.dtype), out=x)  # much faster than with a plain 0
        return x @ self.weights[-1] + self.biases[-1]
