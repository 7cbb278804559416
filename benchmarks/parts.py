"""A suite of measurements in parts, each with its targets, that are saved in one file."""

import argparse
import json
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from tafa.core.files import write_text


class Target(NamedTuple):
    name: str
    value: float
    at_least: float = -np.inf
    at_most: float = np.inf

    @property
    def met(self) -> bool:
        return bool(self.at_least <= self.value <= self.at_most)

    @property
    def bound(self) -> str:
        if np.isfinite([self.at_least, self.at_most]).all():
            return f"{self.at_least:g}–{self.at_most:g}"
        return f"≤ {self.at_most:g}" if self.at_most < np.inf else f"≥ {self.at_least:g}"


def announce(found: Iterator[Target]) -> bool:
    """Prints each, and says whether all were met."""
    listed = list(found)
    for target in listed:
        verdict = "met" if target.met else "MISSED"
        print(f"{target.name:<82} {target.value:7.3f}  {target.bound:<9} {verdict}")
    return all(target.met for target in listed)


class Part(NamedTuple):
    measure: Callable[[Executor], Any]
    targets: Callable[[Any], Iterator[Target]]


class Suite(NamedTuple):
    name: str
    format_version: int
    parts: dict[str, Part]

    def run(self, folder: Path, names: Iterable[str] = (), jobs: int | None = None) -> bool:
        """Return whether each of these parts, or of all, was measured and met its targets."""
        verdicts = []
        with ProcessPoolExecutor(jobs, initializer=threadpool_limits, initargs=(1,)) as pool:
            for name in names or self.parts:
                print(f"\n{name}", flush=True)
                try:
                    found = self.parts[name].measure(pool)
                except FileNotFoundError as error:
                    print(f"not measured, for lack of {error.filename}")
                    verdicts.append(False)
                    continue
                self.save(folder / f"{self.name}.json", name, found)
                verdicts.append(announce(self.parts[name].targets(found)))
        return all(verdicts)

    def save(self, path: Path, part: str, found: Any) -> None:
        """Replace one part of the file. The others stay, unless they are in another format."""
        results = json.loads(path.read_text("utf-8")) if path.exists() else {}
        if results.get("format_version") != self.format_version:
            results = {"format_version": self.format_version}
        write_text(path, json.dumps(results | {part: found}, indent=1) + "\n")

    def main(self) -> int:
        parser, names = (
            argparse.ArgumentParser(f"python -m benchmarks.{self.name}.run"),
            ", ".join(self.parts),
        )
        parser.add_argument(
            "parts", nargs="*", metavar="PART", help=f"any of {names}; all by default"
        )
        parser.add_argument("--jobs", type=int, help="processes; one for each core by default")
        given = parser.parse_args()
        if unknown := [name for name in given.parts if name not in self.parts]:
            parser.error(f"there is no part '{unknown[0]}'; the parts are {names}")
        if given.jobs is not None and given.jobs < 1:
            parser.error("--jobs must be 1 or more")
        return int(not self.run(Path("results"), given.parts, given.jobs))


def alone(measure: Callable[[], Any], pool: Executor) -> Any:
    return _shown("", pool.submit(measure).result())


def by_name(measure: Callable[[Any], Any], names: Iterable, pool: Executor) -> dict:
    found = zip(names, pool.map(measure, names), strict=True)
    return {name: _shown(name, figures) for name, figures in found}


def _shown(name: str, figures: Any) -> Any:
    short = json.loads(json.dumps(figures), parse_float=lambda text: float(f"{float(text):.3g}"))
    print(name, short, flush=True)
    return figures
