"""What a fit measured, as numbers. The estimator puts them into words when it is asked to."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from tafa.core import Agent, Array, Predictor, Rows, storable
from tafa.evaluation.episodes import Episodes
from tafa.runtime.sketch import Sketch

COMMONEST_PATHS = 8


@storable("estimate")
@dataclass(frozen=True)
class Estimate:
    value: float
    margin: float  # half the width of its 95% interval

    def __str__(self) -> str:
        if np.isnan(self.value):
            return "undefined"
        size = max(abs(self.value), np.nan_to_num(self.margin, posinf=0))
        digits = int(np.clip(3 - np.log10(size) // 1, 0, 3)) if self.value else 3
        return f"{self.value:,.{digits}f} ± {self.margin:,.{digits}f}"


# There is always `loss`, which λ trades against `cost`. With costs of errors, `total` is their sum.
Scores: TypeAlias = dict[str, Estimate]


@storable("finding")
@dataclass(frozen=True)
class Finding:
    """Something to tell the user. The code names its sentence, and the fields fill that in."""

    code: str
    fields: dict[str, Any] = field(default_factory=dict)


@storable("usage")
@dataclass(frozen=True, eq=False)
class Usage:
    """What a policy bought on some rows."""

    mean_cost: float
    shares: Array  # (features,) of the cases that bought each
    paths: list[tuple[list[list[int]], float]]  # the commonest series of orders, with their shares

    @classmethod
    def of(cls, episodes: Episodes, weights: Array | None = None) -> Usage:
        weights = np.ones(len(episodes)) if weights is None else weights
        shares, cost = weights / weights.sum(), episodes.prices.cost(episodes.paid)
        # The sequence within a round means nothing, so a path says only when each feature came.
        when = episodes.round_of.copy()
        if not episodes.rounds.any():
            cases, places = np.nonzero(episodes.order >= 0)
            when[cases, episodes.order[cases, places]] = places
        times, copies = np.unique(np.where(episodes.paid, when, -1), axis=0, return_inverse=True)
        totals = np.bincount(copies.ravel(), shares)
        paths = [
            (
                [
                    np.flatnonzero(times[n] == t).tolist()
                    for t in np.unique(times[n][times[n] >= 0])
                ],
                float(totals[n]),
            )
            for n in np.argsort(-totals, kind="stable")[:COMMONEST_PATHS]
        ]
        mean_cost = float(np.average(cost, weights=weights))
        return cls(mean_cost, (shares @ episodes.bought).round(12), paths)

    @property
    def by_share(self) -> Array:
        """The features, the most often bought first."""
        return np.argsort(-self.shares, kind="stable")


@storable("curve-point")
@dataclass(frozen=True, eq=False)
class Point:
    """A policy that is ready to use, with what was measured of it."""

    method: str
    lam: float  # in the user's units
    agent: Agent
    usage: Usage
    scores: Scores
    conformity: Array  # for a regression, the ascending scores that its intervals are cut from
    protocol: Point | None = None  # the flowchart that was grown for it
    floors: list[Any] = field(default_factory=list)  # as in `Target`; they keep a guaranteed recall
    fixed_set: Agent | None = None  # the best one that was found for the same λ or budget


@storable("curve")
@dataclass(frozen=True, eq=False)
class Curve:
    """The other policies of a fit, and what it takes to plan for new prices without the table."""

    points: list[Point]
    sketch: Sketch | Rows  # Format 1 stored made-up rows themselves.
    guide: Predictor  # it answers from any subset of the features
    is_estimated: bool = False  # The prices have changed since the points were measured.


@storable("report")
@dataclass(frozen=True, eq=False)
class Report:
    point: Point  # the model's own
    predictor: str
    parameters: dict[str, Any]  # the estimator's arguments, as plain values
    aim: Finding  # what the policy was chosen for
    rows: Finding  # which rows the scores are from
    others: dict[str, Scores]  # the lines to compare with, such as buying everything
    findings: list[Finding]
    curve: Curve | None  # A protocol has none, and neither has a model of the first release.
    blanks: Array | None = None  # (features,) the share of the table's rows that each was blank in
