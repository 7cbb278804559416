"""A flowchart in the table's own words, which its text and its drawing are made from."""

from dataclasses import dataclass

import numpy as np

from tafa.core import Array
from tafa.core.text import percent, rounded
from tafa.runtime.flowchart import Flowchart, Question, Step
from tafa.runtime.target import Target
from tafa.runtime.values import NumberReading, Reading


@dataclass(frozen=True)
class Box:
    order: str  # empty if nothing is ordered here
    lines: list[str]  # a question; or at an end the decision, its risk and its share of the cases
    branches: dict[str, "Box"]  # by answer
    decision: int = (
        0  # at an end, the number of the class; of two, 1 for the one whose risk is given
    )


def boxes(chart: Flowchart, target: Target, readings: list[Reading]) -> Box:
    names = chart.features.names

    def box(step: Step) -> Box:
        order = ", ".join(names[each] for each in step.order)
        if step.question is None:
            decision = int(target.choices(step.prediction[None])[0]) if target.classes else 0
            if len(target.classes) == 2 and decision < 2:
                decision = int(decision == target.watched(step.prediction))
            lines = [*_verdict(target, step.prediction), f"{percent(step.share)} of cases"]
            return Box(order, lines, {}, decision)
        text, answers = _asked(chart, step.question, readings)
        branches = dict(zip(answers, map(box, step.branches), strict=True))
        return Box(order, [text], dict(sorted(branches.items(), reverse=True)))

    return box(chart.start)


def outline(box: Box, lead: str = "", indent: str = "") -> str:
    """As text, with a line for each box."""
    order = f"Order {box.order}. " if box.order else ""
    lines = [
        lead
        + order
        + (box.lines[0] if box.branches else f"{box.lines[0]} ({'; '.join(box.lines[1:])}).")
    ]
    for (answer, branch), (fork, rail) in zip(
        box.branches.items(), (("├", "│"), ("└", " ")), strict=False
    ):
        lines.append(outline(branch, f"{indent}{fork} {answer}: ", f"{indent}{rail}   "))
    return "\n".join(lines)


def _asked(chart: Flowchart, question: Question, readings: list[Reading]) -> tuple[str, list[str]]:
    """The question, and the answers that lead low and high."""
    features = chart.features
    feature = features.owner[question.column]
    name, levels = features.names[feature], features.levels[feature]
    if question.bound == np.inf:
        return f"Is {name} empty?", ["no", "yes"]
    if isinstance(reading := readings[feature], NumberReading):
        text, answers = f"Is {name} ≤ {reading.show(question.bound)}?", ["yes", "no"]
    else:
        level = levels[question.column - features.starts[feature]]
        which = "a rare level" if level is None else repr(level)
        text, answers = (
            f"Is {name} {'at least ' * (feature in features.ordered)}{which}?",
            ["no", "yes"],
        )
    answers[not question.empty_is_low] += " or empty"
    return text, answers


def _verdict(target: Target, prediction: Array) -> list[str]:
    answer = target.answer(prediction[None])[0]
    if not target.classes:
        spread = np.sqrt(prediction[1]) * target.scale
        return [f"Predict {rounded(answer, spread)}", f"usual error {rounded(spread, spread)}"]
    watched = target.watched(prediction)
    chance = f"chance of '{target.classes[watched]}': {percent(prediction[watched])}"
    return [f"Answer '{answer}'", chance]
