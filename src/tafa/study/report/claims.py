"""The paper's claims, each judged from the results. docs/results.md states the rules."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from tafa.study.report import authors
from tafa.study.report.pairs import at_equal_leaves, lines_of
from tafa.study.report.verdicts import (
    FAILS,
    HOLDS,
    SEEDS,
    UNCLEAR,
    Finding,
    Rule,
    combined,
    every,
    most,
)
from tafa.study.results.curves import lead_in_accuracy
from tafa.study.results.reading import Lead, Results

RIVALS = ("aaco", "dime", "jafa")
MATCHES, KEEPS = 0.01, 0.03  # the reward that may be lost under each of these words
KEEPS_ACCURACY = 0.02
SUBSTANTIALLY = 2  # times as fast
MOST_GAP = 0.1  # in reward, that one pair of trees counts for in claim 6


def beats(
    ours: str,
    others: tuple[str, ...],
    results: Results,
    dataset: str,
    slack: float = 0,
    lead: Callable[[Results, str, str, str], Lead | None] = Results.lead,
    level: float = KEEPS,
) -> Iterator[Finding]:
    """By reward, unless `lead` is another measure. With `slack`, it may lose less than that."""
    for other in others:
        name, found = other.rpartition("/")[2], lead(results, dataset, ours, other)
        yield Finding.of(name, found, slack, level) if found else Finding(name)


is_more_accurate = partial(beats, lead=lead_in_accuracy, level=KEEPS_ACCURACY)


def bounded_lead(results: Results, dataset: str, ours: str, theirs: str) -> Lead | None:
    """Bound the gap of each pair of trees, so that one erratic fit cannot widen the interval."""
    if not (lead := results.lead(dataset, ours, theirs)):
        return None
    gaps = {}
    for seed, rows in results.by_seed.query("dataset == @dataset").groupby("seed"):
        rewards, pairs = rows["reward"], at_equal_leaves(lines_of(rows), (theirs, "main"))
        gaps[seed] = pd.Series([rewards[a.row] - rewards[b.row] for a, b in pairs], dtype=float)
    bounded = {seed: each.clip(-MOST_GAP, MOST_GAP).mean() for seed, each in gaps.items()}
    return lead._replace(by_seed=pd.Series(bounded).dropna())


def is_faster(results: Results, dataset: str) -> Iterator[Finding]:
    """Where both buy something: a policy that buys nothing has decided nothing."""
    rows = results.main.query("dataset == @dataset and lam > 0 and acquisitions >= 1")
    times = rows.pivot(index="lam", columns="method", values="seconds_per_instance")
    times = times.reindex(columns=["tafa", *RIVALS])
    for rival in RIVALS:
        ratio = float(np.exp(np.log(times[rival] / times["tafa"]).mean()))
        verdict = HOLDS if ratio >= SUBSTANTIALLY else FAILS if ratio <= 1 else UNCLEAR
        yield Finding(rival, ratio, verdicts=(verdict,) * len(SEEDS))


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
    datasets: Rule = most  # from the datasets' verdicts to the claim's
    parts: Rule = every  # from a dataset's findings to its verdict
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
        partial(beats, "tafa-interp/leaves", ("ddt", "sympol"), lead=bounded_lead),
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
        by_dataset = []
        for dataset in results.datasets:
            findings = list(claim.findings(results, dataset))
            if claim.depends_on_size and dataset in too_small:
                findings = [each.excused() for each in findings]
            if not all(np.isnan(finding.value) for finding in findings):
                by_dataset.append(combined(claim.parts, findings))
                place = {"claim": number, "dataset": dataset}
                rows += [place | each.as_row() for each in (*findings, by_dataset[-1])]
        if by_dataset:
            rows.append({"claim": number} | combined(claim.datasets, by_dataset).as_row())
    columns = "claim", "dataset", "against", "value", "margin", "verdict", "seeds_needed"
    return pd.DataFrame(rows, columns=columns)
