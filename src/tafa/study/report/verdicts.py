"""From an interval to a verdict, and from several verdicts to one."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np

from tafa.study.results.reading import Estimate, Lead

HOLDS, FAILS, LEVEL, UNCLEAR = "holds", "fails", "level", "unclear"
TOO_SMALL = "not reproduced at this size"  # It would fail, but our tafa is below the authors'.
# The first verdict is on the seeds that were run. The others are forecasts for so many seeds.
SEEDS = 0, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 30, 50, 100

Rule = Callable[[Sequence[str]], str]


class Finding(NamedTuple):
    """One comparison, or several together. One that was not run has no value, and is unclear."""

    against: str | None = None
    value: float = np.nan
    margin: float = np.nan  # A ratio of times has none.
    verdicts: tuple[str, ...] = (UNCLEAR,) * len(SEEDS)

    @classmethod
    def of(cls, against: str, lead: Lead, slack: float, level: float) -> Self:
        has_spread = len(lead.by_seed) > 1
        estimates = [lead.estimate(count if has_spread else 0) for count in SEEDS]
        return cls(against, *estimates[0], tuple(_verdict(x, slack, level) for x in estimates))

    def excused(self) -> Self:
        return self._replace(verdicts=tuple(TOO_SMALL if x == FAILS else x for x in self.verdicts))

    def as_row(self) -> dict[str, object]:
        settling = (count for count, x in zip(SEEDS, self.verdicts, strict=True) if x != UNCLEAR)
        return self._asdict() | {
            "verdict": self.verdicts[0],
            "seeds_needed": next(settling, 0) or None,
        }


def _verdict(lead: Estimate, slack: float, level: float) -> str:
    if lead.value - lead.margin > -slack:
        return HOLDS
    if lead.value + lead.margin <= -slack:
        return FAILS
    return LEVEL if not slack and abs(lead.value) + lead.margin < level else UNCLEAR


def every(verdicts: Sequence[str]) -> str:
    return next((each for each in (FAILS, LEVEL, UNCLEAR) if each in verdicts), HOLDS)


def most(verdicts: Sequence[str]) -> str:
    """It is settled against the claim if the unclear ones could not make up a majority either."""
    half, failures, levels = len(verdicts) / 2, verdicts.count(FAILS), verdicts.count(LEVEL)
    if verdicts.count(HOLDS) > half:
        return HOLDS
    if failures + levels < half:
        return UNCLEAR
    return FAILS if failures >= levels else LEVEL


def combined(rule: Rule, findings: list[Finding]) -> Finding:
    """A claim is settled against the paper only if it would be whatever a larger tafa had shown."""

    def one(verdicts: Sequence[str]) -> str:
        at_worst, at_best = (
            rule([instead if each == TOO_SMALL else each for each in verdicts])
            for instead in (FAILS, UNCLEAR)
        )
        return TOO_SMALL if at_worst != at_best and at_best == UNCLEAR else at_best

    return Finding(verdicts=tuple(map(one, zip(*(x.verdicts for x in findings), strict=True))))
