"""Turns a model into the plain data that js/ runs, with only what deciding needs.

js/types.d.ts describes each shape.
"""

from base64 import b85encode
from typing import Any

import numpy as np

from tafa.core import Array, Prices, TafaError, Task
from tafa.core.decisions import DecisionTask, TiltedTask
from tafa.networks.network import Network
from tafa.runtime.blend import Blend
from tafa.runtime.committee import Committee
from tafa.runtime.flowchart import Flowchart, Step
from tafa.runtime.intervals import score_for
from tafa.runtime.linear import Gaussian
from tafa.runtime.lookahead import LookaheadPolicy
from tafa.runtime.model import Model
from tafa.runtime.old_prices import AtOldPrices
from tafa.runtime.reasons import usual_numbers
from tafa.runtime.step import COVERAGE
from tafa.runtime.trees import LEAF, BoostedTrees
from tafa.runtime.values import NumberReading, numbers
from tafa.runtime.values.text import markers
from tafa.serve.description import knots_of

Data = dict[str, Any]
INSTEAD = "`tafa serve` runs any model, and `tafa protocol` makes a flowchart that can be exported"


def pack(model: Model) -> Data:
    parts = _Parts(model)
    return {
        "identity": model.identity,
        "policy": parts.number_of(model.agent.policy),
        "predictor": parts.number_of(model.agent.predictor),
        "maxRounds": model.max_rounds,
        "isProtocol": model.is_protocol,
        "features": [_feature(model, j) for j in range(len(model.features))],
        "prices": _prices(model.prices),
        "target": _target(model),
        "parts": parts.packed,
    }


class _Parts:
    """The policies and predictors of a model. One that is used twice is packed once."""

    def __init__(self, model: Model) -> None:
        self.packed: list[Data] = []
        self._model, self._numbers = model, dict[int, int]()

    def number_of(self, part: object) -> int:
        if id(part) not in self._numbers:
            self.packed.append(self._pack(part))
            self._numbers[id(part)] = len(self.packed) - 1
        return self._numbers[id(part)]

    def _pack(self, part: object) -> Data:
        match part:
            case LookaheadPolicy():
                return _lookahead(part) | {"guide": self.number_of(part.values.guide)}
            case AtOldPrices():
                inner = self.number_of(part.inner)
                return {"kind": "old-prices", "inner": inner, "prices": _prices(part.prices)}
            case Flowchart():
                return {"kind": "flowchart", "start": _flowchart_step(part, part.start)}
            case Blend():
                mix = {"weights": part.weights, "power": part.power}
                return {"kind": "blend", "members": list(map(self.number_of, part.members))} | mix
            case Committee():
                return _committee(part)
            case Gaussian():
                return _gaussian(part)
            case BoostedTrees():
                return _trees(part)
        raise TafaError(
            f"it cannot be exported, because {self._obstacle()}. {INSTEAD}", "no_export"
        )

    def _obstacle(self) -> str:
        method = self._model.report.point.method
        if _holds_rows(self._model.agent):
            return f"its method, {method}, holds training rows, which the file would give away"
        if self._model.report.aim.code == "written":
            return "it was saved by an earlier release; fit it again, with the default method"
        return f"only the default and protocols run in JavaScript, and its method is {method}"


def _holds_rows(part: Any) -> bool:
    """The methods that look up neighbours keep them in a field of this name."""
    names = getattr(part, "__dataclass_fields__", ())
    return "rows" in names or any(_holds_rows(getattr(part, name)) for name in names)


def _feature(model: Model, feature: int) -> Data:
    features, reading = model.features, model.columns.readings[feature]
    start, end = features.starts[feature : feature + 2]
    empty = sorted(markers(reading.name, reading.missing))
    column = {"name": reading.name, "start": start, "end": end, "markers": empty}
    if not isinstance(reading, NumberReading):
        levels = {"levels": features.levels[feature], "isOrdered": feature in features.ordered}
        return column | {"kind": "category"} | levels
    return column | {
        "kind": reading.spelling.kind,
        "unit": reading.spelling.unit,
        "decimal": reading.spelling.decimal,
        "dateOrder": reading.spelling.date_order,
        "low": reading.low,
        "high": reading.high,
        "reach": reading.reach,
        "hint": reading.hint,
        "emptyNumbers": sorted(numbers.marked_empty(reading.name, reading.missing)),
        "knots": [np.unique(each, axis=1) for each in knots_of(model, feature)],
        "usual": usual_numbers(features, feature),
    }


def _prices(prices: Prices) -> Data:
    requires = np.zeros((len(prices.price), 0)) if prices.requires is None else prices.requires
    fields = {name: getattr(prices, name) for name in ("price", "panel", "fee", "cap", "limit")}
    return fields | {"requires": list(map(np.flatnonzero, requires))}


