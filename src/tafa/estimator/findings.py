"""What a fit has to tell its user, as codes and numbers."""

from typing import Any

import numpy as np

from tafa.core import Array, Problem
from tafa.data.cases import blanks
from tafa.data.cases.discretion import merged_shares
from tafa.data.folds import Split
from tafa.estimator.goal import Goal
from tafa.estimator.held_out import HeldOut
from tafa.estimator.learners import Trial
from tafa.estimator.measures import scores_of
from tafa.estimator.noninferiority import Margin
from tafa.runtime.report import Finding, Point, Report, Scores

MANY_DRAWN = 0.1  # of the purchases, from which the figure with the table's blanks is given too
MANY_MERGED = 0.05  # of the rows


def of_split(split: Split) -> Finding:
    """Say which rows the scores are from."""
    if np.array_equal(*split.folds[0]):
        return Finding("training_rows")
    code = "cross_validated" if split.folds[1:] else "validation_rows"
    return Finding(code, {"count": len(split.held)})


def lines_beside(trial: Trial, held: HeldOut, baselines: tuple[Trial, Trial]) -> dict[str, Scores]:
    """Return the lines of the summary's table that follow the policy's own."""
    lines = zip(("buying everything", "buying nothing"), baselines, held.extremes, strict=True)
    scores = {
        name: scores_of(held.given(each, shown), held.target_for(each.agent, shown), held.scoring)
        for name, each, shown in lines
    }
    if held.outcome(trial).drawn < MANY_DRAWN:
        return scores
    return {"with your blanks": held.as_recorded().scores(trial), **scores}


def of_policy(
    trial: Trial, point: Point, held: HeldOut, goal: Goal, margin: Margin
) -> list[Finding]:
    outcome, usage = held.outcome(trial), point.usage
    found = [*(margin.findings(outcome) if goal.is_open else ()), *goal.findings(usage.mean_cost)]
    if usage.mean_cost and np.isin(usage.shares, (0, 1)).all():
        found.append(Finding("fixed_set"))
    if outcome.drawn >= MANY_DRAWN:
        found.append(Finding("many_drawn", {"share": outcome.drawn}))
    return found


def of_table(table: Problem, unordered: Array) -> list[Finding]:
    names, telling = np.array(table.features.names, object), blanks.telling(table)
    shares = merged_shares(table.features, table.train.x)
    columns: dict[str, Any] = {
        "blanks_drawn": names[unordered],
        "blanks_ignored": names[unordered & telling],
        "blanks_used": names[~unordered & telling],
        "levels_merged": [name for name, share in shares.items() if share >= MANY_MERGED],
    }
    return [Finding(code, {"columns": list(x)}) for code, x in columns.items() if len(x)]


def lasting(report: Report) -> list[Finding]:
    """Return the findings that hold for any policy of the same fit."""
    return [
        each for each in report.findings if "columns" in each.fields or each.code == "guarantee"
    ]
