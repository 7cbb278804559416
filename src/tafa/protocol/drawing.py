"""A flowchart as a figure that fits on a page: the start at the top, and a column for each end."""

from collections.abc import Iterator
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tafa.protocol.lettering import FONT_SIZE, families, wrapped
from tafa.protocol.wording import Box

# Lengths are in inches.
COLUMN, LINE, PADDING, GAP, MARGIN, LEAST_WIDTH = 1.12, 0.155, 0.06, 0.44, 0.15, 6.5
INSET = 0.04  # between a line of text and each side of its box
ORDER, QUESTION, INK = "#cfe3f5", "#f4f4f4", "#444444"
DECISIONS = "#e3f1de", "#fbd9bf", "#e6dcf2", "#fdf3c4", "#f6d5df", "#d5efee"


class _Placed(NamedTuple):
    box: Box
    x: float  # of its middle
    top: float
    parts: list[tuple[list[str], str]]  # from the top down, some lines and their colour
    branches: dict[str, "_Placed"]

    @property
    def bottom(self) -> float:
        return self.top + sum(_height(lines) for lines, _ in self.parts)

    @property
    def width(self) -> float:
        return _width(self.box)

    def all(self) -> Iterator["_Placed"]:
        yield self
        for branch in self.branches.values():
            yield from branch.all()


def draw(start: Box, caption: str) -> Figure:
    root, columns = _place(start, 0, 0)
    width, height = max(columns * COLUMN, LEAST_WIDTH), max(each.bottom for each in root.all())
    notes = [line for text in caption.splitlines() for line in wrapped(text, width)]
    bottom, left = height + GAP / 2 + LINE * len(notes), (columns * COLUMN - width) / 2
    figure = Figure(figsize=(width + 2 * MARGIN, bottom + 2 * MARGIN))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(left - MARGIN, left + width + MARGIN))
    axes.set_ylim(bottom + MARGIN, -MARGIN)
    axes.set_axis_off()
    for each in root.all():
        _draw(axes, each)
    _write(axes, left, height + GAP / 2, notes, color=INK)
    fonts = families("".join(text.get_text() for text in axes.texts))
    for text in axes.texts:
        text.set_fontfamily(families("") if text.get_text().isascii() else fonts)
    return figure


def _place(box: Box, column: int, top: float) -> tuple[_Placed, int]:
    """The box with all that follows it, and the first column that they leave free."""
    room = _width(box) - 2 * INSET
    colour = QUESTION if box.branches else DECISIONS[box.decision % len(DECISIONS)]
    parts = [(wrapped(f"Order {box.order}", room), ORDER)] if box.order else []
    parts.append(([line for text in box.lines for line in wrapped(text, room)], colour))
    placed = _Placed(box, (column + 0.5) * COLUMN, top, parts, {})
    if not box.branches:
        return placed, column + 1
    for answer, branch in box.branches.items():
        placed.branches[answer], column = _place(branch, column, placed.bottom + GAP)
    return placed._replace(x=sum(each.x for each in placed.branches.values()) / 2), column


def _draw(axes: Axes, placed: _Placed) -> None:
    top, half = placed.top, placed.width / 2
    for lines, colour in placed.parts:
        sides, bottom = [placed.x - half, placed.x + half], top + _height(lines)
        axes.fill_between(sides, top, bottom, facecolor=colour, edgecolor=INK, lw=0.7)
        _write(axes, placed.x, top + PADDING, lines, ha="center")
        top = bottom
    for answer, branch in placed.branches.items():
        fork = top + 0.3 * GAP
        axes.plot([placed.x, placed.x, branch.x], [top, fork, fork], color=INK, lw=0.8)
        arrow = {"arrowstyle": "-|>", "color": INK, "lw": 0.8, "shrinkA": 0, "shrinkB": 0}
        axes.annotate("", (branch.x, branch.top), (branch.x, fork), arrowprops=arrow)
        first, _, rest = answer.partition(" ")
        _write(axes, branch.x - 0.06, fork + PADDING, [first], ha="right", weight="bold")
        _write(axes, branch.x + 0.06, fork + PADDING, [rest], color=INK, fontsize=7)


def _write(axes: Axes, x: float, top: float, lines: list[str], **style: object) -> None:
    """Each line is a text of its own, so that it stays centred in the font of an SVG's viewer."""
    for number, line in enumerate(lines):
        baseline = top + LINE * (number + 0.75)
        axes.text(x, baseline, line, {"fontsize": FONT_SIZE, **style}, parse_math=False)


def _width(box: Box) -> float:
    return (1.7 if box.branches else 0.95) * COLUMN


def _height(lines: list[str]) -> float:
    return LINE * len(lines) + 2 * PADDING
