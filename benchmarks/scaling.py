"""Time and memory against the number of training rows, on generated tables."""

from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from benchmarks.measure import NOISE, Ratio, peak_bytes, seconds
from tafa.core import Setup
from tafa.methods import registry
from tafa.methods.tafa import Tafa
from tafa.predictors.fitting import PredictorSettings, fit_mlp
from tests import problems

SIZES = {"10k": 10_000, "100k": 100_000, "1M": 1_000_000}
LINEAR = 10 * NOISE  # the time for ten times the rows


def measures():
    return [search, decision]


def search():
    method = Tafa(candidates=2000, search_rows=None, pooled_lams=())
    searches = [partial(method.select, problems.cube(2 * n), None, 0.06) for n in (20_000, 2000)]
    # Ten small searches last as long as one large one, so a quick spell cannot favour either.
    large, ten_small = seconds(searches[0], lambda: [searches[1]() for _ in range(10)])
    yield Ratio("search: time at 20k rows / 2k", large, ten_small / 10, at_most=LINEAR)
    yield Ratio("search: memory at 20k rows / 2k", *map(peak_bytes, searches), at_most=10, unit="B")


def decision():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(SIZES["1M"] * 3 // 2, 10))
    problem = problems.make_problem(
        x, (x @ np.linspace(1, 0.3, 10) > 0).astype(int), first_feature=0
    )
    problem = replace(problem, valid=problem.valid[:300])
    predictor = fit_mlp(problem, PredictorSettings(width=32, steps=1000), rng)
    method = Tafa(templates=32, pooled_lams=(), tuning_steps=0)
    fitted = registry.fit(method, Setup(problem, predictor), 0.01).policy
    # A policy stops only on a complete template, so these make it buy at least four features.
    large = fitted.templates.sum(axis=1) >= 4
    rows, tasks, memory = list(problem.valid.x), [], {}
    fitted.decide(rows[0])  # compiling takes memory too
    for name, size in SIZES.items():
        table = {
            "rows": fitted.rows[:size],
            "x": fitted.x[:size],
            "losses": fitted.losses[:size, large],
        }
        policy = replace(fitted, templates=fitted.templates[large], **table)
        memory[name] = peak_bytes(partial(policy.decide, rows[0]))  # with building the index
        tasks.append(lambda policy=policy: list(map(policy.decide, rows)))
    totals = seconds(*tasks, repeats=25)
    times = {name: total / len(rows) for name, total in zip(SIZES, totals, strict=True)}
    for small, big in pairwise(SIZES):
        label = f"at {big} rows / {small}"
        yield Ratio(f"decision: time {label}", times[big], times[small], at_most=LINEAR)
        yield Ratio(f"decision: memory {label}", memory[big], memory[small], at_most=10, unit="B")
    yield Ratio("decision: time at 1M rows / 10k", times["1M"], times["10k"], at_most=40 * NOISE)
