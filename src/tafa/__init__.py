"""Active feature acquisition: decide, case by case, what to measure next and when to stop."""

import importlib
from typing import TYPE_CHECKING, Any

from tafa.kernel_cache import ensure_a_folder

if TYPE_CHECKING:
    from tafa.core import TafaError
    from tafa.estimator.estimators import AcquisitionClassifier, AcquisitionRegressor, load
    from tafa.estimator.scoring import reward_scorer

__version__ = "0.2.0"
__all__ = ["AcquisitionClassifier", "AcquisitionRegressor", "TafaError", "load", "reward_scorer"]
_HOMES = {"TafaError": "tafa.core", "reward_scorer": "tafa.estimator.scoring"}

ensure_a_folder()


def __getattr__(name: str) -> Any:
    """They load on first use, so that the study's many short jobs do not import scikit-learn."""
    if name not in __all__:
        raise AttributeError(f"module 'tafa' has no attribute '{name}'")
    module = _HOMES.get(name, "tafa.estimator.estimators")
    return getattr(importlib.import_module(module), name)
