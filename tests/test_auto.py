"""The default's learner, without the estimator around it."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from tafa.core import STOP, Features, Prices, Problem, Rows, Setup, State, Task, storage
from tafa.core.decisions import DecisionTask
from tafa.data.folds import Split
from tafa.evaluation.rollout import acquire, rollout
from tafa.methods.auto import Auto
from tafa.methods.auto.choosing import Chooser, everything
from tafa.methods.auto.pooling import pooled
from tafa.methods.auto.rules import Rule, purchases
from tafa.methods.auto.walks import Rules, Walker
from tafa.networks.descent import Descent
from tafa.testing import Contract
from tests.problems import clinic


class TestContract(Contract):
    method = Auto(effort=0.3)


def table(rows, seed, columns=5):
    """Return normal values, a score in which x0 says whether x1 or x2 counts, and the generator."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, columns)).astype(np.float32)
    return x, 1.5 * x[:, 0] + 1.3 * np.where(x[:, 0] > 0, x[:, 1], x[:, 2]), rng


def labelled(x, y, weights=None):
    return Rows(x.astype(np.float32), y.astype(np.int64), weights=weights)


def folds_of(rows, prices=None, task=None, seed=0):
    count, task = rows.x.shape[1], task or Task(2)
    features = Features.of([f"x{j}" for j in range(count)], has_blanks=True)
    split = Split.of(rows, task, np.random.default_rng(seed), may_cross=True)
    prices = Prices.of(prices or [1] * count)
    return [Problem(features, task, prices, rows[x.train], rows[x.held]) for x in split.folds]


def run(shared, rows, lam, budget=np.inf, known=None):
    best, _ = Chooser(shared, lam, budget).choose(thorough=True)
    return rollout(best.agent, shared.problem, rows, known)


@cache
def switch():
    """Return what was learnt from a table with no blanks, and new rows. x3 and x4 are noise."""
    (x, score, _), (new, truth, _) = table(800, 0), table(3000, 1)
    return Auto().learn(folds_of(labelled(x, score > 0.5)), 0), labelled(new, truth > 0.5)


@cache
def in_clinic(max_rounds):
    setup = clinic()
    problem = replace(setup.problem, max_rounds=max_rounds)
    return Auto(effort=0.3).prepare(replace(setup, problem=problem))


@pytest.mark.parametrize("max_rounds", [None, 1, 3])
def test_a_walk_buys_what_the_policy_buys_under_the_evaluator(max_rounds):
    shared, rng = in_clinic(max_rounds), np.random.default_rng(0)
    x, sets = shared.held.x[:100], set()
    for _ in range(12):
        price = rng.choice([0, 0.2, 0.5, 1, 2], 6)
        prices = Prices.of(price, {(1, 2): 1.0}, rng.choice([1.5, 3.5, np.inf]))
        problem = replace(shared.problem, prices=prices)
        rule = Rule(10 ** rng.uniform(-2.5, -1), *rng.choice([0, 0.5, 1], 2), rng.integers(3))
        idle = rng.random(6) < 0.15
        rule = rule._replace(idle=tuple(np.flatnonzero(idle)))
        policy, known = rule.policy(shared.whole, problem), rng.random((len(x), 6)) < 0.15

        numbers = (np.full(len(x), each, np.float32) for each in rule[:3])
        rows = (np.tile(each, (len(x), 1)) for each in (np.append(policy.opening, STOP), idle))
        rules = Rules(*numbers, *rows)
        walker = Walker(policy.values, problem, shared.guide.inputs.of_whole(x), rules)
        expected = acquire(policy, problem, x, known).bought
        np.testing.assert_array_equal(walker.play(known), expected)
        sets |= set(map(bytes, expected))

        for each in rule, rule._replace(is_fixed=True):
            expected = acquire(each.policy(shared.whole, problem), problem, x).bought
            np.testing.assert_array_equal(purchases(shared.whole, problem, x, [each])[0], expected)
    assert len(sets) > 30


def test_the_pooled_guide_is_the_mean_of_the_folds():
    shared, rows = switch()
    bought = np.random.default_rng(0).random(rows.x.shape) < 0.5
    state = State.reveal(shared.problem.features, rows.x, bought)
    mean = np.mean([fold.member.values.guide.predict(state) for fold in shared.folds], axis=0)
    np.testing.assert_allclose(shared.guide.predict(state), mean, atol=1e-5)


def test_the_pooled_fixed_set_is_one_that_a_fold_has_tried():
    shared, _ = switch()
    orders = [[0, 1, 2, 3, 4], [3, 1, 2, 0, 4], [0, 1, 2, 3, 4], [3, 2, 1, 0, 4]]
    pairs = zip(shared.folds, orders, strict=True)
    whole = pooled([replace(fold.member, orders=np.array([each] * 2)) for fold, each in pairs])
    assert whole.orders[1].tolist() in orders  # A vote would start with the substitutes 0 and 3.


def test_it_adapts_where_one_feature_says_which_other_counts():
    shared, rows = switch()
    best, fixed = Chooser(shared, 0.03).choose(thorough=True)
    ours, theirs = (rollout(each.agent, shared.problem, rows) for each in (best, fixed))
    assert theirs.bought.sum(axis=0).tolist() == [len(rows)] * 3 + [0, 0]
    assert ours.cost.mean() < 2.2
    assert ours.reward(0.03) > theirs.reward(0.03) + 0.01


def test_more_effort_trains_longer(monkeypatch):
    step, steps = Descent.step, []
    monkeypatch.setattr(Descent, "step", lambda *given: steps.append(step(*given)))
    x, score, _ = table(200, 0)
    folds, counts = folds_of(labelled(x, score > 0)), []
    for effort in 0.5, 1.5:
        steps.clear()
        Auto(effort).learn(folds, 0)
        counts.append(len(steps))
    assert counts[1] > 2.5 * counts[0]


