"""A measured ratio, and the clock and scales behind it."""

import time
import tracemalloc
from dataclasses import dataclass

NOISE = 1.5  # A target leaves this much room where the ratio is expected to lie right at it.


@dataclass(frozen=True)
class Ratio:
    name: str
    numerator: float
    denominator: float
    at_least: float | None = None
    at_most: float | None = None
    unit: str = "s"

    @property
    def value(self):
        return self.numerator / self.denominator

    @property
    def met(self):
        if self.at_least is not None:
            return self.value >= self.at_least
        return None if self.at_most is None else self.value <= self.at_most

    def __str__(self):
        target = ""
        if self.met is not None:
            bound = f"≥ {self.at_least:g}" if self.at_least else f"≤ {self.at_most:g}"
            target = f"{bound:<6} {'met' if self.met else 'MISSED'}"
        parts = f"{self.numerator:.3g} / {self.denominator:.3g} {self.unit}"
        return f"{self.name:<66} {self.value:8.2f}×  {target:<13} {parts}"


def seconds(*tasks, repeats=3):
    """The best processor time of each task. They take turns, so that drift hits all alike."""
    best = [float("inf")] * len(tasks)
    for _ in range(repeats):
        for index, task in enumerate(tasks):
            start = time.process_time()
            task()
            best[index] = min(best[index], time.process_time() - start)
    return best


def peak_bytes(task):
    tracemalloc.start()
    task()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak
