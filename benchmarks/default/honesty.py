"""Whether the intervals that a model states hold on fresh rows, over many kinds of records."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.default import records, scoring
from benchmarks.default.tables import LAMS
from tafa import AcquisitionClassifier, AcquisitionRegressor

SEEDS = range(200)
SIZES = {150: 0.35, 400: 0.35, 1000: 0.25, 3000: 0.05}  # rows, and the share of the fits
OFTEN = 0.35  # the share of the fits with each of groups, known values, rounds and a budget
COVERAGE = 0.9
# The fresh rows must far outnumber the recorded ones, or their own noise would count as a miss.
FRESH_FOR_EACH, LEAST_FRESH, INTERVAL_ROWS = 8, 4000, 2000
ROUNDING = 1e-6  # A fixed set's cost has no margin, and must still be able to equal itself.
FURTHEST = 3  # in margins. One miss of a tiny margin would otherwise swamp a mean.


def one_fit(seed: int) -> dict:
    """Return the conditions that this seed draws, what the model states, and what it then does."""
    rng, is_regression = np.random.default_rng(seed), bool(seed % 2)
    population = records.Population.random(is_regression, rng)
    rows = int(rng.choice(list(SIZES), p=list(SIZES.values())))
    blanks_by, weights_by = (rng.choice([None, None, *records.CAUSES]) for _ in range(2))
    has = {key: rng.random() < OFTEN for key in ("groups", "known values", "rounds", "a budget")}

    x, y, weights, groups = records.sample(population, rows, weights_by, has["groups"], rng)
    if blanks_by:
        dear = list(rng.choice(x.columns[1:], 3, replace=False))
        x = records.with_blanks(x, y, dear, records.CHEAP, blanks_by, rng)
    kind = AcquisitionRegressor if is_regression else AcquisitionClassifier
    model = kind(**_settings(x.shape[1], has, rng), random_state=seed).fit(x, y, weights, groups)

    fresh = population.draw(np.arange(max(FRESH_FOR_EACH * rows, LEAST_FRESH)), rng)
    found = {"seed": seed, "stated": scoring.stated(model)}
    if is_regression:
        known = list(rng.choice(x.columns, rng.integers(1, 3) * has["known values"], replace=False))
        found["real"] = _of_numbers(model, *fresh, np.cov(y, aweights=weights, ddof=0), known)
    else:
        found["real"], has["known values"] = _of_classes(model, *fresh), False
    has |= {f"blanks by {blanks_by}": blanks_by, f"weights by {weights_by}": weights_by}
    task = "regression" if is_regression else "classification"
    return found | {"conditions": [task, f"{rows:,} rows", *filter(has.get, has)]}


def _settings(features: int, has: dict[str, bool], rng: np.random.Generator) -> dict:
    prices = [0.2, *rng.choice([0.5, 1, 2], features - 1).tolist()]
    settings = {"prices": prices, "max_rounds": int(rng.integers(1, 3)) if has["rounds"] else None}
    if has["a budget"]:
        return settings | {"budget": rng.uniform(0.15, 0.5) * sum(prices)}
    return settings | {"lam": rng.choice([None, *LAMS])}


def _of_classes(model, x: pd.DataFrame, y: np.ndarray) -> dict[str, float]:
    answers = model.acquire(x, probabilities=True)
    chances = answers.filter(like="p_").to_numpy(float)[np.arange(len(y)), y]
    return {"loss": -np.log(chances.clip(1e-7)).mean(), "cost": float(answers["cost"].mean())}


def _of_numbers(model, x: pd.DataFrame, y: np.ndarray, variance, known) -> dict[str, float]:
    """The loss is a share of the recorded variance. Only the intervals get the known values."""
    answers = model.acquire(x)
    low, high = model.predict_interval(x[:INTERVAL_ROWS], COVERAGE, known).T
    return {
        "loss": float(np.square(answers["prediction"] - y).mean() / variance),
        "cost": float(answers["cost"].mean()),
        "covered": float(((low <= y[:INTERVAL_ROWS]) & (y[:INTERVAL_ROWS] <= high)).mean()),
    }


def by_condition(fits: list[dict]) -> pd.DataFrame:
    """Return a row for all fits, and one for each condition. A fit has several conditions.

    An error is the real figure less the stated one, in margins, so a positive one flatters.
    """
    rows = pd.DataFrame([row for fit in fits for row in _rows(fit)]).groupby("condition")
    table = rows.mean()
    table.insert(0, "fits", rows.size())
    return table.loc[sorted(table.index, key=_place)]


def _rows(fit: dict) -> Iterator[dict]:
    stated, real, row = fit["stated"], fit["real"], {}
    for key in ("loss", "cost"):
        error = (real[key] - stated[key]) / max(stated[f"{key}_margin"], ROUNDING)
        row |= {f"{key}_held": abs(error) <= 1, f"{key}_error": np.clip(error, -FURTHEST, FURTHEST)}
    row["covered"] = real.get("covered", np.nan)
    return ({"condition": each, **row} for each in ("all", *fit["conditions"]))


def _place(condition: str) -> tuple:
    size = condition.removesuffix(" rows").replace(",", "")
    return condition != "all", int(size) if size.isdigit() else 0, condition.removeprefix("a ")
