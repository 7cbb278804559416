"""The paper's claims, each judged from the results. docs/results.md states the rules."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from tafa.study.report import authors
from tafa.study.results.curves import lead_in_accuracy
from tafa.study.results.reading import Estimate, Results

HOLDS, FAILS, UNCLEAR = "holds", "fails", "unclear"
TOO_SMALL = "not reproduced at this size"  # it would fail, but our tafa is below the authors'
RIVALS = ("aaco", "dime", "jafa")
MATCHES, KEEPS = 0.01, 0.03  # the reward that may be lost under each of these words
KEEPS_ACCURACY = 0.02
SUBSTANTIALLY = 2  # times as fast


class Finding(NamedTuple):
    """One comparison on one dataset. One that was not run has no value, and is unclear."""

    against: str
    value: float = np.nan
    margin: float = np.nan  # a ratio of times has none
    verdict: str = UNCLEAR


def every(verdicts: list[str]) -> str:
    return FAILS if FAILS in verdicts else UNCLEAR if UNCLEAR in verdicts else HOLDS


def most(verdicts: list[str]) -> str:
    """It fails if the unclear ones could not make up a majority either."""
    if 2 * verdicts.count(HOLDS) > len(verdicts):
        return HOLDS
    return FAILS if 2 * verdicts.count(FAILS) >= len(verdicts) else UNCLEAR


def beats(
    ours: str,
    others: tuple[str, ...],
    results: Results,
    dataset: str,
    slack: float = 0,
    lead: Callable[[Results, str, str, str], Estimate | None] = Results.difference,
) -> Iterator[Finding]:
    """By reward, unless `lead` is another measure. With `slack`, it may lose less than that."""
    for other in others:
        name, found = other.rpartition("/")[2], lead(results, dataset, ours, other)
        if found is None:
            yield Finding(name)
            continue
        low, high = found.value - found.margin, found.value + found.margin
        yield Finding(name, *found, HOLDS if low > -slack else FAILS if high <= -slack else UNCLEAR)


is_more_accurate = partial(beats, lead=lead_in_accuracy)


def is_faster(results: Results, dataset: str) -> Iterator[Finding]:
    """Where both buy something: a policy that buys nothing has decided nothing."""
    rows = results.main.query("dataset == @dataset and lam > 0 and acquisitions >= 1")
    times = rows.pivot(index="lam", columns="method", values="seconds_per_instance")
    times = times.reindex(columns=["tafa", *RIVALS])
    for rival in RIVALS:
        ratio = float(np.exp(np.log(times[rival] / times["tafa"]).mean()))
        verdict = HOLDS if ratio >= SUBSTANTIALLY else FAILS if ratio <= 1 else UNCLEAR
        yield Finding(rival, ratio, np.nan, verdict)


def matches_on_half(results: Results, dataset: str) -> Iterator[Finding]:
    found = results.policies["variant"].str.extract(r"^budget-\w+-(\d+)$")[0].dropna()
    budgets = set(found.astype(int))
    for budget in sorted(budgets & {2 * half for half in budgets}):
        sides = f"tafa/budget-mutation-{budget // 2}", (f"tafa/budget-plain-{budget}",)
        for finding in beats(*sides, results, dataset, MATCHES):
            yield finding._replace(against=f"plain search on {budget:,}")


class Claim(NamedTuple):
    text: str
    figure: str
    findings: Callable[[Results, str], Iterator[Finding]]
    datasets: Callable[[list[str]], str] = most  # from the datasets' verdicts to the claim's
    parts: Callable[[list[str]], str] = every  # from a dataset's findings to its verdict
    depends_on_size: bool = True


CLAIMS = {
    "1a": Claim(
        "At equal features, TAFA is more accurate than aaco, dime and jafa on most datasets",
        "fig2",
        partial(is_more_accurate, "tafa", RIVALS),
    ),
    "1b": Claim(
        "It is more accurate than our stronger static",
        "ours",
        partial(is_more_accurate, "tafa", ("static",)),
    ),
    "1c": Claim(
        "It has a better reward than the paper's four rivals, where a fixed set is worth buying",
        "reward",
        partial(beats, "tafa/paying", (*RIVALS, "static-anova")),
    ),
    "1d": Claim(
        "It is more accurate than the paper's static baseline",
        "fig2",
        partial(is_more_accurate, "tafa", ("static-anova",)),
    ),
    "2": Claim(
        "It decides substantially faster than the rivals in most cases",
        "fig2",
        is_faster,
        parts=most,
        depends_on_size=False,
    ),
    "3": Claim("Mutation matches plain search on half the budget", "fig3", matches_on_half, every),
    "4": Claim(
        "Mutation, as the paper describes it, beats plain search on every dataset",
        "fig4",
        partial(beats, "tafa/search-mutation", ("tafa/search-plain",)),
        every,
    ),
    "5a": Claim(
        "At equal features, tafa-interp keeps its teacher's accuracy",
        "fig2",
        partial(is_more_accurate, "tafa-interp", ("tafa",), slack=KEEPS_ACCURACY),
    ),
    "5b": Claim(
        "It is more accurate than the rivals that cannot be read",
        "fig2",
        partial(is_more_accurate, "tafa-interp", RIVALS),
    ),
    "5c": Claim(
        "It keeps its teacher's reward",
        "reward",
        partial(beats, "tafa-interp", ("tafa",), slack=KEEPS),
    ),
    "6": Claim(
        "It beats ddt and sympol at equal leaves",
        "fig5",
        partial(beats, "tafa-interp/leaves", ("ddt", "sympol")),
    ),
    "7": Claim(
        "It beats global and feature-act",
        "fig6",
        partial(beats, "tafa-interp/leaves", ("tafa-interp/global", "tafa-interp/feature-act")),
    ),
}
# The paper's seven claims, each with the comparisons that come closest to its words.
IN_SHORT = {
    "TAFA is more accurate at equal features": {
        "1d": "against a fixed set",
        "1a": "against adaptive rivals",
    },
    "It decides substantially faster than its rivals": {"2": ""},
    "Mutation matches plain search on half the budget": {"3": ""},
    "Mutation beats plain search on every dataset": {"4": ""},
    "Its readable trees lose little accuracy": {
        "5a": "against their teacher",
        "5b": "against rivals that cannot be read",
    },
    "They beat the trees of ddt and sympol": {"6": ""},
    "They beat the paper's two other designs of tree": {"7": ""},
}


def judge(results: Results) -> pd.DataFrame:
    """A row a finding; then one without `against` a dataset, and one without `dataset` a claim."""
    rows: list[dict[str, object]] = []
    too_small = authors.where_ours_is_weaker(results)
    for number, claim in CLAIMS.items():
        verdicts = []
        for dataset in results.datasets:
            findings = list(claim.findings(results, dataset))
            if claim.depends_on_size and dataset in too_small:
                findings = [
                    each._replace(verdict=TOO_SMALL) if each.verdict == FAILS else each
                    for each in findings
                ]
            if not all(np.isnan(finding.value) for finding in findings):
                verdicts.append(_combined(claim.parts, [each.verdict for each in findings]))
                place = {"claim": number, "dataset": dataset}
                rows += [place | finding._asdict() for finding in findings]
                rows.append(place | {"verdict": verdicts[-1]})
        if verdicts:
            rows.append({"claim": number, "verdict": _combined(claim.datasets, verdicts)})
    return pd.DataFrame(rows, columns=["claim", "dataset", *Finding._fields])


def _combined(rule: Callable[[list[str]], str], verdicts: list[str]) -> str:
    """A claim fails only if it would do so whatever a larger tafa had shown."""
    at_worst, at_best = (
        rule([instead if each == TOO_SMALL else each for each in verdicts])
        for instead in (FAILS, UNCLEAR)
    )
    return TOO_SMALL if at_worst != at_best else at_best
