"""One tree of a policy as a figure: the root on the left, and a row for each leaf."""

from __future__ import annotations

import re
import textwrap
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tafa.core import Policy, TafaError
from tafa.trees.rules import tree_policy
from tafa.trees.wording import Question, Rule, Worded, heading, word

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Lengths are in inches. The font is monospaced, so that sizes follow from counting characters.
FONT_SIZE, CHARACTER, LINE = 9, 0.082, 0.16
PADDING, ROW_GAP, COLUMN_GAP, MARGIN, TITLE = 0.08, 0.14, 0.62, 0.15, 0.4
QUESTION_WIDTH, RULE_WIDTH = 18, 48  # characters
QUESTION, BUY, STOP, INK = "#f2f2f2", "#dcebf7", "#fbe5d0", "#555555"
LEGEND = "Known: bought, and not empty.\nBuy A, else B: the first that is not bought yet."


@dataclass(frozen=True)
class _Box:
    lines: list[str]
    colour: str
    depth: int
    y: float  # of its middle, downwards
    branches: tuple[_Box, ...] = ()  # yes, no

    def walk(self) -> list[_Box]:
        return [self, *(box for branch in self.branches for box in branch.walk())]

    @property
    def width(self) -> float:
        return CHARACTER * max(map(len, self.lines)) + 2 * PADDING


def draw_tree(policy: Policy, stage: int | None = None, title: str | None = None) -> Figure:
    """The tree that decides when `stage` features are bought; by default, the first."""
    from matplotlib.figure import Figure

    policy = tree_policy(policy)
    stages = policy.stages
    stage = stages.start if stage is None else stage
    if stage < stages.start:
        raise TafaError(f"stage {stage} has no tree: the first is stage {stages.start}")
    trees, place = word(policy), stage - stages.start if policy.staged else 0
    root, height = _lay_out(trees[place] if place < len(trees) else Rule("end", [], "stop"), 0, 0)
    boxes = root.walk()
    columns = [0.0]
    for depth in range(max(box.depth for box in boxes)):
        widest = max(box.width for box in boxes if box.branches and box.depth == depth)
        columns.append(columns[-1] + widest + COLUMN_GAP)
    title = heading(policy, stage) if title is None else title
    width = max(columns[-1] + max(box.width for box in boxes if not box.branches), len(title) / 11)

    needs_legend = any(re.search(r"\b(known|else)\b", line) for box in boxes for line in box.lines)
    if needs_legend:
        width, height = max(width, 3), height + 2 * LINE

    figure = Figure(figsize=(width + 2 * MARGIN, height + TITLE + MARGIN))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-MARGIN, width + MARGIN))
    axes.set_ylim(height + MARGIN, -TITLE)
    axes.set_axis_off()
    axes.text(0, -TITLE / 2, title, fontsize=11, va="center", parse_math=False)
    if needs_legend:
        axes.text(0, height, LEGEND, color=INK, fontsize=8, va="bottom")
    for box in boxes:
        _draw(axes, box, columns)
    return figure


def _lay_out(node: Worded, depth: int, top: float) -> tuple[_Box, float]:
    """The node's box, and where the rows of its leaves end."""
    if isinstance(node, Question):
        # The no-break space keeps a sign with its number.
        text = node.text.replace("<= ", "≤\xa0").replace("> ", ">\xa0")
        lines = textwrap.wrap(text, QUESTION_WIDTH)
        yes, middle = _lay_out(node.yes, depth + 1, top)
        no, bottom = _lay_out(node.no, depth + 1, middle)
        return _Box(lines, QUESTION, depth, (yes.y + no.y) / 2, (yes, no)), bottom
    lines = textwrap.wrap(f"[{node.number}] {node.action}", RULE_WIDTH)
    if node.template:
        lines += textwrap.wrap(f"template: {', '.join(node.template)}", RULE_WIDTH)
    height = LINE * max(2, len(lines)) + 2 * PADDING + ROW_GAP
    return _Box(
        lines, STOP if node.action == "stop" else BUY, depth, top + height / 2
    ), top + height


def _draw(axes: Axes, box: _Box, columns: list[float]) -> None:
    def left(box: _Box) -> float:
        return columns[box.depth if box.branches else -1]

    axes.text(
        left(box) + PADDING,
        box.y,
        "\n".join(box.lines),
        va="center",
        family="DejaVu Sans Mono",
        fontsize=FONT_SIZE,
        parse_math=False,
        bbox={"boxstyle": "round,pad=0.6", "facecolor": box.colour, "edgecolor": INK, "lw": 0.7},
    )
    for branch, answer in zip(box.branches, ("yes", "no"), strict=False):
        fork = columns[box.depth + 1] - 0.75 * COLUMN_GAP
        xs = [left(box) + PADDING, fork, fork, left(branch) + PADDING]
        axes.plot(xs, [box.y, box.y, branch.y, branch.y], color=INK, lw=0.8, zorder=0)
        axes.text(fork + 0.08, branch.y - 0.03, answer, color=INK, fontsize=8, va="bottom")
