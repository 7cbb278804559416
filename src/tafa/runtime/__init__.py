"""All that a fitted model needs to decide. For the default's models it imports NumPy alone."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tafa.runtime.model import Model


def load(path: str | Path) -> "Model":
    """Open a saved model for live cases, with `start`, `resume` and `predict_on_demand`.

    Nothing in the file is run as code.
    """
    from tafa.runtime.loading import load_model  # The study imports parts of this package alone.

    return load_model(Path(path))
