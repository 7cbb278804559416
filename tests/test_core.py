import json
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tafa.core import STOP, Agent, Policy, Prices, State, TafaError, storage
from tafa.core.files import atomic
from tafa.core.tables import VERSION_KEY, read_table
from tafa.evaluation.episodes import Episodes, LiveEpisode
from tafa.evaluation.rollout import acquire, rollout
from tafa.templates.fixed import FixedSet
from tests import problems


@dataclass
class Scripted(Policy):
    script: list

    def choose(self, state, bill):
        return np.full(len(state), [*self.script, STOP][bill.paid[0].sum()])


def test_a_panel_fee_is_paid_once_by_whichever_member_comes_first():
    prices = Prices.of([1, 2, 4], {(1, 2): 10})
    sets = np.array([[0, 0, 0], [1, 0, 0], [0, 0, 1], [0, 1, 1]], bool)
    assert prices.cost(sets).tolist() == [0, 1, 14, 16]
    assert prices.next_price(sets)[:, 1].tolist() == [12, 12, 2, 2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, -1],), "price of feature 1 is -1"),
        (([1, np.nan],), "price of feature 1 is nan"),
        (([1, 1], {(0,): 1, (0, 1): 1}), "feature 0 is listed in two panels"),
        (([1, 1], {(2,): 1}), "feature 2, which does not exist"),
        (([1], None, -1), "cap is -1"),
    ],
)
def test_bad_prices_are_named(arguments, message):
    with pytest.raises(TafaError, match=message):
        Prices.of(*arguments)


def test_rounding_does_not_break_a_cap():
    problem = problems.make_problem(np.ones((3, 2)), np.arange(3), Prices.of([0.1, 0.2], cap=0.3))
    assert acquire(Scripted([0, 1]), problem, problem.train.x).bought.all()


def test_a_state_tells_empty_from_not_bought_and_hides_the_rest():
    features = problems.clinic().problem.features
    x = np.array([[1, 2, np.nan, 4, 5, 0, 1, 0]], np.float32)
    state = State.reveal(features, x, np.array([1, 0, 1, 0, 0, 1], bool))
    values, bought, present = [1, 0, 0, 0, 0, 0, 1, 0], [1, 0, 1, 0, 0, 1], [1, 0, 0, 0, 0, 1]
    assert state.inputs().tolist() == [values + bought + present]


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ([0, 0], "0, which it had already bought"),
        ([6], "6, which does not exist"),
        ([-2], "-2, which does not exist"),
        ([4, 5, 3], "3, which passes the cap"),
        ([0.0], "one integer per case"),
    ],
)
def test_the_evaluator_rejects_a_bad_purchase(script, message):
    problem = problems.clinic().problem
    with pytest.raises(TafaError, match=message):
        acquire(Scripted(script), problem, problem.valid.x)


class Spendthrift(Policy):
    def choose(self, state, bill):
        ranks = np.random.default_rng(0).random(bill.offers.shape)
        return np.where(np.isfinite(bill.offers), ranks, -1).argmax(axis=1)


@pytest.mark.parametrize("known", [[], [1, 4]])
def test_the_bill_is_the_price_of_the_logged_set_and_never_passes_the_cap(known):
    setup = problems.clinic()
    problem, agent = setup.problem, Agent(Spendthrift(), setup.predictor)
    log = rollout(agent, problem, problem.valid, np.isin(np.arange(6), known))
    for bought, cost in zip(log.purchases, log.cost, strict=True):
        assert len(set(bought) - set(known)) == len(bought)
        fee = 1.0 if {1, 2} & set(bought) else 0.0
        assert cost == pytest.approx(problem.prices.price[bought].sum() + fee)
    assert 3 < log.cost.max() <= 3.5 + 1e-9 < problem.prices.price.sum()


def test_a_known_member_does_not_pay_its_panel_fee():
    setup = problems.clinic()
    agent, known = Agent(Scripted([2]), setup.predictor), np.arange(6) == 1
    log = rollout(agent, setup.problem, setup.problem.valid, known)
    np.testing.assert_allclose(log.cost, 1.2)
    assert log.reward(0.5) == pytest.approx(-log.loss.mean() - 0.6)


