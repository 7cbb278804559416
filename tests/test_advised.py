"""The methods that advise on the next purchase, and the stopping that they share."""

from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import torch

from tafa.core import Prices, Setup, State, TafaError
from tafa.data.datasets import DataSettings, load_dataset
from tafa.evaluation.rollout import rollout
from tafa.evaluation.scores import purchases_needed
from tafa.methods import ol, registry, sefa
from tafa.methods.eddi import Eddi, Imaginer, Imputer
from tafa.methods.gdfs import Gdfs
from tafa.methods.random import Random
from tafa.methods.true_model import TrueModel
from tafa.testing import Contract
from tafa.trainers.soft_masks import SoftPredictor
from tafa.trainers.stopping import Paths, best_stop
from tests import problems

GDFS = Gdfs(width=16, steps=100, batch=32, rate=0.01, rounds=2)
SEFA = sefa.Sefa(encoder_width=8, width=24, samples=8, steps=100, batch=64, rate=0.02, rounds=1)
EDDI = Eddi(width=16, latent=4, samples=8, steps=60, rate=0.02, rounds=1)
OL = ol.Ol(widths=(24, 16), passes=3, steps=250, batch=64, rate=0.02, rounds=1)


class TestGdfsContract(Contract):
    method = GDFS


class TestSefaContract(Contract):
    method = SEFA


class TestEddiContract(Contract):
    method = EDDI


class TestOlContract(Contract):
    method = OL


class TestRandomContract(Contract):
    method = Random()


def purchases(agent, problem):
    return [each.tolist() for each in rollout(agent, problem, problem.valid).purchases]


def nothing_bought(problem):
    return State.reveal(problem.features, problem.valid.x[:1], np.zeros(4, bool))


@pytest.mark.parametrize("method", [GDFS, SEFA, EDDI, OL], ids=lambda each: type(each).__name__)
def test_it_learns_which_feature_holds_the_answer_and_one_fit_serves_each_lam(method):
    setup = problems.one_bit()
    shared = method.prepare(setup)
    for lam, expected in [(0.1, [0]), (0.9, [])]:
        assert purchases(method.fit(setup, shared, lam), setup.problem) == [expected] * 400


@pytest.mark.parametrize("method", [GDFS, SEFA, EDDI, OL], ids=lambda each: type(each).__name__)
def test_it_learns_to_follow_a_switch(method):
    setup = problems.switch()
    agent, valid = (
        registry.fit(replace(method, steps=2 * method.steps), setup, 0),
        setup.problem.valid,
    )
    log = rollout(agent, setup.problem, valid, known=np.arange(4) == 0)
    assert [each[0] for each in log.purchases] == (1 + valid.x[:, 0]).tolist()


@pytest.mark.parametrize("prices", [Prices.unit(4), Prices.of([1, 2, 1, 1])])
@pytest.mark.parametrize("lam", [0, 0.01])
def test_a_fit_that_is_shared_with_a_cap_buys_what_a_fit_under_it_would(prices, lam):
    free = problems.xor()
    free = replace(free, problem=replace(free.problem, prices=prices))
    capped, method = replace(free, problem=free.problem.capped(3)), Random()
    shared = method.fit(capped, method.under_cap(capped, method.prepare(free)), lam)
    alone = registry.fit(method, capped, lam)
    assert purchases(shared, capped.problem) == purchases(alone, capped.problem)


def test_random_buys_in_many_orders_and_learns_when_to_stop():
    setup = problems.one_bit()
    shared = Random().prepare(setup)
    endless, thrifty = (purchases(Random().fit(setup, shared, x), setup.problem) for x in (0, 0.01))
    assert len(set(map(tuple, endless))) > 1
    assert thrifty == [order[: order.index(0) + 1] for order in endless]


@pytest.mark.parametrize("seed", range(5))
def test_the_chosen_stop_is_the_best_of_all_horizons_and_thresholds(seed):
    rng = np.random.default_rng(seed)
    urges = np.hstack([rng.integers(4, size=(60, 3)), np.full((60, 1), -np.inf)])
    paths = Paths(urges, rng.random((60, 4)) / [1, 2, 3, 4], np.tile(np.arange(4.0), (60, 1)))

    def total(horizon, threshold):
        ends = [next(n for n in range(4) if n == horizon or u[n] <= threshold) for u in urges]
        return np.mean([paths.losses[case, n] + 0.1 * n for case, n in enumerate(ends)])

    best = min(total(*stop) for stop in product(range(4), [-np.inf, 0, 1, 2, 3]))
    assert total(*best_stop(paths, 0.1)) == pytest.approx(best)


