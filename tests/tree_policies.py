"""Teachers, quick learners and random policies, which the tests of tree policies share."""

from functools import cache

import numpy as np

from tafa.core import storage
from tafa.evaluation.rollout import acquire
from tafa.methods import registry
from tafa.methods.ddt import Ddt
from tafa.methods.sympol import Sympol
from tafa.methods.tafa import Tafa
from tafa.testing import Contract
from tafa.trees.policy import TreePolicy
from tafa.trees.tree import Leaf, Split
from tests import problems

QUICK_DDT = Ddt(max_leaves=4, steps=8192, rounds=8, environments=128, horizon=8)
QUICK_SYMPOL = Sympol(max_leaves=4, steps=8192, rounds=8, environments=128, horizon=8)
TEACHER = Tafa(templates=16, pooled_lams=(), rounds=1, tuning_steps=0)
CUBE_LAM = 0.06


class StudentContract(Contract):
    @classmethod
    def fit(cls, setup, lam):
        return cls.method.fit(setup, registry.fit(TEACHER, setup, lam), lam)

    def test_it_holds_no_training_table(self, run, tmp_path):
        problem, agent, _ = run
        storage.save(agent.policy, tmp_path / "policy.npz")
        with np.load(tmp_path / "policy.npz") as arrays:
            assert all(len(problem.train) not in array.shape for array in arrays.values())


@cache
def cube_teacher():
    setup = problems.cube(12_000)
    teacher = Tafa(candidates=1500, search_rows=3000, pooled_lams=(), tuning_steps=0)
    return setup, registry.fit(teacher, setup, CUBE_LAM)


def purchases(policy, problem, x):
    return [order[order >= 0].tolist() for order in acquire(policy, problem, x).order]


def random_policy(problem, seed, staged):
    """Of rankings and templates, with tests on every kind of input, some of them pointless."""
    rng, features = np.random.default_rng(seed), problem.features

    def grow(depth):
        if depth == 0:
            wants = rng.permutation(len(features))[: rng.integers(2, len(features))].tolist()
            return Leaf(sorted(wants), is_template=True) if rng.random() < 0.5 else Leaf(wants)
        threshold = float(np.float32(rng.normal(0.2, 0.6)))
        return Split(
            int(rng.integers(features.n_inputs)), threshold, grow(depth - 1), grow(depth - 1)
        )

    trees = [grow(3) for _ in range(4)] if staged else [grow(5)]
    return TreePolicy(features, problem.prices, int(rng.integers(-1, 3)), trees, staged)
