"""The identity of each built-in plug-in, and of each publisher's file."""

import json
from dataclasses import MISSING, fields

import pandas as pd

from tafa.data.datasets import SOURCES
from tafa.methods.registry import METHODS
from tafa.predictors import PREDICTORS
from tafa.study.planning import identities


def table():
    """`present` follows from today's code, and `stored` is what fingerprints use in its place."""
    found = {}
    for catalogue in (METHODS, PREDICTORS, SOURCES):
        for name, module in catalogue.builtin.items():
            kind = catalogue.find(name)
            defaults = {f.name: repr(f.default) for f in fields(kind) if f.default is not MISSING}
            found[module] = identities.of_plugin(catalogue, module), json.dumps(defaults)
            found |= {f.path: (identities.of_file(f), "{}") for f in getattr(kind, "files", ())}
    rows = [
        (name, present, identities.as_stored(name, present), defaults)
        for name, (present, defaults) in found.items()
    ]
    return pd.DataFrame(rows, columns=["name", "present", "stored", "defaults"])


def edited(old, new):
    """The names whose stored results are stale, since nobody has declared their edit harmless."""
    both = old.merge(new, on="name")
    return list(both["name"][both["stored_x"] != both["stored_y"]])
