"""What the default's figures must come to."""

from collections.abc import Iterator

import numpy as np

from benchmarks.default import honesty
from benchmarks.default.measures import RARE_CLASS
from benchmarks.default.tables import SMALL_ROWS
from benchmarks.parts import Target

# Where the features decide the target almost exactly, a tiny gap is many standard errors wide.
NEGLIGIBLE = 0.005
# These are the real rewards that one draw for each blank earned on the same rows, made before an
# ordinary fit by chained predictive mean matching.
WITH_ONE_DRAW = {
    "thyroid": {"the label": -0.057, "a cheap column": -0.053},
    "grid": {"the label": -0.310, "a cheap column": -0.314},
}


def mean_of(figures: list[dict], key: str) -> float:
    return float(np.mean([each[key] for each in figures]))


def of_tables(tables: dict) -> Iterator[Target]:
    leads, errors = (np.array([x[key] for x in tables.values()]) for key in ("leads", "errors"))
    is_behind = leads < -np.maximum(2 * errors, NEGLIGIBLE)
    names = ", ".join(np.array(list(tables))[is_behind.any(axis=1)]) or "none"
    yield Target(
        f"Times behind the better rival by two standard errors and {NEGLIGIBLE} ({names})",
        int(is_behind.sum()),
        at_most=0,
    )
    ratios = {name: np.divide(*each["seconds"]) for name, each in tables.items()}
    label = "Processor time over that of both rivals"
    yield Target(f"{label}, median", np.median([*ratios.values()]), at_most=3)
    worst = max((name for name in tables if tables[name]["rows"] < SMALL_ROWS), key=ratios.get)
    yield Target(f"{label}, worst small table ({worst})", ratios[worst], at_most=6)
    live = {name: 1000 * each["live_seconds"] for name, each in tables.items()}
    worst = max(live, key=live.get)
    yield Target(f"Milliseconds for a live case, slowest table ({worst})", live[worst], at_most=1)


def of_together(tables: dict) -> Iterator[Target]:
    for name, each in tables.items():
        lead = np.subtract(*each["rewards"])
        yield Target(f"{name}: reward, less that of the planner", lead, at_least=-0.03)


def of_open(tables: dict) -> Iterator[Target]:
    for name in RARE_CLASS:
        gap, cost = tables[name]["boosted_auroc"] - tables[name]["auroc"], tables[name]["cost"]
        yield Target(f"{name}: AUROC behind boosted trees on all features", gap, at_most=0.02)
        yield Target(f"{name}: share of the cost of all features", cost, at_most=0.6)


def of_wide(seconds: list[float]) -> Iterator[Target]:
    yield Target("Time for 200 × 1,000 over that for 200 × 100", np.divide(*seconds), at_most=10)


def of_runtime(found: dict) -> Iterator[Target]:
    label, ratio = "Loading and one live case", found["start_seconds"] / found["numpy_seconds"]
    yield Target(f"{label}: time over that of `import numpy`", ratio, at_most=4)
    yield Target(f"{label}: peak memory in MB", found["start_megabytes"], at_most=80)


def of_honesty(fits: list[dict]) -> Iterator[Target]:
    table = honesty.by_condition(fits)
    for key in ("loss", "cost"):
        share = table.loc["all", f"{key}_held"]
        yield Target(f"Share of the fits whose 95% interval holds the {key}", share, at_least=0.9)
    for condition, share in table["covered"].dropna().items():
        yield Target(f"Coverage of the 90% prediction intervals: {condition}", share, 0.87, 0.93)


def of_blanks(tables: dict) -> Iterator[Target]:
    for name, causes in tables.items():
        for cause, found in causes.items():
            label, real = f"{name}, blanks by {cause}", found["real"]
            if name in WITH_ONE_DRAW:
                yield Target(f"{label}: real reward", real, at_least=WITH_ONE_DRAW[name][cause])
            excess = (found["promised"] - real) / found["margin"]
            yield Target(f"{label}: promised less real reward, in margins", excess, at_most=1)
