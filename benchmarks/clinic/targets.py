"""What the figures of clinical use must come to."""

from collections.abc import Iterator

import numpy as np
from scipy.stats import binom

from benchmarks.clinic.measures import total
from benchmarks.parts import Target

RIVALS = "buying nothing", "boosted trees on everything", "boosted trees on the best fixed set"
LIMITS = "one round", "two rounds", "any number of rounds"
RULES = "referral", "a prerequisite", "a test unavailable"


def _of_excess(conditions: tuple[str, ...], found: dict) -> Iterator[Target]:
    for condition, excess in zip(conditions, np.max(list(found.values()), axis=0), strict=True):
        yield Target(
            f"Excess over the optimum with {condition}, worst problem", excess, at_most=0.05
        )


def of_exact(found: dict) -> Iterator[Target]:
    return _of_excess(LIMITS, found)


def of_rules(found: dict) -> Iterator[Target]:
    return _of_excess(RULES, found)


def of_icu(found: dict) -> Iterator[Target]:
    for rival in RIVALS:
        saved = np.mean(
            [total(each[rival]) - total(each["the default"]) for each in found.values()]
        )
        yield Target(f"physionet: money saved for each patient over {rival}", saved, at_least=0)


def of_recall(found: list) -> Iterator[Target]:
    """Even if just 5% of all fits broke it, one run in twenty would see more than this bound."""
    broken = sum(real < wanted for wanted, real in found)
    yield Target(
        "Fits whose guaranteed recall is broken", broken, at_most=binom.ppf(0.95, len(found), 0.05)
    )


def of_alarms(found: dict) -> Iterator[Target]:
    ours, theirs = np.mean(
        [[x["flagged"] for x in each.values()] for each in found.values()], axis=0
    )
    yield Target(
        "physionet: share flagged, less that with a threshold added afterwards",
        ours - theirs,
        at_most=0,
    )


def of_nightly(found: dict) -> Iterator[Target]:
    ratio = found["seconds"] / found["rounds"] / found["acquire_seconds"]
    yield Target(
        "Time of `next_round` to the end, over one `acquire` for each round", ratio, at_most=3
    )
    yield Target("Peak memory of that job, in MB", found["megabytes"], at_most=2000)


def of_rounds(found: dict) -> Iterator[Target]:
    for name, (one, two, unlimited) in found.items():
        share = (two - one) / (unlimited - one)
        yield Target(
            f"{name}: share of the gain of unlimited rounds that two keep", share, at_least=0.5
        )


def of_moves(found: dict) -> Iterator[Target]:
    seconds = [move["seconds"] for each in found.values() for move in each.values()]
    yield Target("Seconds for `at`, slowest table", max(seconds), at_most=1)
