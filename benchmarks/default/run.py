"""Measures the default, prints its figures and saves them. Each part can be run alone."""

import sys
from concurrent.futures import Executor
from functools import partial

from benchmarks.default import blanks, honesty, measures, runtime, targets
from benchmarks.default.scoring import SPLIT
from benchmarks.default.tables import TABLES, TOGETHER
from benchmarks.parts import Part, Suite, alone, by_name


def _on_suite(pool: Executor) -> dict:
    for load in TABLES.values():
        load()  # A missing file should stop it now.
    return by_name(partial(measures.on_table, split=SPLIT), TABLES, pool)


def _honesty(pool: Executor) -> list[dict]:
    fits = list(pool.map(honesty.one_fit, honesty.SEEDS))
    print(honesty.by_condition(fits).to_string(float_format="{:.3f}".format, na_rep=""))
    print("An error is the real figure less the stated one, in margins. Above 0, it flatters.")
    return fits


_open = partial(measures.with_open_goal, split=SPLIT)
_together = partial(measures.beside_the_planner, split=SPLIT)
PARTS = {
    "runtime": Part(partial(alone, runtime.measure), targets.of_runtime),
    "wide": Part(partial(alone, measures.wide_seconds), targets.of_wide),
    "honesty": Part(_honesty, targets.of_honesty),
    "blanks": Part(partial(by_name, blanks.on_table, blanks.GAPPY), targets.of_blanks),
    "open": Part(partial(by_name, _open, measures.RARE_CLASS + measures.PRICED), targets.of_open),
    "tables": Part(_on_suite, targets.of_tables),
    "together": Part(partial(by_name, _together, TOGETHER), targets.of_together),
}


SUITE = Suite("default", 2, PARTS)

if __name__ == "__main__":
    sys.exit(SUITE.main())
