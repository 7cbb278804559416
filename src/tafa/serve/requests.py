"""Checks the body of a request for a step, and answers it."""

import json
from typing import Any

from tafa.core import TafaError
from tafa.core.errors import unknown
from tafa.runtime.model import Model

KEYS = "results", "known", "unavailable", "model"


def answer_to(model: Model, body: bytes) -> dict[str, Any]:
    try:
        request = json.loads(body)
    except (ValueError, RecursionError):
        raise _refusal("the body is not JSON") from None
    if not isinstance(request, dict):
        raise _refusal("the request must be an object that has 'results'")
    for key in (key for key in request if key not in KEYS):
        raise _refusal(unknown("key", key, KEYS))
    usual: dict[str, Any] = {"known": {}, "unavailable": [], "model": model.identity}
    request = usual | {key: value for key, value in request.items() if value is not None}
    if request["model"] != model.identity:
        cause = f"the case began with another model than '{model.identity}'"
        raise TafaError(cause, "other_model")
    for key in ("results", "known"):
        if not isinstance(request.get(key), dict):
            raise _refusal(f"'{key}' must be an object of names and values")
    names = request["unavailable"]
    if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise _refusal("'unavailable' must be a list of names")
    return model.step(request["results"], request["known"], names)


def as_problem(error: TafaError) -> dict[str, Any]:
    """Return the body that refuses a request."""
    feature, cause = error.fields.get("feature"), error.fields.get("cause", str(error))
    return {"code": error.code, "feature": feature, "cause": cause, "message": str(error)}


def _refusal(cause: str) -> TafaError:
    return TafaError(cause, "bad_request")
