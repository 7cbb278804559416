"""Trains one fold's two networks in turns.

The guide learns to answer from the states that the policy reaches. The value network learns what
each purchase is worth to the guide, and so sets the policy for the next turn.
"""

from functools import partial

import numpy as np

from tafa.core import STOP, Array, Problem, Rows
from tafa.core.sampling import tempered
from tafa.methods.auto.exploring import Visits, explore
from tafa.methods.auto.inputs import inputs_for, noise_levels
from tafa.methods.auto.sizes import Sizes
from tafa.methods.auto.walks import USUAL_HOPE, Rules, Walker
from tafa.networks.descent import Descent, new_network, prediction_errors
from tafa.networks.network import Network
from tafa.networks.torch_tools import one_cycle
from tafa.predictors.survey import Survey
from tafa.runtime.committee import Committee
from tafa.runtime.lookahead import LEAST_LOG, ValueNetwork

LEAST_SHARE = 0.2  # of an even share of a batch, for a rare class
BATCHES_PER_DRAW = 10  # Drawing one small batch would take as long as learning from it.
RANDOM_SHARE = 0.15  # of the guide's masks, so that it can answer from any set of features
USES = 3  # the times that the value network sees each state, on average
FIRST_GAIN, FIRST_PROSPECT = 0.05, 0.1  # an untrained network's, as shares of the uncertainty

# The walks meet whatever a rule or a user may bring about.
FORESIGHT = 0.3  # With more, the errors of the prospects would steer them.
OPENED_SHARE, MEAN_OPENING, LONGEST_OPENING = 0.3, 3.3, 8  # So many start with an opening.
KNOWN_SHARE, MOST_KNOWN = 0.1, 12  # So many start with some values known.
GAPS = 0.25  # the chance that a feature is left out of an opening, in `any_states`


