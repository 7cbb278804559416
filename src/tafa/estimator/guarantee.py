"""A guaranteed recall, by Learn then Test (Angelopoulos et al., 2021).

Some cases of the class are set aside, and take no part in learning or choosing. Once a policy is
frozen, they set its *floor*: the chance from which it answers that class.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tafa.core import Agent, Array, Features, Predictor, Problem, Rows, State, TafaError, Task
from tafa.core.decisions import DecisionTask, TiltedTask
from tafa.data.cases.blanks import MANY_BLANKS, blanks_of, inflation
from tafa.data.folds import stratified
from tafa.data.user.error_costs import class_number
from tafa.evaluation.rollout import acquire
from tafa.predictors.gaussian import GaussianFitter
from tafa.runtime.report import Finding
from tafa.runtime.target import Target
from tafa.runtime.trees import prior

RISK = 0.05  # that any of the guarantees is broken
# This share of a class certifies it, but no more than enough rows. So many must be left to learn.
SHARE, ENOUGH, LEFT = 0.35, 2000, 15
ROUNDING = 1e-5  # A floor lies this far below its case, so that a tie is kept on any machine.
UNCERTIFIED = (
    "min_recall could not be certified: the recalls could not be had together, or too many of the "
    "tests that the policy needs are blank; lower it, or give more cases"
)
MOST_TILT = 50.0  # With more, a network would learn from little but the guaranteed class.


def recalls_of(given: Any, target: Target) -> dict[int, float]:
    """Return the recall that is asked for each class, by its number."""
    if given is None:
        return {}
    if not (hasattr(given, "items") and target.classes):
        raise TafaError("min_recall must map classes to shares, as in {'died': 0.95}")
    wanted = {}
    for label, share in given.items():
        if not (isinstance(share, float | np.floating) and 0 < share < 1):
            raise TafaError(f"min_recall of '{label}' is {share!r}; it must be between 0 and 1")
        try:
            wanted[class_number(label, target.classes)] = float(share)
        except TafaError as error:
            raise TafaError(f"min_recall: {error}") from None
    return wanted


def set_aside(
    wanted: dict[int, float], rows: Rows, target: Target, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Return the numbers of the rows that are kept for the fit, and of those that certify."""
    is_aside = np.zeros(len(rows), bool)
    places = stratified(rows, target.task, rng) if wanted else is_aside
    for label, recall in wanted.items():
        needed = int(np.ceil(np.log(RISK / len(wanted)) / np.log(recall)))
        own = np.flatnonzero(rows.y == label)
        own, evidence = own[np.argsort(-places[own], kind="stable")], rows[own].evidence
        aim = max(needed, min(SHARE * evidence, ENOUGH))
        counts = range(int(aim), len(own))
        count = next((n for n in counts if rows[own[:n]].evidence >= aim - 1e-6), len(own))
        if evidence < needed + LEFT or count == len(own):
            raise TafaError(
                f"min_recall: a recall of {recall:g} takes {needed + LEFT:,} independent cases of "
                f"'{target.classes[label]}', {needed:,} to certify it and {LEFT} to learn from; "
                f"there are {int(evidence + 1e-6):,}",
                "few_positives",
            )
        is_aside[own[:count]] = True
    if rows.groups is not None:
        is_aside = np.isin(rows.groups, rows.groups[is_aside])
    return np.flatnonzero(~is_aside), np.flatnonzero(is_aside)


def reweighed(rows: Rows, kept: Array, task: Task) -> Rows:
    """Weigh the rows so that each class is as common among the kept ones as in the table."""
    whole, left = (each.class_shares(task.n_classes) for each in (rows, rows[kept]))
    weights = rows.counts * (whole / np.maximum(left, 1e-12))[rows.y]
    return replace(rows, weights=weights / weights[kept].mean())


