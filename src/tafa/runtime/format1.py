"""Turns a model of format 1 into today's when it is loaded. It then answers as it did."""

from dataclasses import dataclass, replace
from numbers import Real
from types import SimpleNamespace
from typing import Any

import numpy as np

from tafa.core import (
    Agent,
    Array,
    Features,
    Policy,
    Predictor,
    Prices,
    Problem,
    Rows,
    State,
    Task,
    storable,
    storage,
)
from tafa.evaluation.rollout import acquire
from tafa.runtime.columns import Columns
from tafa.runtime.model import Model
from tafa.runtime.report import Curve, Finding, Point, Report, Usage
from tafa.runtime.target import Target
from tafa.runtime.values import Spelling

# Format 1 left out the fields that were not set, and the first release did not have all these.
UNSET: dict[str, Any] = {
    **dict.fromkeys(["blend", "misses", "protocol", "screen", "curve", "spellings", "findings"]),
    **{"max_rounds": None, "refuses_known": None, "identity": "", "figures": {}},
}


@storable("when-finished")
@dataclass(frozen=True, eq=False)
class WhenFinished(Predictor):
    """A blend of format 1 knows only the states in which its policy stops when left to itself."""

    features: Features
    task: Task
    agent: Agent  # whose own predictor answers in any other state
    blend: Predictor
    prices: Prices
    max_rounds: int | None

    def predict(self, state: State) -> Array:
        rows = Rows(state.with_blanks(), np.zeros(len(state)))
        problem = Problem(self.features, self.task, self.prices, rows, rows, None, self.max_rounds)
        is_finished = (acquire(self.agent.policy, problem, rows.x).bought == state.bought).all(
            axis=1
        )
        answers = self.blend.predict(state), self.agent.predictor.predict(state)
        return np.where(is_finished[:, None], *answers)


def _fields(**stored: Any) -> Any:
    return SimpleNamespace(**UNSET | stored)


def _model(**stored: Any) -> Model:
    old = _fields(**stored)
    _check(old)
    features, source, curve = old.features, old.source, None
    # The first release kept only these flags, and only if `tafa fit` made the model.
    flags = "", source.get("decimal"), source.get("date_order")
    spellings = old.spellings or [
        Spelling("date" if name in source.get("dates", ()) else "any", *flags)
        for name in features.names
    ]
    from_file = source.get("columns", []), source.get("target", ""), source.get("missing", [])
    point, rows, others = _point(old, old), Finding("written", {"text": ""}), {}
    if old.curve:
        points = [_point(each, old) for each in old.curve.points]
        points[old.place] = point = replace(points[old.place], lam=old.lam)
        guide, screen = old.curve.guide, old.curve.screen
        curve = Curve(
            points,
            old.curve.stand_ins,
            screen.widened(guide) if screen else guide,
            old.curve.is_estimated,
        )
        rows, others = Finding("written", {"text": old.curve.caption}), old.curve.baselines
    aim, summary = (
        Finding("written", {"text": old.goal}),
        Finding("summary", {"text": old.findings}),
    )
    parameters = {"method": old.method, "predictor": old.predictor} | old.parameters
    if isinstance(recipe := parameters["predictor"], dict) and recipe["name"] == "mlp":
        recipe["settings"]["pairs"] = [x for x in recipe["settings"]["pairs"] if x[0] != "kind"]
    return Model(
        Columns(features, spellings, old.named, *from_file),
        old.target,
        old.prices,
        old.max_rounds,
        not old.refuses_known,
        old.identity,
        Report(point, old.predictor, parameters, aim, rows, others, [summary], curve),
    )


def _point(old: Any, model: Any) -> Point:
    agent = old.agent
    if old.blend:
        about = model.features, model.target.task, agent, old.blend, model.prices, model.max_rounds
        agent = Agent(agent.policy, WhenFinished(*about))
    conformity = np.empty(0) if old.misses is None else old.misses
    protocol = old.protocol and _point(old.protocol, model)
    return Point(old.method, old.lam, agent, old.usage, old.figures, conformity, protocol)


def _check(old: Any) -> None:
    """A file of the first release has no checksum that would show a changed manifest."""
    kinds = {"features": Features, "target": Target, "prices": Prices, "usage": Usage, "lam": Real}
    features, agent = old.features, old.agent
    sizes = features.names, features.levels, features.starts[1:], old.prices.price, old.usage.shares
    if not (
        all(isinstance(getattr(old, name), kind) for name, kind in kinds.items())
        and isinstance(agent.policy, Policy)
        and old.target.task.n_classes == agent.predictor.task.n_classes
        and len(set(map(len, sizes))) == 1
    ):
        raise ValueError("its parts do not fit together")


def _usage(mean_cost: float, shares: Array, paths: list[Any]) -> Usage:
    return Usage(mean_cost, shares, [([[j] for j in path], share) for path, share in paths])


storage.MIGRATIONS[1, "usage"] = _usage
storage.MIGRATIONS.update(
    {(1, "model"): _model, (1, "curve"): _fields, (1, "curve-point"): _fields}
)