class Trainer:
    def __init__(
        self, problem: Problem, found: Survey, sizes: Sizes, rng: np.random.Generator
    ) -> None:
        self.problem, self.sizes, self.rng = problem, sizes, rng
        self.rows, self.shift = tempered(problem.train, problem.task, LEAST_SHARE)
        self.inputs = inputs_for(problem, found)
        self.whole = self.inputs.of_whole(self.rows.x)

        count, is_priced = len(problem.features), problem.prices.alone > 0
        self.barred = is_priced & ~np.isin(np.arange(count), found.kept)
        order, merits = np.argsort(-found.merits, kind="stable"), found.merits * is_priced
        self.order = order[(is_priced & ~self.barred)[order]]
        self.merits = merits / (merits.sum() + 1e-12) + 1e-4

        # Drawing noise is slow, so each draw of rows gets a stretch of this.
        shape = 2 * BATCHES_PER_DRAW * sizes.guide.batch, len(self.inputs.source)
        self.noise = rng.standard_normal(shape, np.float32) * noise_levels(self.inputs, self.rows.x)
        self.answering, self.valuing = self._new_guide(), self._new_values()

    def train(self) -> ValueNetwork:
        phases, guide, values = self.sizes.phases, self.sizes.guide, self.sizes.values
        # The guide has a first turn of twice the length, so that the first gains mean something.
        draws = guide.steps // (phases + 1) // BATCHES_PER_DRAW + 1
        steps, visits, length = values.steps // phases + 1, None, float(LONGEST_OPENING)
        for phase in range(phases):
            for _ in range(draws if phase else 2 * draws):
                self._teach_guide(visits, draws * (phases + 1) * BATCHES_PER_DRAW)
            walked = self.rows.draw(int(steps * values.batch / USES / length) + 1, self.rng)
            walker, known = self._walker(self.whole[walked], FORESIGHT, hope=1)
            visits = explore(walker, known, self.merits, self.rng)
            length = len(visits.case) / len(walked)
            self._teach_values(visits, self.rows.y[walked[visits.case]], steps)
        return self._value_network()

    def any_states(self, rows: Rows) -> Array:
        """Return a mask for each row. Most are where a rule stops, and a third are openings."""
        walker, known = self._walker(self.inputs.of_whole(rows.x), 0, USUAL_HOPE)
        bought, count = walker.play(known), len(self.problem.features)
        places, shape = np.full(count, count), bought[::3].shape
        places[self.order] = range(len(self.order))
        opened = places <= self.rng.geometric(0.25, (shape[0], 1))
        opened &= self.rng.random(shape) > GAPS
        bought[::3] = known[::3] | (self.problem.prices.alone == 0) | opened
        return bought

    def _new_guide(self) -> Descent:
        task, schedule = self.problem.task, self.sizes.guide
        layers = [len(self.inputs.source), schedule.width, schedule.width, task.n_outputs]
        errors = partial(prediction_errors, task.plain)
        return Descent(new_network(layers, self.rng), errors, schedule.weight_decay)

    def _new_values(self) -> Descent:
        """Its last output is a level that all the prospects share. A rare one follows the rest."""
        count, schedule = len(self.problem.features), self.sizes.values
        view = ValueNetwork.view_width(self.inputs, self.problem)
        network = new_network([view, schedule.width, schedule.width, 2 * count + 2], self.rng)
        network.weights[-1] *= 0.1
        network.biases[-1][:count] = np.log(FIRST_GAIN)
        network.biases[-1][-1] = np.log(FIRST_PROSPECT)
        return Descent(network, _poisson_errors, schedule.weight_decay)

    def _value_network(self) -> ValueNetwork:
        """Return a copy of both networks as they stand, in the form that a policy uses."""
        problem, count = self.problem, len(self.problem.features)
        answering, valuing = self.answering.network, self.valuing.network
        answering.biases[-1] += self.shift
        for layers, never in (valuing.weights, 0), (valuing.biases, LEAST_LOG):
            layers[-1][..., count:-1] += layers[-1][..., -1:]
            layers[-1][..., np.flatnonzero(np.tile(self.barred, 2))] = never
            layers[-1] = layers[-1][..., :-1].copy()
        guide = Committee(problem.features, problem.task, self.inputs, _one_member(answering))
        scales = self.sizes.lam_range, problem.prices.typical, self.sizes.blind_loss
        return ValueNetwork(guide, _one_member(valuing), *scales)

    def _walker(self, inputs: Array, foresight: float, hope: float) -> tuple[Walker, Array]:
        """Draw a λ and an opening for each case. The second result marks its known features."""
        rng, cases, count = self.rng, len(inputs), len(self.problem.features)
        least, most = np.log(self.sizes.lam_range)
        lams = np.exp(rng.uniform(least, most, cases))
        lengths = (rng.random(cases) < OPENED_SHARE) * rng.geometric(1 / MEAN_OPENING, cases)
        first = self.order[:LONGEST_OPENING]
        opening = np.where(np.arange(len(first)) < lengths[:, None], first, STOP)
        numbers = np.array([lams, np.full(cases, foresight), np.full(cases, hope)], np.float32)
        rules = Rules(numbers[0], numbers[1], numbers[2], opening, np.zeros((cases, count), bool))
        shares = (
            (rng.random(cases) < KNOWN_SHARE) * rng.random(cases) * min(MOST_KNOWN / count, 0.5)
        )
        known = rng.random((cases, count)) < shares[:, None]
        return Walker(self._value_network(), self.problem, inputs, rules, self.barred), known

    def _teach_guide(self, visits: Visits | None, all_steps: int) -> None:
        """Take the steps of one draw.

        A row is shown under the masks of other rows. Under its own, the guide would learn from
        the mask what the policy had believed, and grow too sure.
        """
        rng, size = self.rng, BATCHES_PER_DRAW * self.sizes.guide.batch
        rows, start = self.rows.draw(size, rng), rng.integers(size)
        inputs, y = self.whole[rows] + self.noise[start : start + size], self.rows.y[rows]
        inputs *= self._masks(visits, size).take(self.inputs.owner, axis=1)
        for first in range(BATCHES_PER_DRAW):
            rate = self.sizes.guide.rate * one_cycle((self.answering.steps + 1) / (all_steps + 1))
            self.answering.step(inputs[first::BATCHES_PER_DRAW], y[first::BATCHES_PER_DRAW], rate)
        self._shrink_features(BATCHES_PER_DRAW * rate * self.sizes.sparsity)

    def _masks(self, visits: Visits | None, size: int) -> Array:
        """Most are states of the last walks, of which half have one more purchase."""
        rng, count = self.rng, len(self.problem.features)
        masks = rng.random((size, count), np.float32) < rng.random((size, 1), np.float32) ** 1.5
        if visits is not None:
            states = rng.integers(len(visits.case), size=int((1 - RANDOM_SHARE) * size))
            masks[: len(states)] = visits.bought[states]
            tried = visits.tries[states[::2], rng.integers(visits.tries.shape[1])]
            masks[np.arange(0, len(states), 2), tried] = True
        return masks

    def _shrink_features(self, strength: float) -> None:
        """Take a step of the group lasso, so that a feature of noise loses all its weights."""
        weights, owner = self.answering.current.weights[0], self.inputs.owner
        squares = np.bincount(owner, np.square(weights).sum(axis=1))
        norms = np.sqrt(squares[owner] / np.bincount(owner)[owner])
        factors = 1 - strength * norms.mean() / (norms + 1e-6)
        weights *= np.maximum(factors, 0.25, dtype=np.float32)[:, None]

    def _teach_values(self, visits: Visits, y: Array, steps: int) -> None:
        """The rows were drawn with a rare class made commoner, and their weights undo that."""
        schedule, all_steps = self.sizes.values, steps * self.sizes.phases
        odds = 1 if self.problem.task.is_regression else np.exp(self.shift)[y, None]
        weights = visits.weights * odds / self.sizes.blind_loss
        parts = visits.outputs, weights * visits.targets, weights * visits.uncertainty[:, None]
        wanted = np.stack(parts, axis=1, dtype=np.float32)
        for batch in self.rng.integers(len(wanted), size=(steps, schedule.batch)):
            rate = schedule.rate * one_cycle((self.valuing.steps + 1) / (all_steps + 1))
            self.valuing.step(visits.view[batch], wanted[batch], rate)


def _one_member(network: Network) -> Network:
    return Network([x[None] for x in network.weights], [x[None, None] for x in network.biases])


def _poisson_errors(logs: Array, wanted: Array) -> Array:
    """Return the slopes of a Poisson loss, which is least at the mean and keeps small values exact.

    For each state, `wanted` has some outputs, their targets, and what an output of 0 stands for.
    """
    outputs, targets, scales = wanted[:, 0].astype(int), wanted[:, 1], wanted[:, 2]
    states, is_prospect = np.arange(len(logs))[:, None], outputs[0] >= (logs.shape[1] - 2) // 2
    own = logs[states, outputs] + logs[:, -1:] * is_prospect
    errors = np.exp(own.clip(LEAST_LOG, 1.5)) * scales - targets
    errors = np.where(own < -10, np.minimum(errors, 0), errors)  # A target of 0 has no logarithm.
    slopes = np.zeros_like(logs)
    slopes[states, outputs], slopes[:, -1] = errors, errors @ is_prospect
    return slopes