def test_neither_threads_nor_storing_change_what_was_learnt(tmp_path):
    x, score, _ = table(150, 0)
    folds = folds_of(rows := labelled(x, score > 0))
    with ThreadPoolExecutor(2) as threads:
        storage.save(Auto().learn(folds, 0, threads.map), tmp_path / "shared.npz")
    both = Auto().learn(folds, 0), storage.load(tmp_path / "shared.npz")
    np.testing.assert_array_equal(*(run(each, rows, 0.02).predictions for each in both))


def test_one_fit_serves_a_lower_cap_and_the_yardstick_ignores_it():
    shared, rows = switch()
    setup = Setup(shared.problem.capped(1), shared.guide)
    capped = Auto().under_cap(setup, shared)
    assert run(capped, rows, 0.003).bought.sum(axis=0).tolist() == [len(rows), 0, 0, 0, 0]
    assert rollout(everything(capped).agent, shared.problem, rows).bought.all()


def test_it_buys_only_where_the_answer_may_change_under_costs_of_errors():
    x, score, _ = table(1500, 0)
    rows, task = labelled(x, score > 0), DecisionTask(2, regrets=np.array([[0, 0.2], [4, 0]]))
    log = run(Auto().learn(folds_of(rows, task=task), 0), rows, 0.02)  # At 0.01 all three pay.
    assert log.reward(0.02) > -0.07  # Always answering 1 gives −0.1.
    assert log.cost[x[:, 0] > 1.5].mean() < log.cost[x[:, 0] < 0].mean()


def test_a_light_ridge_finds_a_signal_in_the_difference_of_two_close_columns():
    def fish(rows, seed):
        x, _, rng = table(rows, seed, 3)
        y = rng.integers(2, size=rows)
        x[:, 1] = x[:, 0] + 0.1 * (2 * y - 1 + 0.4 * x[:, 1])
        return labelled(x, y)

    assert run(Auto().learn(folds_of(fish(100, 0)), 0), fish(1000, 1), 0.01).loss.mean() < 0.15


def test_a_case_control_table_gives_the_ranking_and_the_risks_of_the_population():
    x, score, rng = table(60_000, 0)
    y = score + rng.normal(size=len(x)) > 5.5
    sample = np.concatenate([np.flatnonzero(y)[:200], np.flatnonzero(~y)[:200]])
    weights = np.where(y[sample], y.sum(), (~y).sum()) / 200
    shared = Auto().learn(folds_of(labelled(x[sample], y[sample], weights)), 0)
    risks = run(shared, labelled(x, y)[-15_000:], 0.0005).predictions[:, 1]
    assert roc_auc_score(y[-15_000:], risks) > 0.97
    # Only a few controls are at high risk, so this is rough. Without weights it would be over 10.
    assert 0.5 < risks.mean() / y.mean() < 2


@pytest.mark.parametrize("seed", range(2))
def test_18_positives_in_4000_rows_are_ranked_about_as_by_logistic_regression(seed):
    (x, score, rng), (new, truth, more) = table(4000, 1), table(15_000, 9)
    score, truth = score + rng.normal(size=len(x)), truth + more.normal(size=len(new))
    bound = np.sort(score)[-19]
    shared = Auto().learn(folds_of(labelled(x, score > bound), seed=seed), seed)
    ours = run(shared, labelled(new, truth > bound), 0.0002).predictions[:, 1]
    theirs = LogisticRegression().fit(x, score > bound).decision_function(new)
    assert roc_auc_score(truth > bound, ours) > roc_auc_score(truth > bound, theirs) - 0.02


def test_a_known_value_of_pure_noise_changes_little():
    shared, rows = switch()
    plain, aided = (run(shared, rows, 0.02, known=x) for x in (None, np.arange(5) == 4))
    assert aided.loss.mean() == pytest.approx(plain.loss.mean(), abs=0.01)
    assert aided.cost.mean() == pytest.approx(plain.cost.mean(), abs=0.1)


def test_a_value_that_comes_back_blank_is_no_evidence_and_is_not_bought_again():
    shared, rows = switch()
    x = np.where(np.arange(5) == 0, np.float32(np.nan), rows.x)
    log = run(shared, Rows(x, rows.y), 0.02)
    assert all(each.tolist().count(0) == 1 for each in log.purchases)

    agent = Chooser(shared, 0.02).choose(thorough=True)[0].agent
    hidden = State.reveal(shared.problem.features, rows.x, log.bought & (np.arange(5) > 0))
    np.testing.assert_allclose(log.predictions, agent.predictor.predict(hidden), atol=1e-6)
    assert roc_auc_score(rows.y, log.predictions[:, 1]) > 0.65  # The other values still count.


def test_a_budget_just_below_the_one_good_test_is_nearly_spent_on_the_cases_in_doubt():
    def ward(rows, seed):
        x, _, rng = table(rows, seed, 4)
        y = x[:, 0] + rng.logistic(size=rows) > 1
        x[:, 1] = 2 * y - 1 + 0.2 * x[:, 1]
        x[:, 2] += y  # It is a decoy, which the budget could buy for all.
        return labelled(x, y)

    shared, rows = Auto().learn(folds_of(ward(800, 0), [1, 22, 12, 1]), 0), ward(3000, 1)
    log = run(shared, rows, 0, budget=20)
    assert 18 < log.cost.mean() < 20.5
    assert rows.x[~log.bought[:, 1], 0].mean() < -0.8  # These are the least likely to be ill.
    assert log.loss.mean() < 0.1
