import io
import re
from dataclasses import replace

import numpy as np
import pytest

from tafa.core import Features, Prices, Rows, TafaError
from tafa.methods import registry
from tafa.methods.tafa_interp import TafaInterp
from tafa.testing.contract import LAM
from tafa.trees.drawing import draw_tree
from tafa.trees.policy import TreePolicy
from tafa.trees.pruning import prune
from tafa.trees.rules import rules, trace
from tafa.trees.tree import Leaf, Split
from tests import problems
from tests.tree_policies import (
    CUBE_LAM,
    QUICK_DDT,
    QUICK_SYMPOL,
    cube_teacher,
    purchases,
    random_policy,
)


class Reader:
    """Follows printed rules as a person would. It sees only the text, and uses no tafa code."""

    def __init__(self, text):
        preamble, *sections = text.split("\n\n")
        self.first = re.findall(r"First buy (\w+)\.", preamble)
        self.cap = float([*re.findall(r"cost above (\S+)\.", preamble), "inf"][0])
        listed = "".join(re.findall(r"Prices: (.*)\.", preamble))
        self.prices = {name: float(x) for name, x in re.findall(r"(\w+) ([\d.]+)", listed)}
        self.panels = re.findall(r"The first bought of (.*) costs (\S+) more", preamble)
        self.stages = {lines[0].split()[1]: lines[1:] for lines in map(str.splitlines, sections)}

    def follow(self, case):
        """`case` maps each name to its columns in original units. Gives purchases and rules."""
        bought, used = list(self.first), []
        while lines := self.stages.get("stage") or self.stages.get(str(len(bought))):
            number, action = self.leaf(lines, {name: case[name] for name in bought})
            used.append(number)
            if (name := self.act(action, bought)) is None:
                break
            bought.append(name)
        return bought, used

    def leaf(self, lines, seen):
        skip_below = None
        for line in lines:
            depth = len(line) - len(line.lstrip())
            if skip_below is not None and depth > skip_below:
                continue
            if found := re.fullmatch(r" *\[(\S+)\] (.*?)(  \(template: .*\))?", line):
                return found[1], found[2]
            test = re.fullmatch(r" *(?:else )?if (.*):", line)
            skip_below = depth if test and not self.holds(test[1], seen) else None
        raise AssertionError("no rule applies")

    def holds(self, test, seen):
        name, column, rest = re.fullmatch(r"(\w+)(?:\[(\d+)\])? (.*)", test).groups()
        if rest == "is bought":
            return name in seen
        known = name in seen and not np.isnan(seen[name][0])
        if rest == "is known" or (rest.startswith("is known and") and not known):
            return known
        assert known, f"'{test}' asks for a value that is not there"
        sign, bound = rest.split()[-2:]
        return (seen[name][int(column or 0)] > float(bound)) == (sign == ">")

    def act(self, action, bought):
        for option in action.removeprefix("buy ").split(", else "):
            if option == "stop":
                return None
            names = option.removeprefix("the cheapest of ").split(", ")
            costs = {name: self.cost([*bought, name]) for name in names if name not in bought}
            if costs and min(costs.values()) <= self.cap + 1e-9:
                return min(costs, key=costs.get)
        raise AssertionError(f"'{action}' leaves nothing to do")

    def cost(self, names):
        fees = (float(fee) for members, fee in self.panels if set(members.split(", ")) & set(names))
        return round(sum(self.prices.get(name, 1) for name in names) + sum(fees), 9)


def assert_the_rules_are_the_policy(policy, problem, original=None):
    features, x = problem.features, problem.valid.x
    original = x.astype(float) if original is None else original
    reader, expected = Reader(rules(policy)), purchases(policy, problem, x)
    for index, (row, bought) in enumerate(zip(original, expected, strict=True)):
        case = dict(zip(features.names, np.split(row, features.starts[1:-1]), strict=True))
        names, used = reader.follow(case)
        assert names == [features.names[feature] for feature in bought]
        if index < 10:
            steps = trace(policy, x[index])
            assert [step.feature for step in steps] == [*names, None]
            assert [step.rule for step in steps if step.rule not in ("start", "end")] == used


def in_units(problem):
    """The same rows as they would be read from a table in other units, and that table."""
    columns = np.arange(len(problem.features.owner))
    features = replace(
        problem.features, offset=37.1 * (columns - 2), scale=7.0 ** (columns % 4 - 1)
    )
    tables = [
        np.round(rows.x * features.scale + features.offset, 2)
        for rows in (problem.train, problem.valid)
    ]
    train, valid = (
        Rows(((table - features.offset) / features.scale).astype(np.float32), rows.y)
        for table, rows in zip(tables, (problem.train, problem.valid), strict=True)
    )
    return replace(problem, features=features, train=train, valid=valid), tables[1]