def test_a_failed_write_keeps_the_old_file(tmp_path):
    (path := tmp_path / "file").write_text("old")
    with pytest.raises(OSError, match="full"), atomic(path) as scratch:
        scratch.write_text("half")
        raise OSError("full")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        ({"format_version": 99, "value": 1}, "format 99"),
        ({"format_version": 1, "value": {"kind": "os.system", "fields": {}}}, "no imported module"),
        ({"format_version": 1, "value": {"array": "pickled"}}, "damaged"),
    ],
)
def test_storage_refuses_newer_files_and_anything_that_would_run_code(tmp_path, manifest, message):
    text = np.frombuffer(json.dumps(manifest).encode(), np.uint8)
    np.savez(tmp_path / "file.npz", manifest=text, pickled=np.array([{}]))
    with pytest.raises(TafaError, match=message):
        storage.load(tmp_path / "file.npz")


@pytest.mark.parametrize("read", [storage.load, read_table])
@pytest.mark.parametrize("kept", [0, 10, 400])
def test_a_cut_off_file_is_named(tmp_path, read, kept):
    storage.save(Prices.unit(500), path := tmp_path / "cut.npz")
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(TafaError, match=r"cut\.npz is damaged"):
        read(path)


def test_a_large_array_is_stored_once_and_its_absence_is_named(tmp_path):
    table, small = np.random.default_rng(0).random((1300, 1000)), np.arange(3)
    shared, own = tmp_path / "run/shared.npz", tmp_path / "run/lam=1/agent.npz"
    storage.save({"table": table, "small": small}, shared)
    storage.save([table.copy(), small], own, shared=shared)
    assert own.stat().st_size < 2000
    (tmp_path / "run").rename(moved := tmp_path / "moved")
    np.testing.assert_equal(storage.load(moved / "lam=1/agent.npz"), [table, small])
    for harm in (lambda path: storage.save(table + 1, path)), (lambda path: path.unlink()):
        harm(moved / "shared.npz")
        with pytest.raises(
            TafaError, match=r"needs .*shared\.npz, which is missing or has changed"
        ):
            storage.load(moved / "lam=1/agent.npz")


def test_a_newer_table_is_refused(tmp_path):
    pq.write_table(pa.table({"a": [1]}, metadata={VERSION_KEY: b"99"}), tmp_path / "new.parquet")
    with pytest.raises(TafaError, match="format 99"):
        read_table(tmp_path / "new.parquet")


def test_a_fused_path_that_peeks_is_caught():
    class Peeker(FixedSet):
        decides_faster = True

        def decide(self, row):
            return self.order if row[1] > 0 else self.order[:0]

    setup = problems.switch()
    agent = Agent(Peeker(np.array([0])), setup.predictor)
    with pytest.raises(TafaError, match="does not buy what its choose does"):
        rollout(agent, setup.problem, setup.problem.valid, fused=True)


def test_a_second_class_cannot_take_a_kind():
    with pytest.raises(
        TafaError, match=r"'fixed-set' is taken by tafa\.templates\.fixed\.FixedSet"
    ):
        storage.storable("fixed-set")(Scripted)


def test_a_file_reaches_the_disk_before_it_gets_its_name(tmp_path, monkeypatch):
    named_at_sync = []
    monkeypatch.setattr("os.fsync", lambda _: named_at_sync.append((tmp_path / "file").exists()))
    with atomic(tmp_path / "file") as scratch:
        scratch.write_text("whole")
    assert named_at_sync == [False]


@pytest.mark.parametrize("seed", range(20))
def test_a_live_episode_keeps_the_state_and_bill_of_a_batch_of_one(seed):
    problem, rng = problems.clinic().problem, np.random.default_rng(seed)
    features, prices = problem.features, replace(problem.prices, cap=[3.5, np.inf][seed % 2])
    x, known = problem.train.x[seed : seed + 1], rng.random(6) < 0.2
    batch, live = Episodes(features, prices, x, known), LiveEpisode(features, prices)
    values = [each.tolist() for each in np.split(x[0], features.starts[1:-1])]
    for feature in np.flatnonzero(known):
        live.reveal(feature, values[feature])
    while len(offered := np.flatnonzero(np.isfinite(batch.bill().offers[0]))):
        feature = rng.choice(offered)
        batch.buy(np.array([0]), np.array([feature]))
        live.buy(feature, values[feature])
        np.testing.assert_array_equal(live.state.inputs(), batch.state().inputs())
        np.testing.assert_equal(tuple(live.bill), tuple(batch.bill()))