def test_the_soft_choice_of_gdfs_never_falls_on_a_held_feature(monkeypatch):
    sizes, loss = [], SoftPredictor.loss

    def spy(self, rows, masks):
        sizes.append(masks.detach().sum(dim=2))
        return loss(self, rows, masks)

    monkeypatch.setattr(SoftPredictor, "loss", spy)
    replace(GDFS, steps=5).prepare(problems.one_bit())
    np.testing.assert_allclose(torch.cat(sizes), np.tile(np.arange(5), (5 * 32, 1)), atol=1e-5)


def test_with_an_exact_sampler_eddi_measures_information():
    @dataclass
    class EveryRow(Imputer):
        def draw(self, state):
            return np.array([list(product([0, 1], repeat=4))] * len(state), np.float32)

    setup = problems.one_bit()
    imaginer = Imaginer(EveryRow(), setup.predictor, np.ones(4))
    information = imaginer.information(nothing_bought(setup.problem))
    np.testing.assert_allclose(information[0], [np.log(2), 0, 0, 0], atol=0.03)


def test_sefas_scores_in_numpy_are_the_gradient_shares_that_torch_gives():
    setup, rng = problems.clinic(), np.random.default_rng(0)
    torch.manual_seed(0)
    learner, rows = sefa.Learner(SEFA, setup), setup.problem.valid[:20]
    learner.loss(rows, rng, 0)  # moves the normalisations off their start
    learner.networks.eval()
    state = State.reveal(setup.problem.features, rows.x, rng.random((20, 6)) < 0.5)
    mean, spread = learner.codes(state)
    codes = (mean[:, None] + spread[:, None] * torch.tensor(learner.noise)).flatten(0, 1)
    sampled = learner.logits(codes).softmax(dim=1)
    chances, scores = sampled.view(20, -1, 3).mean(dim=1).detach(), 0
    for label in range(3):
        (slopes,) = torch.autograd.grad(sampled[:, label].sum(), codes, retain_graph=True)
        norms = slopes.view(20, -1, 6, SEFA.latent).norm(dim=3)
        scores += chances[:, [label]] * (norms / norms.sum(dim=2, keepdim=True)).mean(dim=1)
    for ours, theirs in zip(learner.export().scores(state), (chances, scores), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_ols_values_in_numpy_equal_those_in_torch(monkeypatch):
    monkeypatch.setattr(ol, "FULL_RATE_FEATURES", 2)
    setup = problems.one_bit()
    learner, state = ol.Learner(OL, setup), nothing_bought(setup.problem)
    expected = learner.changes(torch.tensor(state.inputs())).detach()
    np.testing.assert_allclose(learner.export().changes(state), expected, atol=1e-5)


def true_model(data, rows):
    dataset = load_dataset(DataSettings(data, split=(1, 1, 98), rows=rows), Path(), 0)
    return dataset, registry.fit(TrueModel(data=data), Setup(dataset.problem, None), 0)


@pytest.mark.parametrize(("cap", "simulated"), [(3, 0.624), (5, 0.760), (10, 0.858)])
def test_the_true_model_has_the_accuracy_of_an_independent_simulation(cap, simulated):
    dataset, agent = true_model("cube-noisy", 5000)
    log = rollout(agent, dataset.problem.capped(cap), dataset.test)
    accuracy = np.mean(log.predictions.argmax(axis=1) == dataset.test.y)
    assert accuracy == pytest.approx(simulated, abs=0.02)


def test_on_cube_nm_the_true_model_buys_the_context_and_then_from_its_block():
    dataset, agent = true_model("cube-nm", 200)
    log = rollout(agent, dataset.problem.capped(4), dataset.test)
    blocks = dataset.problem.features.original(np.arange(5), dataset.test.x[:, :5])
    assert {each[0] for each in log.purchases} == {0}
    assert [set((x[1:] - 1) // 10) for x in log.purchases] == [{b} for b in blocks.argmax(axis=1)]


@pytest.mark.parametrize(("data", "optimum"), [("syn1", 4), ("syn2", 4), ("syn3", 5)])
def test_on_syn_the_true_model_needs_the_fewest_purchases(data, optimum):
    dataset, agent = true_model(data, 200)
    log = rollout(agent, dataset.problem, dataset.test)
    needed = purchases_needed(log.purchases, dataset.relevant)["purchases_needed"]
    assert needed == dataset.relevant.sum(axis=1).mean() == pytest.approx(optimum, abs=0.2)


def test_the_true_model_refuses_other_data():
    with pytest.raises(TafaError, match="told that the data is syn1"):
        TrueModel(data="syn1").prepare(problems.xor())