@pytest.mark.parametrize("staged", [False, True])
@pytest.mark.parametrize("prices", ["capped", "panel", "unequal"])
@pytest.mark.parametrize("seed", range(3))
def test_the_rules_of_random_trees_give_their_purchases(seed, prices, staged):
    problem, original = in_units(problems.clinic(False).problem)
    if prices == "panel":
        problem = replace(problem, prices=replace(problem.prices, cap=np.inf))
    elif prices == "unequal":
        problem = replace(problem, prices=Prices.of([3, 1, 2, 2, 0, 1]))
    policy = random_policy(problem, seed, staged)
    assert_the_rules_are_the_policy(policy, problem, original)
    assert_the_rules_are_the_policy(prune(policy, problem), problem, original)


def test_the_rules_stay_exact_when_there_are_too_many_histories_to_follow(monkeypatch):
    problem = replace(problems.clinic(False).problem, prices=Prices.unit(6))
    policy = random_policy(problem, 1, staged=True)
    brief = rules(policy)
    monkeypatch.setattr("tafa.trees.wording.MAX_HISTORIES", 1)
    assert len(rules(policy)) > len(brief)
    assert_the_rules_are_the_policy(policy, problem)


@pytest.mark.parametrize("design", ["stages", "global", "feature-act"])
def test_the_rules_of_a_student_give_its_purchases(design):
    setup, teacher = cube_teacher()
    policy = TafaInterp(iterations=1, design=design).fit(setup, teacher, CUBE_LAM).policy
    assert_the_rules_are_the_policy(policy, setup.problem)
    assert len(re.findall(r"^ +\[", rules(policy), re.MULTILINE)) == policy.leaves


@pytest.mark.parametrize("method", [QUICK_DDT, QUICK_SYMPOL], ids=["ddt", "sympol"])
def test_the_rules_of_a_tree_trained_with_ppo_give_its_purchases(method):
    setup = problems.clinic(False)
    assert_the_rules_are_the_policy(registry.fit(method, setup, LAM).policy, setup.problem)


@pytest.fixture
def triage():
    features = Features.of(["age", "ecg", "cost in $^_$"])
    features = replace(features, offset=np.array([50.0, 0, 0]), scale=np.array([10.0, 1, 1]))
    opening = Split(0, float(np.float32(1.35)), Leaf([0, 2], True), Leaf([0, 1, 2], True))
    return TreePolicy(
        features, Prices.unit(3), 0, [opening, Split(1, -2, Leaf([2]), Leaf([]))], True
    )


def test_rules_use_names_and_original_units(triage):
    assert rules(triage).split("\n\n", 1)[1].splitlines() == [
        "Stage 1 (1 feature bought)",
        "  if age > 63.5:",
        '    [1.1] buy ecg  (template: age, ecg, "cost in $^_$")',
        "  else:",
        '    [1.2] buy "cost in $^_$"  (template: age, "cost in $^_$")',
        "",
        "Stage 2 (2 features bought)",
        "  if ecg is known and <= -2:",
        '    [2.1] buy "cost in $^_$"',
        "  else:",
        "    [2.2] stop",
    ]


def test_a_trace_gives_the_rule_and_the_reasons(triage):
    assert [str(step) for step in trace(triage, np.array([2, 0, 0]))] == [
        "start: buy age",
        "rule 1.1: buy ecg, as age > 63.5",
        "rule 2.2: stop, as ecg is unknown or > -2",
    ]
    steps = trace(triage, np.array([2, -3, 0]))
    assert [step.rule for step in steps] == ["start", "1.1", "2.1", "end"]


@pytest.mark.parametrize(("stage", "shown"), [(1, "age >\xa063.5"), (2, "[2.2] stop"), (3, "stop")])
def test_a_drawing_holds_its_text_within_the_page(triage, stage, shown):
    figure = draw_tree(triage, stage)
    figure.savefig(io.BytesIO(), format="png")
    texts = figure.axes[0].texts
    assert any(shown in text.get_text() for text in texts)
    for text in texts:
        assert all(figure.bbox.contains(*corner) for corner in text.get_window_extent().corners())


def test_what_has_no_rules_is_refused(triage):
    with pytest.raises(TafaError, match="TemplatePolicy has no rules"):
        rules(cube_teacher()[1].policy)
    with pytest.raises(TafaError, match="the first is stage 1"):
        draw_tree(triage, 0)
    with pytest.raises(TafaError, match="must have 3 values"):
        trace(triage, np.zeros(2))
