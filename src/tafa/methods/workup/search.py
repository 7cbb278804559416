"""Chooses the first round and the later rounds' λ, by playing all the rounds out on some rows."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from tafa.core import STOP, Problem, Rows, Setup, State
from tafa.evaluation.rollout import acquire
from tafa.methods.workup.gains import GainNetwork
from tafa.methods.workup.policy import WorkupPolicy

CAUTIONS, HOPES = (1.0, 0.7, 1.5, 2.5), (1.0, 0.6, 0.3)  # multiples of λ: last round, earlier ones
PROMISING, FINALISTS = 16, 3  # tests that may be added; candidates that get all the rows
STARTS, SCREENING_SHARE = 6, 0.15
HURDLE = 1.0  # that a change must gain, in units of 1 / rows


def best_policy(
    setup: Setup, net: GainNetwork, lam: float, search_rows: int, passes: int
) -> WorkupPolicy:
    problem, rng = setup.problem, setup.rng("opening")
    rows = Rows.join(problem.valid, problem.train.sample(search_rows, rng))[:search_rows]
    few, prices = rows[: int(SCREENING_SHARE * len(rows)) + 100], problem.prices
    free, count = np.flatnonzero(prices.alone == 0), len(problem.features)
    best, least = WorkupPolicy(net, free, lam, HOPES[1] * lam), np.inf
    evidence = rows.target_evidence(problem.task)

    def improved(candidates: list[WorkupPolicy]) -> bool:
        nonlocal best, least
        if len(candidates) > 2 * FINALISTS:
            candidates = sorted(candidates, key=lambda x: total(problem, x, few, lam))[:FINALISTS]
        totals = [total(problem, each, rows, lam) for each in candidates]
        if is_better := min(totals, default=np.inf) < least - HURDLE / evidence:
            best, least = candidates[np.argmin(totals)], min(totals)
        return is_better

    def opening_with(openings: Iterator[list[int]]) -> list[WorkupPolicy]:
        """Each takes along what is then free."""
        masks = (
            np.array([np.isin(np.arange(count), each) for each in openings]).reshape(-1, count) > 0
        )
        if problem.max_rounds:
            masks |= prices.next_price(masks) == 0
        masks = np.unique(masks | (prices.alone == 0), axis=0)
        fitting = masks[prices.cost(masks) <= prices.limit]
        return [replace(best, opening=np.flatnonzero(each)) for each in fitting]

    improved(opening_with(_starts(problem, net, lam, with_singles=passes > 0)))
    for _ in range(passes if problem.max_rounds else 0):
        if not improved(opening_with(_changes(problem, net, best.opening.tolist()))):
            break
    cautions = CAUTIONS if problem.max_rounds else CAUTIONS[:1]
    hopes = HOPES if problem.max_rounds not in (1, 2) else HOPES[1:2]
    if passes and problem.max_rounds != 1:
        pairs = product(cautions, hopes)
        improved([replace(best, last_lam=a * lam, earlier_lam=b * lam) for a, b in pairs])
    return best


def total(problem: Problem, policy: WorkupPolicy, rows: Rows, lam: float) -> float:
    """Loss and charges. Half of the loss is what the predictor expects, which has less noise."""
    task, bought = problem.task, acquire(policy, problem, rows.x).bought
    predictions = policy.network.predictor.predict(State.reveal(problem.features, rows.x, bought))
    loss = (task.loss(predictions, rows.y) + task.uncertainty(predictions)) / 2
    return float(rows.mean(loss + lam * problem.prices.cost(bought)))


def _starts(
    problem: Problem, net: GainNetwork, lam: float, with_singles: bool
) -> Iterator[list[int]]:
    """Some beginnings of a hopeful plan, and single tests, one of which may say what to do next."""
    state = _nothing_seen(problem)
    plan = net.plans(state, problem.prices.bill(*[state.bought] * 3), lam / 3)[0]
    plan = plan[plan != STOP].tolist()[: None if problem.max_rounds else 1]
    sizes = np.linspace(0, len(plan), min(len(plan) + 1, STARTS)).round().astype(int)
    yield from (plan[:size] for size in sizes)
    if with_singles:
        yield from ([each] for each in _promising(problem, net, []))


def _changes(problem: Problem, net: GainNetwork, opening: list[int]) -> Iterator[list[int]]:
    """A test or a whole panel more or less, or one test in the place of another."""
    promising = _promising(problem, net, opening)
    panels = [np.flatnonzero(members).tolist() for members in problem.prices.members.T]
    for group in (*([each] for each in [*opening, *promising]), *panels):
        if set(group) & set(opening):
            yield [each for each in opening if each not in group]
        if set(group) & set(promising):
            yield [*opening, *group]
    for dropped in (each for each in opening if problem.prices.price[each]):
        rest = [each for each in opening if each != dropped]
        others = [each for each in _promising(problem, net, rest) if each != dropped]
        yield [*rest, *others[:1]]


def _promising(problem: Problem, net: GainNetwork, opening: list[int]) -> list[int]:
    state = _nothing_seen(problem)
    ordered = np.isin(np.arange(len(problem.features)), opening)[None]
    inputs, uncertainty = net.inputs(state)
    offers = problem.prices.bill(ordered, ordered, ordered).offers
    merits = net.merits(net.gains(net.first_layer(inputs, ordered), uncertainty), offers)[0]
    return [int(each) for each in np.argsort(-merits)[:PROMISING] if merits[each] > 0]


def _nothing_seen(problem: Problem) -> State:
    nothing = np.zeros(len(problem.features), bool)
    return State.reveal(problem.features, problem.train.x[:1], nothing)