@dataclass(frozen=True, eq=False)
class Guarantee:
    wanted: dict[int, float]
    rows: Rows  # that were set aside
    recorded: Array  # the same as the table has them, with blanks in place of draws
    target: Target

    def floors(self, agent: Agent, problem: Problem, shown: Array | None = None) -> list[Any]:
        """Return each class's highest floor that passes. An earlier class takes cases first.

        It must pass both if every ordered test returns, and with the table's own blanks. With
        `shown`, every case has those features in place of the policy's.
        """
        features, worlds = problem.features, []
        is_drawn = blanks_of(features, self.recorded) & ~blanks_of(features, self.rows.x)
        for x in [self.rows.x, self.recorded][: 1 + is_drawn.any()]:
            bought = acquire(agent.policy, problem, x).bought if shown is None else shown
            state = State.reveal(features, x, bought)
            worlds.append((self.target.bounded(agent.predictor.predict(state)), state))
        floors: list[Any] = []
        for label in self.wanted:
            own, found = self.rows.y == label, []
            rows, state = self.rows[own], worlds[0][1][own]
            drawn = is_drawn[own] & state.bought
            count = rows.evidence / _inflation(agent.predictor, state, drawn, rows, features)
            for chances, _ in worlds:
                is_taken = np.any([chances[own, other] >= x for other, x in floors], axis=0)
                scores = np.where(is_taken, -1, chances[own, label])
                share = self._missable(label, int(count + 1e-6))
                found.append(-1 if share is None else _quantile(scores, rows, share))
            floors.append([label, min(found) * (1 - ROUNDING)])
        return floors

    def _missable(self, label: int, count: int) -> float | None:
        """Return the largest share of so many cases that may be missed, by the binomial test."""
        from scipy.special import bdtr

        passes = bdtr(np.arange(count), count, 1 - self.wanted[label]) <= RISK / len(self.wanted)
        return (int(passes.sum()) - 1) / count if passes.any() else None

    def findings(self) -> list[Finding]:
        return [
            Finding(
                "guarantee",
                {
                    "label": self.target.classes[label],
                    "recall": recall,
                    "count": round(self.rows[self.rows.y == label].evidence),
                },
            )
            for label, recall in self.wanted.items()
        ]


def is_kept(floors: list[Any]) -> bool:
    """A floor below zero means that no floor could be certified."""
    return all(floor >= 0 for _, floor in floors)


def shaped(folds: list[Problem], guarantee: Guarantee) -> list[Problem]:
    """Make a miss so dear that the task's own answer would about keep the guarantee.

    The policy then buys for the cases near the floor, and not for those near even odds.
    """
    task, tilts = folds[0].task, np.ones(folds[0].task.n_classes)
    rows, chances = Rows.join(*(x.valid for x in folds)), np.vstack(list(map(_pilot, folds)))
    for label, recall in guarantee.wanted.items():
        if (own := rows.y == label).any():
            floor = max(_quantile(chances[own, label], rows[own], 1 - recall), 1e-9)
            tilts[label] = (1 - floor) / floor / _own_tilt(task, label)
    tilts = tilts.clip(1, MOST_TILT)
    if isinstance(task, DecisionTask):
        tilted: Task = replace(task, regrets=task.regrets * tilts[:, None])
    else:
        tilted = TiltedTask(task.n_classes, weights=tilts.astype(np.float32))
        # A blind answer loses as much as before, so that λ keeps its scale.
        blind = task.from_raw(prior(folds[0]).baseline[None])
        scale = task.uncertainty(blind)[0] / tilted.uncertainty(blind)[0]
        tilted = TiltedTask(task.n_classes, weights=(tilts * scale).astype(np.float32))
    return [replace(fold, task=tilted) for fold in folds]


def _inflation(
    predictor: Predictor, state: State, drawn: Array, rows: Rows, features: Features
) -> float:
    """Return the factor by which the values that were `drawn` make these cases less evidence.

    A test that is often blank counts only as far as the chances of their class rely on it.
    """

    def logs(blank: Array) -> Array:
        x = np.where(blank[:, features.owner], np.nan, rows.x)
        chances = predictor.predict(State.reveal(features, x, state.bought))
        return np.log(chances[:, rows.y[0]] + 1e-6)

    shares = rows.mean(drawn.T)
    factor, usual = inflation(shares[shares < MANY_BLANKS].max(initial=0)), logs(drawn & False)
    for feature in np.flatnonzero(shares >= MANY_BLANKS):
        change = logs(drawn & (np.arange(len(shares)) == feature)) - usual
        reliance = min(np.mean(change**2) / (shares[feature] * usual.var() + 1e-12), 1)
        factor += reliance * (inflation(shares[feature]) - 1)
    return min(factor, inflation(shares.max()))


def _pilot(fold: Problem) -> Array:
    """Return rough chances for the held-out rows, from a linear model of all the features."""
    model = GaussianFitter().fit(replace(fold, task=fold.task.plain), np.random.default_rng(0))
    return model.predict(
        State.reveal(fold.features, fold.valid.x, np.ones(len(fold.features), bool))
    )


def _own_tilt(task: Task, label: int) -> float:
    """Return how much dearer it is already to miss this class than to answer it wrongly."""
    if not isinstance(task, DecisionTask):
        return 1.0
    miss, false_alarm = (
        np.delete(x, label).mean()
        for x in (task.regrets[label, : task.n_classes], task.regrets[:, label])
    )
    return float((miss + 1e-9) / (false_alarm + 1e-9))


def _quantile(scores: Array, rows: Rows, share: float) -> float:
    """Return the highest score with no more than this share of the weight below it."""
    order = scores.argsort()
    totals = rows.counts[order].cumsum()
    return float(scores[order][min(totals.searchsorted(share * totals[-1] + 1e-6), len(order) - 1)])
