"""From a data frame, a target and prices to a model."""

from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tafa.core import Array, Method, Prices, Rows, TafaError
from tafa.core.errors import unknown
from tafa.data import encoding
from tafa.data.target import Target
from tafa.estimator.model import Model, Usage
from tafa.estimator.selection import Choice, Goal, choose_policy, choose_predictor, purpose
from tafa.estimator.trials import Trials
from tafa.evaluation.rollout import rollout
from tafa.methods import registry


class Request(NamedTuple):
    """What a user asks of a fit."""

    prices: Prices
    goal: Goal
    method: Any = "auto"
    predictor: Any = "auto"
    seed: int = 0
    verbose: bool = False

    def parameters(self, names: list[str]) -> dict[str, Any]:
        """The estimator's arguments that would repeat it, as far as they are plain values."""
        prices = self.prices
        panels = {
            f"panel{number}": ([names[j] for j in np.flatnonzero(members)], float(fee))
            for number, (members, fee) in enumerate(zip(prices.members.T, prices.fee, strict=True))
        }
        chosen = {"method": self.method, "predictor": self.predictor}
        return {
            **{key: value for key, value in chosen.items() if isinstance(value, str)},
            **asdict(self.goal),
            "max_cost": prices.cap if np.isfinite(prices.cap) else None,
            "prices": dict(zip(names, prices.price.tolist(), strict=True)),
            "panels": panels or None,
            "random_state": self.seed,
        }


def fit_model(
    frame: pd.DataFrame, y: Array, target: Target, request: Request
) -> tuple[Model, Trials]:
    """The trials come along, so that a report can fit the model's rivals without starting over."""
    prices, goal, method, predictor, seed, verbose = request
    names = ("auto", *registry.builtin_names())
    if not isinstance(method, Method) and method not in names:
        raise TafaError(unknown("method", method, names))
    features = encoding.describe(frame)
    rows = Rows(encoding.encode(features, frame), target.encode(y))
    trials = choose_predictor(
        Trials(features, target.task, prices, rows, predictor, seed, goal.budget)
    )
    method, lam = choose_policy(trials, method, goal, verbose)
    shop = trials.final
    agent = shop.agent(method, lam)
    usage = Usage.of(rollout(agent, shop.problem, trials.typical_rows))
    chosen = _name(method), _name(trials.predictor), lam, purpose(trials, Choice(method, lam), goal)
    parameters = request.parameters(features.names)
    return Model(features, target, prices, agent, *chosen, usage, parameters=parameters), trials


def _name(choice: Any) -> str:
    return choice if isinstance(choice, str) else type(choice).__name__
