"""Purchases at random, which any method should beat. Only when to stop is learnt."""

import zlib
from dataclasses import dataclass

import numpy as np

from tafa.core import Array, Look, Predictor, Setup, State, storable
from tafa.trainers.stopping import AdvisedMethod, Adviser, best_per_price, while_unsure


@dataclass(frozen=True)
class Random(AdvisedMethod):
    look = Look("#888888", ".", place=21)

    def learn(self, setup: Setup) -> tuple[Adviser, Predictor]:
        return Lottery(setup.predictor, int(setup.rng("random").integers(2**62))), setup.predictor


@storable("lottery")
@dataclass(frozen=True, eq=False)
class Lottery(Adviser):
    """Draws a feature with a chance in inverse proportion to its price.

    A policy may depend only on the state, so the state seeds the draw. All cases start in the same
    state, and therefore with the same purchase.
    """

    predictor: Predictor
    seed: int

    def advise(self, state: State, offers: Array) -> tuple[Array, Array]:
        rngs = (
            np.random.default_rng([self.seed, zlib.crc32(row.tobytes())]) for row in state.inputs()
        )
        waits = np.array([rng.standard_exponential(len(state.features)) for rng in rngs])
        uncertainty = self.predictor.task.uncertainty(self.predictor.predict(state))
        return while_unsure(best_per_price(1 / waits, offers)[0], uncertainty, offers)


METHOD = Random
