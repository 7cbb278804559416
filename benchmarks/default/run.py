"""Measures the default, prints its figures and saves them. Each part can be run alone."""

import argparse
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from threadpoolctl import threadpool_limits

from benchmarks.default import blanks, honesty, measures, runtime, targets
from benchmarks.default.scoring import SPLIT
from benchmarks.default.tables import TABLES, TOGETHER
from tafa.core.files import write_text

FORMAT_VERSION = 2


class Part(NamedTuple):
    measure: Callable[[Executor], Any]
    targets: Callable[[Any], Iterator[targets.Target]]


def _alone(measure: Callable[[], Any], pool: Executor) -> Any:
    return _shown("", pool.submit(measure).result())


def _by_table(measure: Callable[[str], Any], names: Iterable[str], pool: Executor) -> dict:
    """A table and its rivals are timed in one process."""
    found = zip(names, pool.map(measure, names), strict=True)
    return {name: _shown(name, figures) for name, figures in found}


def _on_suite(pool: Executor) -> dict:
    for load in TABLES.values():
        load()  # A missing file should stop it now.
    return _by_table(partial(measures.on_table, split=SPLIT), TABLES, pool)


def _honesty(pool: Executor) -> list[dict]:
    fits = list(pool.map(honesty.one_fit, honesty.SEEDS))
    print(honesty.by_condition(fits).to_string(float_format="{:.3f}".format, na_rep=""))
    print("An error is the real figure less the stated one, in margins. Above 0, it flatters.")
    return fits


def _shown(name: str, figures: Any) -> Any:
    short = json.loads(json.dumps(figures), parse_float=lambda text: float(f"{float(text):.3g}"))
    print(name, short, flush=True)
    return figures


_open = partial(measures.with_open_goal, split=SPLIT)
_together = partial(measures.beside_the_planner, split=SPLIT)
PARTS = {
    "runtime": Part(partial(_alone, runtime.measure), targets.of_runtime),
    "wide": Part(partial(_alone, measures.wide_seconds), targets.of_wide),
    "honesty": Part(_honesty, targets.of_honesty),
    "blanks": Part(partial(_by_table, blanks.on_table, blanks.GAPPY), targets.of_blanks),
    "open": Part(partial(_by_table, _open, measures.RARE_CLASS + measures.PRICED), targets.of_open),
    "tables": Part(_on_suite, targets.of_tables),
    "together": Part(partial(_by_table, _together, TOGETHER), targets.of_together),
}


def run(folder: Path, parts: Iterable[str] = PARTS, jobs: int | None = None) -> bool:
    """Return whether every part was measured and met its targets."""
    verdicts = []
    with ProcessPoolExecutor(jobs, initializer=threadpool_limits, initargs=(1,)) as pool:
        for name in parts:
            print(f"\n{name}", flush=True)
            try:
                found = PARTS[name].measure(pool)
            except FileNotFoundError as error:
                print(f"not measured, for lack of {error.filename}")
                verdicts.append(False)
                continue
            save(folder / "default.json", name, found)
            verdicts.append(targets.announce(PARTS[name].targets(found)))
    return all(verdicts)


def save(path: Path, part: str, found: Any) -> None:
    """Replace one part of the file. The others stay, unless they are in another format."""
    results = json.loads(path.read_text("utf-8")) if path.exists() else {}
    if results.get("format_version") != FORMAT_VERSION:
        results = {"format_version": FORMAT_VERSION}
    write_text(path, json.dumps(results | {part: found}, indent=1) + "\n")


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.default.run", description=__doc__)
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; all by default"
    )
    parser.add_argument("--jobs", type=int, help="processes; one for each core by default")
    given = parser.parse_args()
    if unknown := [name for name in given.parts if name not in PARTS]:
        parser.error(f"there is no part '{unknown[0]}'; the parts are {', '.join(PARTS)}")
    if given.jobs is not None and given.jobs < 1:
        parser.error("--jobs must be 1 or more")
    return int(not run(Path("results"), given.parts or PARTS, given.jobs))


if __name__ == "__main__":
    sys.exit(main())
