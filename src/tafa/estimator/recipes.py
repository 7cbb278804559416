"""An estimator's arguments that are objects, as plain values from which `load` remakes them.

A recipe can name only a built-in plug-in, or an estimator of scikit-learn or LightGBM.
"""

from contextlib import suppress
from importlib import import_module
from typing import Any

import numpy as np

from tafa.core import Method, PredictorFitter
from tafa.methods.registry import METHODS
from tafa.predictors import PREDICTORS
from tafa.predictors.boosting import import_lightgbm

CATALOGUES: dict[str, Any] = {"method": METHODS, "predictor": PREDICTORS}


class _NotPlain(Exception):
    pass


def recipe_of(value: Any) -> Any:
    """What has no recipe gets a text that no fit accepts, so that a clone cannot differ unseen."""
    try:
        return _recipe(value)
    except _NotPlain:
        return _unsaved(type(value).__name__)


def from_recipe(recipe: Any) -> Any:
    match recipe:
        case {"made_by": source, "name": name, "settings": settings}:
            with suppress(ImportError, LookupError, TypeError, ValueError):
                return _class(source, name)(**from_recipe(settings))
            return _unsaved(name)
        case {"tuple": items}:
            return tuple(map(from_recipe, items))
        case {"pairs": pairs}:
            return {key: from_recipe(item) for key, item in pairs}
        case list():
            return list(map(from_recipe, recipe))
    return recipe


def _recipe(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float | np.number):
        return value
    if isinstance(value, list | tuple):
        items = list(map(_recipe, value))
        return items if isinstance(value, list) else {"tuple": items}
    if isinstance(value, dict):
        return {"pairs": [[_recipe(key), _recipe(item)] for key, item in value.items()]}
    source, name = type(value).__module__.partition(".")[0], type(value).__name__
    if isinstance(value, Method | PredictorFitter):
        source = "method" if isinstance(value, Method) else "predictor"
        name, settings = (
            CATALOGUES[source].name_of(value),
            {x: getattr(value, x) for x in sorted(value.given)},
        )
    elif source in ("sklearn", "lightgbm") and hasattr(value, "get_params"):
        settings = value.get_params(deep=False)
    else:
        raise _NotPlain
    return {"made_by": source, "name": name, "settings": _recipe(settings)}


def _class(source: str, name: str) -> Any:
    if source in CATALOGUES:
        return CATALOGUES[source].find(name)
    if source == "lightgbm" and name in ("LGBMClassifier", "LGBMRegressor"):
        return getattr(import_lightgbm(), name)
    return dict(import_module("sklearn.utils").all_estimators())[name]


def _unsaved(name: str) -> str:
    return f"<the {name} of the first fit, which a file cannot hold>"
