import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from tafa.core import TafaError, storage
from tafa.evaluation.rollout import validation_reward
from tafa.methods import registry
from tafa.methods.tafa_interp import TafaInterp
from tafa.trees.tree import leaves_of
from tests import problems
from tests.tree_policies import CUBE_LAM, StudentContract, cube_teacher


class TestContract(StudentContract):
    method = TafaInterp(iterations=2)


class TestGlobalContract(StudentContract):
    method = TafaInterp(iterations=2, design="global")


class TestFeatureActContract(StudentContract):
    method = TafaInterp(iterations=2, design="feature-act")


def test_on_cube_it_is_within_three_hundredths_of_its_teacher():
    setup, teacher = cube_teacher()
    setup = replace(setup, tables={})
    student = TafaInterp(max_leaves=8).fit(setup, teacher, CUBE_LAM)
    reward = validation_reward(student, setup.problem, CUBE_LAM)
    assert student.policy.leaves <= 64
    assert reward > validation_reward(teacher, setup.problem, CUBE_LAM) - 0.03
    assert student.predictor is teacher.predictor
    curve = [row["value"] for row in setup.tables["learning_curve"]]
    assert len(curve) == 5
    assert reward == pytest.approx(max(curve), abs=0.003)


def test_the_three_designs_have_their_shapes():
    setup, teacher = cube_teacher()
    staged, single, direct = (
        TafaInterp(iterations=1, rows=500, design=design).fit(setup, teacher, CUBE_LAM).policy
        for design in ("stages", "global", "feature-act")
    )
    templates = [np.flatnonzero(template).tolist() for template in teacher.policy.templates]
    for tree in staged.trees:
        assert len(list(leaves_of(tree))) <= 4
        assert all(leaf.wants in [[], *templates] for leaf in leaves_of(tree))
    assert len(single.trees) == 1 < len(staged.trees)
    assert 4 < single.leaves <= staged.leaves
    assert all(len(leaf.wants) <= 1 for tree in direct.trees for leaf in leaves_of(tree))


def test_it_names_its_teacher_and_refuses_to_fit_without_one():
    assert TafaInterp(teacher="frozen").taught_by() == ("tafa", "frozen")
    with pytest.raises(TafaError, match="needs a teacher"):
        registry.fit(TafaInterp(), problems.switch(), 0.05)


def test_deciding_imports_no_training_library(tmp_path):
    problem, agent, _ = TestContract.fitted(False)
    storage.save([agent, problem], tmp_path / "saved.npz")
    script = """
import pathlib, sys
import tafa.predictors.mlp, tafa.trees.drawing
from tafa.core import storage
from tafa.evaluation.rollout import rollout
from tafa.methods import ddt, sympol, tafa_interp, tafa_student
agent, problem = storage.load(pathlib.Path(sys.argv[1]))
rollout(agent, problem, problem.valid)
agent.policy.decide(problem.valid.x[0])
assert not {"torch", "sklearn", "matplotlib"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script, tmp_path / "saved.npz"], check=True)
