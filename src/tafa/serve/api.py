"""The HTTP API of one model. It keeps nothing between requests, and logs no value."""

import json
import logging
import traceback
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse
from starlette.requests import ClientDisconnect

from tafa import __version__
from tafa.core import TafaError
from tafa.runtime.model import Model
from tafa.serve import schemas
from tafa.serve.bundles import served_form
from tafa.serve.description import describe
from tafa.serve.requests import answer_to, as_problem

log = logging.getLogger(__name__)

MOST_BYTES = 256 * 1024  # of a body, which leaves 256 for each feature of the widest table
STATUSES = {"other_model": 409, "too_large": 413}  # Any other refusal is a 422.
REFUSALS = {
    409: "The case began with another model.",
    413: f"The body has more than {MOST_BYTES:,} bytes.",
    422: "A value, a name or the request's shape is wrong.",
}


def create_app(model: Model, title: str = "tafa") -> FastAPI:
    """Return the ASGI application. FastAPI's own pages are off, since they load from elsewhere."""
    app = FastAPI(title=title, version=__version__, docs_url=None, redoc_url=None)
    description, form = describe(model), served_form(model, title)

    @app.post(
        "/step",
        response_model=schemas.Step,
        responses={x: {"model": schemas.Problem, "description": REFUSALS[x]} for x in REFUSALS},
        openapi_extra={"requestBody": schemas.request_body(description["features"])},
    )
    async def step(request: Request) -> Response:
        """Take all of a case's results, and say what to order next and what the answer is."""
        try:
            # A step is too short to gain from a thread, which would wait for the interpreter.
            return _json(answer_to(model, await _body_of(request)))
        except TafaError as error:
            return _json(as_problem(error), STATUSES.get(error.code, 422))
        except ClientDisconnect:
            return Response(status_code=400)
        except Exception as error:  # Its message could quote a value, so that is left out.
            frames = "".join(traceback.format_tb(error.__traceback__))
            log.error("A step failed with %s:\n%s", type(error).__name__, frames)
            return _json(as_problem(TafaError("the server failed; see its log", "failure")), 500)

    @app.get("/model", response_model=schemas.Description, name="model")
    async def described() -> Response:
        """Describe the model's features, prices and answers."""
        return _json(description)

    @app.get("/health", response_model=schemas.Health)
    async def health() -> Response:
        """Say that the server is up, and with which model."""
        return _json({"status": "ok", "model": model.identity})

    @app.get("/", response_class=HTMLResponse, name="form")
    async def page() -> Response:
        """Give a form that works through one case."""
        return HTMLResponse(form, headers={"Cache-Control": "no-cache"})

    return app


async def _body_of(request: Request) -> bytes:
    """Refuse a large body by its declared length, or else as soon as too much of it is in."""
    body, size = b"", int(request.headers.get("content-length", 0))
    if size <= MOST_BYTES:
        async for chunk in request.stream():
            if (size := len(body := body + chunk)) > MOST_BYTES:
                break
    if size > MOST_BYTES:
        raise TafaError(f"the body is past the limit of {MOST_BYTES:,} bytes", "too_large")
    return body


def _json(content: Any, status: int = 200) -> Response:
    headers = {"Cache-Control": "no-store"}
    return Response(json.dumps(content, allow_nan=False), status, headers, "application/json")
