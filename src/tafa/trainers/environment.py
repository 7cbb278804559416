"""Acquisition as a batched environment for reinforcement learning."""

import numpy as np

from tafa.core import Array, Setup
from tafa.evaluation.episodes import Episodes
from tafa.evaluation.first_feature import NONE


class Environment:
    """Training rows in parallel, each replaced by a fresh one when it stops.

    The actions are the features, then stop. A purchase pays −λ × its price, and stopping pays
    minus the loss of the frozen predictor. With `shaping`, each purchase is paid the loss it
    removes and stopping pays nothing: a return changes only by the loss at the start.
    """

    def __init__(
        self,
        setup: Setup,
        lam: float,
        first: int = NONE,
        size: int = 256,
        rng: np.random.Generator | None = None,
        shaping: bool = False,
    ) -> None:
        self.problem, self.predictor = setup.problem, setup.predictor
        self.lam, self.first, self.shaping = lam, first, shaping
        self.rng = rng or setup.rng("environment")
        self.stop = len(self.problem.features)
        self.rows = np.zeros(size, np.int64)
        self.episodes = Episodes(
            self.problem.features, self.problem.prices, self.problem.train.x[self.rows]
        )
        self._loss = np.zeros(size)
        self._restart(np.arange(size))
        self._observe()

    def step(self, actions: Array) -> tuple[Array, Array]:
        """Each case's reward, and whether it stopped. `inputs` and `legal` then move on."""
        done = actions == self.stop
        buying, stopping = np.flatnonzero(~done), np.flatnonzero(done)
        rewards = np.zeros(len(actions), np.float32)
        if not self.shaping and len(stopping):
            rewards[stopping] = -self._losses(stopping)
        rewards[buying] = -self.lam * self.episodes.buy(buying, actions[buying])
        self._restart(stopping)
        before = self._loss
        self._observe()
        rewards[buying] += (before - self._loss)[buying]
        return rewards, done

    def _restart(self, cases: Array) -> None:
        self.rows[cases] = self.problem.train.draw(len(cases), self.rng)
        self.episodes.restart(cases, self.problem.train.x[self.rows[cases]])
        if self.first != NONE:
            self.episodes.buy(cases, np.full(len(cases), self.first))

    def _observe(self) -> None:
        self._state = self.episodes.state()
        self.inputs = self._state.inputs()
        self.legal = np.ones((len(self.rows), self.stop + 1), bool)
        np.isfinite(self.episodes.bill().offers, out=self.legal[:, :-1])
        if self.shaping:
            self._loss = self._losses(slice(None))

    def _losses(self, cases: Array | slice) -> Array:
        predictions = self.predictor.predict(self._state[cases])
        return self.problem.task.loss(predictions, self.problem.train.y[self.rows[cases]])