def _task(task: Task) -> Data:
    return {
        "classes": task.n_classes,
        "regrets": task.regrets if isinstance(task, DecisionTask) else None,
        "weights": task.weights if isinstance(task, TiltedTask) else None,
    }


def _target(model: Model) -> Data:
    target, conformity = model.target, None
    if not target.classes and model.has_intervals:
        conformity = score_for(model.report.point.conformity, COVERAGE)
    return {
        "task": _task(target.task),
        "answers": target.answers,
        "labels": list(map(str, target.answers)),
        "offset": target.offset,
        "scale": target.scale,
        "isNeverNegative": target.is_never_negative,
        "errorCosts": target.error_costs,
        "floors": target.floors,
        "watched": target.watched(np.full(2, 0.5)) if len(target.classes) == 2 else None,
        "conformity": conformity,
    }


def _lookahead(policy: LookaheadPolicy) -> Data:
    values = policy.values
    return {
        "kind": "lookahead",
        "network": _network(values.network),
        "lamRange": values.lam_range,
        "typicalPrice": values.typical_price,
        "blindLoss": values.blind_loss,
        "fallbacks": [{"feature": feature, **_rule(rule)} for feature, rule in policy.fallbacks],
        **_rule(policy),
    }


def _rule(policy: LookaheadPolicy) -> Data:
    names = "lam", "foresight", "hope", "opening", "idle"
    return {"isFixed": policy.is_fixed} | {name: getattr(policy, name) for name in names}


def _flowchart_step(chart: Flowchart, step: Step) -> Data:
    features, asked = chart.features, step.question
    return {
        "order": step.order,
        "prediction": step.prediction,
        "question": asked
        and {
            "feature": features.owner[asked.column],
            "column": asked.column,
            "bound": np.float32(features.encoded(asked.column, asked.bound)),
            "emptyIsLow": asked.empty_is_low,
        },
        "branches": [_flowchart_step(chart, branch) for branch in step.branches],
    }


def _committee(committee: Committee) -> Data:
    inputs = {x: _array(getattr(committee.inputs, x)) for x in ("source", "slope", "low", "high")}
    task, network = _task(committee.task), _network(committee.network)
    return {"kind": "committee", "task": task, "inputs": inputs, "network": network}


def _network(network: Network) -> Data:
    members, inputs, _ = network.weights[0].shape
    return {
        "members": members,
        "widths": [inputs, *(weight.shape[2] for weight in network.weights)],
        "weights": list(map(_array, network.weights)),
        "biases": list(map(_array, network.biases)),
    }


def _gaussian(linear: Gaussian) -> Data:
    return {
        "kind": "gaussian",
        "centre": _array(linear.centre),
        "effects": _array(linear.effects),
        "covariance": _array(linear.covariance[np.tril_indices(len(linear.centre))]),
        "baseline": linear.baseline,
    }


def _trees(trees: BoostedTrees) -> Data:
    """The nodes go in preorder, which needs no links, and each distinct split stands once."""
    is_leaf, (roots, outputs) = trees.nodes["column"] == LEAF, trees.roots.T
    is_flat = is_leaf[roots]  # Such a tree only adds to the baseline.
    flats = np.bincount(outputs, trees.nodes["value"][roots] * is_flat, len(trees.baseline))
    order, waiting = [], roots[~is_flat][::-1].tolist()
    links = trees.nodes[["right", "left"]].tolist()
    while waiting:
        order.append(node := waiting.pop())
        waiting += () if is_leaf[node] else links[node]
    leaves, splits = trees.nodes[order][is_leaf[order]], trees.nodes[order][~is_leaf[order]]
    pairs = 2 * splits["column"] + splits["empty_left"], _single_below(splits["value"])
    distinct, places = np.unique(np.column_stack(pairs), axis=0, return_inverse=True)
    return {
        "kind": "trees",
        "baseline": trees.baseline + flats,
        "outputs": _array(outputs[~is_flat]),
        "splits": _array(
            4 * places.ravel() + is_leaf[splits["left"]] + 2 * is_leaf[splits["right"]]
        ),
        "leaves": _array(leaves["value"].astype(np.float32)),
        "columns": _array(distinct[:, 0].astype(int)),
        "thresholds": _array(distinct[:, 1].astype(np.float32)),
    }


def _single_below(thresholds: Array) -> Array:
    """Round down to single precision, which parts values of that precision just as before."""
    most = np.finfo(np.float32).max
    nearest = thresholds.clip(-most, most).astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, -most), nearest)


def _array(values: Array) -> Data:
    """Whole numbers take the narrowest type that holds them."""
    kind = values.dtype if values.dtype.kind == "f" else np.min_scalar_type(values.max(initial=0))
    digits = b85encode(values.astype(kind.newbyteorder("<")).tobytes(), pad=True).decode()
    return {"type": kind.str[1:], "length": values.size, "text": digits.replace("<", ".")}
