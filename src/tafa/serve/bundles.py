"""Joins the sources in js/ and a model's data into one module, or into one page."""

import hashlib
import html
import json
import re
from base64 import b64encode
from importlib import resources
from string import Template
from typing import Any

from tafa import __version__
from tafa.runtime.model import Model
from tafa.serve.description import describe
from tafa.serve.packing import pack

IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w.]+)";\n', re.M)
EXPORT = re.compile(r"^export ", re.M)
FOR_READERS = re.compile(r"/\*\*(?s:.*?)\*/|^ *//.*\n|^ +", re.M)  # comments and indents
MODULE = """\
// A model that tafa {version} exported. It needs no other file, and it sends nothing.
//   import {{ step, features }} from "./model.mjs";
//   const {{ done, order, prediction, probabilities, cost, reason }} = step({{ results: {{}} }});

{code}
const description = {description};
const features = description.features;
/** Take `results`, and optionally `known` and `unavailable`, and say what to order next. */
const step = (request) => stepOf(model, request);
const model = new Model({data});
"""


def module(model: Model) -> str:
    """Return an ES module that exports `step`, `description`, `features` and `TafaError`."""
    code = _joined("model.mjs", "step.mjs")
    return f"{_with_model(model, code)}export {{ step, description, features, TafaError }};\n"


def offline_form(model: Model, title: str) -> str:
    """Return a page that holds the model, and that the browser lets send nothing."""
    code = FOR_READERS.sub("", _joined("model.mjs", "step.mjs", "form.mjs"))
    script = f"{_with_model(model, code)}new Form(description, step).open();\n"
    return _page(title, script, "'none'", "Your answers stay on this device.")


def served_form(model: Model, title: str) -> str:
    """Return the same page, which asks the `step` beside it on the server."""
    start = f"new Form({_literal(describe(model))}, remoteStep).open();\n"
    note = "Your answers are sent to this server, which does not keep them."
    return _page(title, _joined("form.mjs", "remote.mjs") + start, "'self'", note)


def _with_model(model: Model, code: str) -> str:
    data, description = _literal(pack(model)), _literal(describe(model))
    return MODULE.format(version=__version__, code=code, description=description, data=data)


def _joined(*names: str) -> str:
    """Put each file after those that it imports. They then share one scope, and so their names."""
    sources: dict[str, str] = {}

    def add(name: str) -> None:
        if name not in sources:
            source = _source(f"js/{name}")
            for other in IMPORT.findall(source):
                add(other)
            sources[name] = EXPORT.sub("", IMPORT.sub("", source))

    for name in names:
        add(name)
    return "\n".join(sources.values())


def _literal(data: Any) -> str:
    """Write data as JavaScript. With no "<" in it, no name can end the page's script."""
    text = json.dumps(data, separators=(",", ":"), default=lambda array: array.tolist())
    return text.replace("<", r"\u003c")


def _page(title: str, script: str, may_reach: str, note: str) -> str:
    style = _source("form.css")
    policy = (
        f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; img-src data:; "
        f"connect-src {may_reach}; form-action 'none'; base-uri 'none'"
    )
    parts = {"policy": policy, "style": style, "script": script, "note": note}
    return Template(_source("form.html")).substitute(parts, title=html.escape(title))


def _hash(text: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _source(name: str) -> str:
    return resources.files("tafa.serve").joinpath(name).read_text("utf-8")
