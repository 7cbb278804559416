"""One call that takes all that a case has learnt, and says what to do next. Nothing is kept.

`serve/js/step.mjs` does the same in JavaScript, and the tests hold the two together.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import TYPE_CHECKING, Any

from tafa.core import TafaError
from tafa.runtime.case import Case
from tafa.runtime.values import Remarks

if TYPE_CHECKING:
    from tafa.runtime.model import Model

COVERAGE = 0.9  # of the interval, as everywhere else by default
COST_DIGITS = 12  # A bill of 0.1 and 0.2 is then 0.3.
VOID = "The guaranteed recall is void for a case that cannot have some test"


def step(
    model: Model, results: Mapping[Any, Any], known: Mapping[Any, Any], unavailable: Sequence[Any]
) -> dict[str, Any]:
    """Replay the case. The order of the keys changes nothing, since JSON does not keep it."""
    waiting, given = _by_name(model, results), _by_name(model, known)
    for name in filter(given.__contains__, waiting):
        raise _refusal(name, f"'{name}' is both known and among the results")
    case = Case(model, given, unavailable, remarks := Remarks())
    if model.target.floors and model.marked(unavailable):
        remarks["void"] = [VOID]
    while waiting:
        ordered = (name for name in case.next_round() if name in waiting)
        name = next(ordered, None) or _unasked(model, case, waiting)
        try:
            case.observe(name, waiting.pop(name))
        except TafaError as error:
            raise error if error.fields else _refusal(name, str(error)) from None

    order, chances = case.next_round(), None
    if case.probabilities is not None:
        labels = map(str, model.target.classes)
        chances = dict(zip(labels, case.probabilities.tolist(), strict=True))
    return {
        "done": not order,
        "order": order,
        "prediction": case.prediction,
        "probabilities": chances,
        "interval": list(case.interval(COVERAGE)) if not chances and model.has_intervals else None,
        "cost": float(f"{case.cost:.{COST_DIGITS}g}"),
        "reason": case.reason,
        "features": case.features,
        "remarks": sorted(remark for kind in remarks.values() for remark in kind),
        "model": model.identity,
    }


def _by_name(model: Model, values: Mapping[Any, Any]) -> dict[str, Any]:
    """Return the values under the model's own names, in the order of its features."""
    numbered: dict[int, Any] = {}
    for key, value in values.items():
        name = model.features.names[feature := model.columns.number_of(key)]
        if feature in numbered:
            raise _refusal(name, f"'{name}' is given twice")
        if isinstance(value, list | dict):
            raise _refusal(name, f"'{name}' must be a number, text, true, false or null")
        numbered[feature] = value
    return {model.features.names[feature]: numbered[feature] for feature in sorted(numbered)}


def _unasked(model: Model, case: Case, waiting: dict[str, Any]) -> str:
    """Choose among the results that the policy did not order, with prerequisites first."""
    if (requires := model.prices.requires) is not None:
        for name in waiting:
            needs = compress(model.features.names, requires[model.columns.number_of(name)])
            if all(map(case.has, needs)):
                return name
    return next(iter(waiting))


def _refusal(name: str, cause: str) -> TafaError:
    return TafaError(cause, feature=name, cause=cause)
