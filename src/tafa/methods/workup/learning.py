"""Trains the gain network on the orders that it would place itself, and on some that stray."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tafa.core import Array, Problem, Rows, Setup, State
from tafa.core.sampling import over_subsets
from tafa.methods.workup.gains import GainNetwork
from tafa.networks.descent import Descent, new_network
from tafa.networks.torch_tools import one_cycle
from tafa.predictors.tuning import Tuner

PHASES, TUNING_PHASES = 10, (2, 5)  # each phase walks anew, and these first tune the predictor
BATCH, USES, RATE, WEIGHT_DECAY = 256, 3, 0.006, 0.1  # a state is learnt from USES times
TRIES, STRAY, KNOWN = 6, 0.1, 0.15
FIRST_SHARE = 0.05  # of the uncertainty, that every test gains before training
CHECK_ROWS = 2000


class Schedule(NamedTuple):
    horizon: int
    width: int
    steps: int
    tuning_steps: int


class Visits(NamedTuple):
    """States of some walks."""

    row: Array
    seen: Array  # the features whose results are in
    ordered: Array  # those whose results are still to come
    inputs: Array
    uncertainty: Array
    tries: Array  # (states, tries) features whose gains are to be learnt


def learn(setup: Setup, schedule: Schedule) -> GainNetwork:
    problem, rng = setup.problem, setup.rng("workup")
    features, task, train = problem.features, problem.task, problem.train
    inputs = features.n_inputs + (2 * task.n_classes or 2) + 1 + len(features)
    network = new_network([inputs, schedule.width, schedule.width, len(features)], rng)
    network.biases[-1][:] = np.log(FIRST_SHARE)
    net = GainNetwork(setup.predictor, problem.prices, network, schedule.horizon)
    descent, steps = Descent(network, _poisson_slopes, WEIGHT_DECAY), -(-schedule.steps // PHASES)
    for phase in range(PHASES):
        if phase in TUNING_PHASES and net.predictor.should_tune(schedule.tuning_steps):
            net = _tuned(setup, net, schedule.tuning_steps // len(TUNING_PHASES), rng)
        visits = _visits(problem, net, train, steps * BATCH // USES, rng)
        both = np.concatenate([visits.inputs, visits.ordered], axis=1, dtype=np.float32)
        targets = _targets(net, train, visits)
        for _ in range(steps):
            batch, progress = rng.integers(len(both), size=BATCH), descent.steps + 1
            descent.step(
                both[batch], targets[batch], RATE * one_cycle(progress / (PHASES * steps + 1))
            )
        net = replace(net, network=descent.network)
    return net


def _visits(
    problem: Problem, net: GainNetwork, rows: Rows, count: int, rng: np.random.Generator
) -> Visits:
    """Each step adds a test to the order, and now and then the order's results come in.

    Of the states, those with more uncertainty are kept more often.
    """
    row, prices = rows.draw(2 * count // net.horizon + 1, rng), problem.prices
    x, shape, cases = rows.x[row], (len(row), len(problem.features)), np.arange(len(row))
    known_shares = (rng.random(len(x)) < KNOWN) * rng.random(len(x)) * net.horizon / shape[1] / 2
    seen = rng.random(shape) < known_shares[:, None]
    paid, pace, steps = np.zeros(shape, bool), rng.uniform(0.03, 0.55, len(x)), []
    for _ in range(net.horizon):
        inputs, uncertainty = net.inputs(State.reveal(problem.features, x, seen))
        ordered, offers = paid & ~seen, np.where(seen | paid, np.inf, prices.next_price(paid))
        offers[:, prices.alone > prices.limit] = np.inf
        merits = net.merits(net.gains(net.first_layer(inputs, ordered), uncertainty), offers)
        tries = _tries(merits, seen | paid, rng)
        steps.append(Visits(row, seen, ordered, inputs, uncertainty, tries))
        paid[cases, np.where(rng.random(len(x)) < STRAY, tries[:, -1], tries[:, 0])] = True
        seen = seen | (paid & (rng.random(len(x)) < pace)[:, None])
    visits = Visits(*map(np.concatenate, zip(*steps, strict=True)))
    keys = rng.exponential(size=len(visits.row)) / np.sqrt(visits.uncertainty)
    return Visits(*(each[keys.argsort()[:count]] for each in visits))


def _tries(merits: Array, taken: Array, rng: np.random.Generator) -> Array:
    """Most are drawn by the square of their merit, and the last two evenly."""
    count = min(TRIES, merits.shape[1])
    keys = rng.exponential(size=merits.shape) / (np.square(merits, dtype=float) + 1e-200)
    by_merit = keys.argsort(axis=1)[:, : max(count - 2, 1)]
    keys = rng.random(merits.shape) + taken
    np.put_along_axis(keys, by_merit, 2, axis=1)
    return np.hstack([by_merit, keys.argsort(axis=1)[:, : count - by_merit.shape[1]]])


def _targets(net: GainNetwork, rows: Rows, visits: Visits) -> Array:
    """(states, 2, features): the gains of the tries, and the uncertainty at the tries alone.

    A gain is measured as how far the prediction moves, which is far less noisy than the real loss.
    """
    task, bought = net.predictor.task, visits.seen | visits.ordered
    before, *afters = net.predictor.predict_ahead(rows.x[visits.row], bought, visits.tries)
    targets = np.zeros((len(bought), 2, bought.shape[1]), np.float32)
    for tried, after in zip(visits.tries.T, afters, strict=True):
        states = np.flatnonzero(~bought[np.arange(len(bought)), tried])
        targets[states, 0, tried[states]] = task.divergence(after, before)[states]
        targets[states, 1, tried[states]] = visits.uncertainty[states]
    return targets


def _poisson_slopes(logs: Array, targets: Array) -> Array:
    """That loss is least at the mean, and keeps small gains exact."""
    slopes = np.exp(logs.clip(-16, 2)) * targets[:, 1] - targets[:, 0]
    return np.where(logs < -12, np.minimum(slopes, 0), slopes)


def _tuned(setup: Setup, net: GainNetwork, steps: int, rng: np.random.Generator) -> GainNetwork:
    """Any row is paired with any set, or the predictor would read a hint into the set itself."""
    problem, tuner = setup.problem, Tuner(setup, net.predictor)
    visits = _visits(problem, net, problem.train, 2 * CHECK_ROWS, rng)
    sets = np.vstack([visits.seen, visits.seen | visits.ordered])
    held_out = over_subsets(tuner.valid, sets)(rng, CHECK_ROWS)
    train = over_subsets(tuner.train, sets)
    return replace(net, predictor=tuner.tuned(train, held_out, steps, rng))
