"""Figs. 7 and 8: the trees that decide after one and after two purchases."""

from pathlib import Path

from matplotlib.figure import Figure

import tafa.predictors.cube
import tafa.predictors.mlp  # noqa: F401  The stored agent holds one of the two predictors.
from tafa.core import storage
from tafa.trees.drawing import draw_tree


def first_stage(path: Path, title: str) -> Figure:
    return draw_tree(storage.load(path).policy, 1, f"tafa-interp on {title}: stage 1")


def second_stage(path: Path, title: str) -> Figure:
    return draw_tree(storage.load(path).policy, 2, f"tafa-interp on {title}: stage 2")
