from dataclasses import replace

import numpy as np
import pytest
from sklearn.naive_bayes import BernoulliNB
from sklearn.neighbors import KNeighborsClassifier

from tafa.evaluation.rollout import rollout, validation_reward
from tafa.methods import registry
from tafa.methods.tafa_student import TafaStudent
from tafa.trainers.dagger import dagger, distil
from tafa.trees.policy import TreePolicy
from tafa.trees.tree import Leaf
from tests import problems
from tests.tree_policies import CUBE_LAM, TEACHER, StudentContract, cube_teacher

LAM = 0.05


class TestContract(StudentContract):
    method = TafaStudent(iterations=2, steps=60)


def test_on_cube_it_is_close_to_its_teacher():
    setup, teacher = cube_teacher()
    student = TafaStudent().fit(setup, teacher, CUBE_LAM)
    reward, target = (validation_reward(a, setup.problem, CUBE_LAM) for a in (student, teacher))
    assert reward > target - 0.03


def test_at_temperature_zero_it_learns_from_the_choice_alone():
    setup = problems.switch()
    method = TafaStudent(iterations=1, steps=100, temperature=0)
    student = method.fit(setup, registry.fit(TEACHER, setup, LAM), LAM)
    assert validation_reward(student, setup.problem, LAM) > -0.12


@pytest.mark.parametrize("classifier", [KNeighborsClassifier(), BernoulliNB()])
def test_any_classifier_can_be_the_student(classifier):
    setup = problems.switch()
    student = distil(setup, registry.fit(TEACHER, setup, LAM), LAM, classifier, iterations=2)
    log = rollout(student, setup.problem, setup.problem.valid)
    assert [p.tolist() for p in log.purchases] == [[0, 1 + x] for x in setup.problem.valid.x[:, 0]]
    assert not hasattr(classifier, "classes_")


def test_lessons_pile_up_on_the_students_states_and_the_best_iterate_is_kept():
    setup, seen = problems.switch(), []
    features, prices = setup.problem.features, setup.problem.prices
    students = [TreePolicy(features, prices, 0, [Leaf(wants)]) for wants in ([3], [1, 2], [])]

    def learn(lessons):
        seen.append(lessons)
        return students[len(seen) - 1]

    teacher = registry.fit(TEACHER, setup, LAM)
    assert dagger(setup, teacher, LAM, learn, iterations=3, rows=100) is students[1]
    assert [len(lessons) for lessons in seen] == [200, 400, 700]
    assert [lessons.inputs[:, 4 + 3].sum() for lessons in seen] == [0, 100, 100]


def test_a_row_is_labelled_without_itself():
    setup, seen = problems.cube(400), []
    teacher = registry.fit(replace(TEACHER, k=1, candidates=50), setup, CUBE_LAM)
    dagger(setup, teacher, CUBE_LAM, lambda each: seen.append(each) or teacher.policy, 1)
    opening, table = seen[0].stages == 1, teacher.policy
    charges = CUBE_LAM * (table.templates.sum(axis=1) - 1)
    for inputs, scores in zip(seen[0].inputs[opening], seen[0].scores[opening], strict=True):
        nearest_other = np.argsort(np.abs(table.x[:, 6] - inputs[6]))[1]
        np.testing.assert_allclose(scores, table.losses[nearest_other] + charges, atol=1e-5)
