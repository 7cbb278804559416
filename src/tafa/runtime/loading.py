"""Opens a saved model, and imports no more than its parts need."""

import importlib
from dataclasses import replace
from pathlib import Path

from tafa.core import TafaError, storage
from tafa.core.plugins import Catalogue
from tafa.runtime import blend, flowchart, format1, linear, lookahead, old_prices, trees  # noqa: F401
from tafa.runtime.model import Model, identity_of


def load_model(path: Path) -> Model:
    model = storage.load(path, lambda: _import_plugins(path))
    if not isinstance(model, Model):
        raise TafaError(f"{path} is a tafa file, but not a saved model")
    return model if model.identity else replace(model, identity=identity_of(path.read_bytes()))


def _import_plugins(path: Path) -> None:
    """A named method or predictor registers its kinds when its module is imported."""
    try:
        for kind in ("method", "predictor"):
            _ = Catalogue(kind, f"tafa.{kind}s", object).builtin
        for module in ("predictors.scikit", "templates.screening"):
            importlib.import_module(f"tafa.{module}")
    except ImportError as error:
        needs = (
            f"this model needs more than NumPy: install {error.name}, or tafa with its dependencies"
        )
        raise TafaError(f"{path}: {needs}", "missing_package", package=error.name) from error
