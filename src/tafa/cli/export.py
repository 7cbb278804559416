"""tafa export"""

from argparse import Namespace

from tafa.cli.output import check_outputs
from tafa.core import TafaError
from tafa.core.errors import naming
from tafa.core.files import atomic
from tafa.runtime.loading import load_model
from tafa.serve import bundles

KINDS = {".html": "form", ".htm": "form", ".mjs": "module", ".js": "module"}


def run(arguments: Namespace) -> None:
    output, title = arguments.output, arguments.title
    check_outputs([output], [arguments.model])
    if (kind := KINDS.get(output.suffix.lower())) is None:
        raise TafaError(f"cannot write {output}: a form ends in .html, and a module in .mjs")
    if title and kind == "module":
        raise TafaError("--title is the heading of a form, and a module has none")
    model = load_model(arguments.model)
    with naming(arguments.model):
        if kind == "module":
            text = bundles.module(model)
        else:
            text = bundles.offline_form(model, title or arguments.model.stem)
    with atomic(output) as scratch:
        size = scratch.write_bytes(text.encode(errors="replace"))
    print(f"Saved the {kind} to {output} ({size / 1000:,.0f} kB)")
