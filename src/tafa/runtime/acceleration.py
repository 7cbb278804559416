"""Decides whether a batch is worth the time that Numba takes to start."""

import importlib
from functools import cache
from typing import Any

# A fit of a small table stays below this, and so never waits for a compiler.
WORTH_COMPILING = 1_500_000  # steps of a loop


def kernels(steps: int) -> Any:
    """Return the module `compiled`, or None if the work is small or Numba is not installed."""
    return _compiled() if steps > WORTH_COMPILING else None


@cache
def _compiled() -> Any:
    try:
        return importlib.import_module("tafa.runtime.compiled")
    except ImportError:
        return None
