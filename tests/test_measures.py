from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import r2_score, roc_auc_score

from tafa.core import Rows, Task
from tafa.estimator.measures import scores_of
from tafa.estimator.noninferiority import Margin
from tafa.estimator.outcome import Outcome
from tafa.predictors.mixing import best_mix
from tafa.runtime.target import Target

BINARY = Target([0, 1])


def outcome_of(task, y, predictions, **about):
    return Outcome(task, Rows(np.empty((len(y), 0)), y, **about), predictions, np.zeros(len(y)))


def outcomes(rows, seed, *shown):
    """For each number, the outcome of the exact predictor that sees so many of three features."""
    rng = np.random.default_rng(seed)
    y = (rng.random(rows) < 0.15).astype(int)
    logits = ((rng.normal(size=(rows, 3)) + y[:, None] * [1, 1, 0.25]) - [0.5, 0.5, 0.125]) * [
        1,
        1,
        0.25,
    ]
    chances = [1 / (1 + np.exp(-logits[:, :n].sum(axis=1)) * 0.85 / 0.15) for n in shown]
    return [outcome_of(Task(2), y, np.column_stack([1 - p, p])) for p in chances]


@pytest.mark.parametrize("n_classes", [2, 4])
def test_auroc_is_scikit_learns_even_with_ties(n_classes):
    rng = np.random.default_rng(0)
    y, counts = rng.integers(n_classes, size=200), rng.integers(1, 4, size=(200, n_classes))
    counts[np.arange(200), y] += 1
    chances = counts / counts.sum(axis=1, keepdims=True)
    for weights in (None, rng.exponential(size=200)):
        areas = [
            roc_auc_score(y == c, chances[:, c], sample_weight=weights) for c in range(n_classes)
        ]
        found = outcome_of(Task(n_classes), y, chances, weights=weights).auroc()[0]
        assert found == pytest.approx(np.mean(areas))


def test_each_interval_holds_the_truth_about_19_times_in_20():
    truth = scores_of(*outcomes(400_000, 0, 3), BINARY)
    samples = [scores_of(*outcomes(400, seed, 3), BINARY) for seed in range(1, 400)]
    for name in ("accuracy", "log_loss", "auroc"):
        value = truth[name].value
        covered = np.mean([abs(each[name].value - value) <= each[name].margin for each in samples])
        assert 0.91 < covered < 0.995, name


def test_a_regressions_intervals_hold_too_and_its_error_is_in_the_targets_units():
    def found(seed):
        signal, noise = np.random.default_rng(seed).normal(size=(2, 500)) / np.sqrt(2)
        outcome = outcome_of(Task(), signal + noise, np.column_stack([signal, noise]))
        figures = scores_of(outcome, Target([], 5, 10))
        assert figures["r2"].value == pytest.approx(r2_score(signal + noise, signal))
        return [(figures[key].value, figures[key].margin) for key in ("rmse", "r2")]

    values, margins = np.array([found(seed) for seed in range(200)]).transpose(2, 0, 1)
    covered = (abs(values - [10 / np.sqrt(2), 0.5]) <= margins).mean(axis=0)
    assert ((covered > 0.9) & (covered < 0.99)).all()


@pytest.mark.parametrize(("count", "is_weighted"), [(2, False), (50, False), (50, True)])
def test_an_interval_over_groups_holds_the_truth_about_19_times_in_20(count, is_weighted):
    rng, groups, holds = np.random.default_rng(0), np.arange(count).repeat(8), []
    for _ in range(600):
        values = rng.normal(size=count)[groups] + rng.normal(size=len(groups))
        weights = rng.exponential(size=count)[groups] if is_weighted else None
        found = outcome_of(Task(), values, None, groups=groups, weights=weights).mean_of(values)
        holds.append(abs(found.value) <= found.margin)
    assert 0.92 < np.mean(holds) < 0.98


def test_more_rows_do_not_remove_the_doubt_that_drawn_values_bring():
    y = np.random.default_rng(0).normal(size=200_000)
    complete = outcome_of(Task(), y, np.column_stack([y / 2, y]))
    sure, unsure = (scores_of(replace(complete, drawn=x), Target([])) for x in (0, 0.2))
    for key in ("loss", "rmse", "r2"):
        assert unsure[key].value == sure[key].value
        assert unsure[key].margin > 10 * sure[key].margin


def test_a_perfect_score_on_few_rows_still_has_a_margin():
    y = np.arange(20) % 2
    found = scores_of(outcome_of(Task(2), y, np.eye(2)[y]), BINARY)
    assert found["accuracy"].margin > 0.1 < found["auroc"].margin


def test_the_margin_sees_a_loss_that_accuracy_hides():
    everything, nothing, one, two = outcomes(20_000, 0, 3, 0, 1, 2)
    margin = Margin(everything, nothing)
    best, own = (scores_of(each, BINARY)["accuracy"].value for each in (everything, one))
    assert best - own < 0.02
    assert not margin.is_met(one)
    assert margin.findings(one)[0].code == "behind"
    assert margin.is_safely_met(two)
    assert not margin.findings(two)


def test_noise_never_widens_the_claim_and_is_spoken_of():
    for seed in range(30):
        everything, nothing, one = outcomes(80, seed, 3, 0, 1)
        margin = Margin(everything, nothing)
        assert margin.tolerance <= 0.15 * everything.loss.mean()
        assert margin.findings(one)


def test_a_mix_finds_its_weights_and_drops_a_useless_member():
    rng = np.random.default_rng(0)
    members = rng.normal(size=(3, 2000, 2))
    members[..., 1] = 1  # the variances
    y = 0.7 * members[0, :, 0] + 0.3 * members[1, :, 0] + rng.normal(size=2000) / 10
    np.testing.assert_allclose(best_mix(Task(), members, y).weights, [0.7, 0.3, 0], atol=0.02)


def test_a_mix_tames_an_overconfident_member():
    (exact,) = outcomes(5000, 0, 3)
    bold = exact.predictions**2 / (exact.predictions**2).sum(axis=1, keepdims=True)
    assert best_mix(Task(2), bold[None], exact.rows.y).power == pytest.approx(0.5, abs=0.05)
