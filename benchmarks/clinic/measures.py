"""The figures for costs of errors, for rounds, for moves along the curve and for intervals."""

import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.clinic.exact import PROBLEMS, under_rules
from benchmarks.default import scoring
from benchmarks.default.rivals import SIZES, Boosting
from benchmarks.default.tables import TABLES, Table
from tafa import AcquisitionClassifier
from tafa.data.datasets.cube import Cube
from tafa.data.user.names import match_prices

LIMITS = 1, 2, None
EXACT_ROWS = 8000
ICU_PRICES = Path(__file__).parents[2] / "docs/icu/prices.csv"
MISSED, FALSE_ALARM = 5000, 500
ROUNDS_LAMS = {"cube": 0.06, "thyroid": 0.01}  # for a mean price of 1
REGRESSIONS = "air", "cars", "diabetes", "energy", "housing", "orders", "red-wine"
COVERAGES = 0.8, 0.9, 0.95


def excess_over_optimum(name: str, seed: int) -> list[float]:
    """As a share of it, under each limit on the rounds."""
    problem, found = PROBLEMS[name], []
    x, y = problem.sample(EXACT_ROWS, np.random.default_rng(seed))
    for limit in LIMITS:
        given = {"prices": problem.prices, "error_costs": problem.error_costs, "max_rounds": limit}
        model = AcquisitionClassifier(**given, random_state=0).fit(x, y)
        found.append(problem.expected_total(model) / problem.optimum(limit) - 1)
    return found


def excess_under_rules(name: str, seed: int) -> list[float]:
    """As a share of it: with referral, with a prerequisite, and with a test unavailable."""
    x, y = PROBLEMS[name].sample(EXACT_ROWS, np.random.default_rng(seed))
    return [
        each.expected_total(AcquisitionClassifier(**each.settings, random_state=0).fit(x, y))
        / each.optimum(None)
        - 1
        for each in under_rules(PROBLEMS[name]).values()
    ]


def icu_split(split: int) -> tuple[Table, Table]:
    """All the rows that are not for training are for testing."""
    table = TABLES["physionet"]()
    ((train, _),) = table.splits(split)
    return train, table.rows(np.setdiff1d(table.x.index, train.x.index))


def on_icu(split: int) -> dict[str, dict[str, float]]:
    """By policy, the test rows' mean tests plus errors, and what else a clinic would ask."""
    train, test = icu_split(split)
    given = {"prices": ICU_PRICES, "error_costs": {1: MISSED, 0: FALSE_ALARM}, "random_state": 0}
    found = _icu_rivals(train, test)
    for name, limit in {"with draws for the blanks": None, "with draws, in two rounds": 2}.items():
        model = AcquisitionClassifier(**given, max_rounds=limit).fit(train.x, train.y)
        found[name] = _icu_figures(test, model.acquire(test.x))
    found["its protocol"] = _icu_figures(test, model.protocol().acquire(test.x))
    model = AcquisitionClassifier(**given, informative_blanks=True).fit(train.x, train.y)
    found["the default"] = _icu_figures(test, model.acquire(test.x))
    return found


def _icu_figures(test: Table, answers: pd.DataFrame) -> dict[str, float]:
    alarms, died = answers["prediction"].to_numpy() == 1, test.y == 1
    errors = MISSED * (died & ~alarms) + FALSE_ALARM * (alarms & ~died)
    figures = {"tests": answers["cost"], "errors": errors, "rounds": answers["rounds"]}
    return {key: float(np.mean(each)) for key, each in (figures | {"found": alarms[died]}).items()}


def _icu_rivals(train: Table, test: Table) -> dict[str, dict[str, float]]:
    """Each gets the threshold that is best on the test rows, which no real rival could know.

    The fixed set is the best on those rows too, among the beginnings of three rankings.
    """
    prices, boosting = match_prices(list(train.x), ICU_PRICES, None, None), Boosting(train, test)
    everything = np.arange(len(prices.price))

    def figures(columns: np.ndarray) -> dict[str, float]:
        risks = boosting.with_columns(columns)[:, 1] if len(columns) else np.zeros(len(test.y))
        bill = {"cost": prices.cost(np.isin(everything, columns)), "rounds": len(columns) > 0}
        bars = [-1, *np.quantile(risks, np.linspace(0, 1, 201))]
        options = (pd.DataFrame({"prediction": risks > bar} | bill) for bar in bars)
        return min((_icu_figures(test, each) for each in options), key=total)

    gains, sets = boosting.gains(), {}
    for price in (prices.alone + 1e-9, np.sqrt(prices.alone + 1e-9), prices.price + 1):
        for size in SIZES:
            chosen = np.isin(everything, np.argsort(-gains / price)[:size])
            chosen |= prices.next_price(chosen) == 0
            sets[chosen.tobytes()] = np.flatnonzero(chosen)
    return {
        "buying nothing": figures(everything[:0]),
        "boosted trees on everything": figures(everything),
        "boosted trees on the best fixed set": min(map(figures, sets.values()), key=total),
    }


def total(figures: dict[str, float]) -> float:
    return figures["tests"] + figures["errors"]


def rewards_by_rounds(name: str, split: int) -> list[float]:
    """Under each limit on the rounds."""
    if name == "cube":
        cube = Cube(rows=20_000).table(Path(), np.random.default_rng(split))
        table = Table(pd.DataFrame(cube.x), cube.y)
        train, test = table.rows(np.arange(10_000)), table.rows(np.arange(10_000, 20_000))
    else:
        ((train, test),) = TABLES[name]().splits(split)
    lam, found = ROUNDS_LAMS[name] / train.price.mean(), []
    for limit in LIMITS:
        model = AcquisitionClassifier(
            lam=lam, prices=train.prices, max_rounds=limit, random_state=0
        )
        bills = scoring.bills(model.fit(train.x, train.y), train, test)
        found.append(float(bills.rewards(lam).mean()))
    return found


def moves(name: str) -> dict[str, dict[str, float]]:
    """`at` beside a new fit: for three times the λ, and ten times the commonest test's price."""
    train, test = next(TABLES[name]().splits(scoring.SPLIT))
    model, found = scoring.fitted(train, 0.01)[0], {}
    commonest = model.acquire(train.x)["features"].explode().mode()[0]
    dearer = (train.price * np.where(train.x.columns == commonest, 10, 1)).tolist()
    for kind, change in {"lam": 3 * model.lam_, "prices": dearer}.items():
        start = time.process_time()
        moved = model.at(**{kind: change})
        seconds = time.process_time() - start
        refitted = type(model)(**model.get_params() | {kind: change}).fit(train.x, train.y)
        ours, theirs = (
            scoring.bills(x, train, test).rewards(moved.lam_) for x in (moved, refitted)
        )
        found[kind] = {"seconds": seconds, "lead": float((ours - theirs).mean())}
    return found


def coverage(name: str) -> list[float]:
    """The share of the test rows that each interval holds."""
    hits = []
    for train, test in TABLES[name]().splits(scoring.SPLIT):
        model = scoring.fitted(train, 0.01)[0]
        ends = [model.predict_interval(test.x, each).T for each in COVERAGES]
        hits.append([(low <= test.y) & (test.y <= high) for low, high in ends])
    return np.hstack(hits).mean(axis=1).tolist()
