"""Measures clinical use, prints its figures and saves them. Each part can be run alone."""

import sys
from functools import partial

from benchmarks.clinic import measures, nightly, recall, targets
from benchmarks.clinic.exact import PROBLEMS, Exact
from benchmarks.parts import Part, Suite, alone, by_name

SEED, SPLITS = 1, range(1, 4)  # The default was developed on seed 0 and split 0.
MOVED = "bank", "cancer", "grid", "heart", "housing", "physionet", "spam", "thyroid"
YES_OR_NO = [name for name, problem in PROBLEMS.items() if isinstance(problem, Exact)]


def _each(measure, names, **more):
    return partial(by_name, partial(measure, **more), names)


SUITE = Suite(
    "clinic",
    2,
    {
        "nightly": Part(partial(alone, nightly.measure), targets.of_nightly),
        "exact": Part(_each(measures.excess_over_optimum, PROBLEMS, seed=SEED), targets.of_exact),
        "rules": Part(_each(measures.excess_under_rules, YES_OR_NO, seed=SEED), targets.of_rules),
        "icu": Part(_each(measures.on_icu, SPLITS), targets.of_icu),
        "recall": Part(
            lambda pool: list(pool.map(recall.real_recall, recall.SEEDS)), targets.of_recall
        ),
        "alarms": Part(_each(recall.on_icu, SPLITS), targets.of_alarms),
        "rounds": Part(
            _each(measures.rewards_by_rounds, measures.ROUNDS_LAMS, split=SEED), targets.of_rounds
        ),
        "moves": Part(_each(measures.moves, MOVED), targets.of_moves),
        "coverage": Part(_each(measures.coverage, measures.REGRESSIONS), lambda found: iter(())),
    },
)

if __name__ == "__main__":
    sys.exit(SUITE.main())
