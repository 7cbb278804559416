"""The benchmark's ranks, tables and report, and a guest's comparison with published results."""

import shutil

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from bs4 import BeautifulSoup
from matplotlib.figure import Figure
from scipy.optimize import linprog

from tafa.core import TafaError, storage
from tafa.core.tables import write_table
from tafa.evaluation.rollout import validation_reward
from tafa.study import publish
from tafa.study.figures.ranks import _label
from tafa.study.planning.comparison import check_comparison
from tafa.study.planning.graph import JobGraph
from tafa.study.report import boards
from tafa.study.results.ranks import cliques, differing, stretched_ranks
from tafa.study.results.reading import Results
from tafa.study.results.savings import least_costs, saving
from tafa.study.results.standings import Standings
from tafa.study.run import Run
from tafa.study.selection import select
from tafa.study.steps.standings import SCHEMA, _chosen_from_grids
from tests.checkout import ROOT, SMOKE, plan_of, run_in_process

PRESET = ROOT / "workflow/presets/benchmark.yaml"
TINY = {
    "data": {"rows": 4000, "split": [7, 2, 1]},
    "test_rows": 400,
    "predictor": {"width": 32, "steps": 300, "batch": 128, "rate": 0.02},
    "lams": [0, 0.02],
    "caps": [5],
}
SKIP = "too <slow>"


def tiny_plan(folder, methods, published=None, seeds=(0,), others=None, static=None, **entry):
    static = {"tuning_steps": 0, "search_rows": 500} | (static or {})
    entry = TINY | {"methods": {"cae": {"skip": SKIP}, "static": static}} | entry
    return plan_of(
        PRESET,
        datasets=["syn2", *(others or {})],
        methods=methods,
        seeds=list(seeds),
        results_dir=str(folder),
        compare_with=published and str(published),
        timing_seconds=0,
        dataset_settings={"syn2": entry} | (others or {}),
    )


def run(*arguments, **options):
    check_comparison(graph := JobGraph(tiny_plan(*arguments, **options)))
    closing = map(graph.job, ["summary", "standings", "provenance"])
    run_in_process(graph, [*graph.experiments(), *closing])
    return Standings(Results(graph.layout.root))


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return run(tmp_path_factory.mktemp("whole"), ["static", "random", "cae", "true-model"])


@pytest.fixture(scope="module")
def published(whole, tmp_path_factory):
    publish.add(whole.results.folder, folder := tmp_path_factory.mktemp("published"))
    return folder


@pytest.fixture(scope="module")
def guest(published, tmp_path_factory):
    return run(tmp_path_factory.mktemp("guest"), ["random"], published)


def test_a_method_that_runs_alone_is_ranked_as_in_a_run_of_all(whole, guest):
    assert (whole.newcomers, guest.newcomers) == ([], ["random"])
    for protocol in ("soft", "hard"):
        assert guest.mean_ranks(protocol).to_dict() == {"static": 1, "random": 2}
        pair = protocol, "syn2", "random", "true-model"
        assert guest.difference(*pair) == whole.difference(*pair)


def test_the_interval_from_blocks_is_close_to_the_one_from_cases(whole):
    logs = "syn2/seed=0/{}/main/cap=5/rollouts.parquet"
    ours, theirs = (
        pd.read_parquet(whole.results.folder / logs.format(m)) for m in ("static", "random")
    )
    gaps, found = (
        theirs["loss"] - ours["loss"],
        whole.difference("hard", "syn2", "static", "random"),
    )
    assert found.value == pytest.approx(gaps.mean())
    assert found.margin == pytest.approx(1.96 * gaps.sem(), rel=0.25)


def test_seeds_are_averaged_and_widen_the_interval_where_they_disagree(whole, tmp_path):
    def with_second_seed(shift):
        moved = shift * (whole.rows["method"] == "static")
        second = whole.rows.assign(seed=1, reward=whole.rows["reward"] + moved)
        rows = pa.Table.from_pandas(pd.concat([whole.rows, second]), SCHEMA)
        write_table(rows, tmp_path / "standings.parquet")
        return Standings(Results(tmp_path))

    pair = "hard", "syn2", "static", "random"
    alone = whole.difference(*pair)
    assert with_second_seed(0).difference(*pair) == pytest.approx(alone)
    apart = with_second_seed(0.2)
    assert apart.difference(*pair).value == pytest.approx(alone.value + 0.1)
    assert apart.difference(*pair).margin > alone.margin + 0.2
    gains = apart.scores["reward"] - whole.scores["reward"]
    assert gains["hard", "syn2", "static"] == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"data": {"rows": 4000, "split": [6, 3, 1]}}, r"data.split is \[6.0, 3.0, 1.0\] here"),
        ({"data": TINY["data"] | {"rows": 3000}}, "data.rows is 3000 here, and 4000 there"),
        ({"data": TINY["data"] | {"prices": {"x1": 2}}}, "data.prices is {'x1': 2.0} here"),
        ({"test_rows": 300}, "test_rows is 300 here, and 400 there"),
        (
            {"predictor": TINY["predictor"] | {"rate": 0.021}},
            "the common predictor has other settings",
        ),
        ({"lams": [0.03]}, "it has no results at lam=0.03"),
        ({"seeds": [1]}, "its seeds are 0"),
    ],
)
def test_a_run_on_other_terms_is_refused_before_it_starts(published, tmp_path, change, reason):
    plan = tiny_plan(tmp_path, ["random"], published, **{"lams": [0.02], "caps": []} | change)
    with pytest.raises(TafaError, match=f"syn2, seed . cannot be compared .*{reason}"):
        Run(JobGraph(plan)).start()
    assert not list(tmp_path.iterdir())


def test_a_guest_on_the_presets_terms_is_let_in_and_one_on_others_is_not():
    given = {"methods": ["random"], "compare_with": str(ROOT / "results/published/benchmark")}
    check_comparison(JobGraph(plan_of(PRESET, **given)))
    with pytest.raises(TafaError, match="fashion-mnist, seed 5 cannot be compared"):
        more = {"fashion-mnist": {"max_seeds": None}}
        check_comparison(JobGraph(plan_of(PRESET, **given, dataset_settings=more)))


def test_rows_that_changed_under_the_same_settings_are_noticed(published, tmp_path, monkeypatch):
    monkeypatch.setattr("tafa.data.source.random_stream", lambda *_: np.random.default_rng(1))
    with pytest.raises(TafaError, match="the rows, their split or the prices differ"):
        run(tmp_path, ["random"], published, lams=[0.02], caps=[])


def test_a_predictor_that_changed_under_the_same_settings_is_noticed(
    published, tmp_path, monkeypatch
):
    monkeypatch.setattr(
        "tafa.predictors.mlp.MaskedMLP.predict",
        lambda _, state: np.full((len(state), 2), 0.5),
    )
    with pytest.raises(TafaError, match="the common predictor differs"):
        run(tmp_path, ["random"], published, caps=[])


def test_a_dataset_that_a_guest_skips_is_listed(published, tmp_path):
    skipped = {"bank": {"methods": {"random": {"skip": SKIP}}}}
    found = run(tmp_path, ["random"], published, others=skipped, caps=[])
    assert found.datasets == ["syn2"]
    assert found.rows.query("dataset == 'bank'")["skipped"].tolist() == [SKIP]


@pytest.fixture(scope="module")
def tuned(published, tmp_path_factory):
    """A guest with a grid, of which one value is far too small."""
    entry = {"static": {"grid": {"max_size": [1, 8]}}, "lams": [0.02]}
    return run(tmp_path_factory.mktemp("tuned"), ["static"], published, **entry)


def test_a_grid_is_chosen_from_by_validation_rows_and_shown_as_an_ablation(tuned):
    own = tuned.policies.query("method == 'static'")
    assert own["chosen"].tolist() == ["grid-max_size=8"] * 2 and tuned.newcomers == ["static"]
    members = tuned.results.table("summary").groupby("max_cost", dropna=False, sort=False)
    assert own["valid_reward"].tolist() == members["valid_reward"].max().tolist()
    assert own["fit_seconds"].tolist() == pytest.approx(members["fit_seconds"].sum().tolist())
    leads = {variant: lead for (*_, variant), lead in tuned.ablations().items()}
    assert leads["grid-max_size=8"] == (0, 0) and sum(leads["grid-max_size=1"]) < 0
    assert "static/grid-max_size=1" in boards.ablations(tuned).index


def test_the_test_rows_have_no_say_in_a_grid():
    point = {"method": "mine", "lam": 0.1, "max_cost": None, "fit_seconds": 1}
    rows = [point | {"variant": f"grid-{n}", "valid_reward": n, "reward": -n} for n in (1, 3, 2)]
    assert [row["chosen"] for row in _chosen_from_grids(rows)] == ["grid-3"]


def test_the_valid_reward_is_that_of_the_validation_rows(whole):
    folder = whole.results.folder / "syn2/seed=0"
    problem, agent = map(
        storage.load, [folder / "problem.npz", folder / "static/main/lam=0.02/agent.npz"]
    )
    (found,) = whole.policies.query("method == 'static' and lam == 0.02")["valid_reward"]
    assert found == pytest.approx(validation_reward(agent, problem, 0.02, TINY["test_rows"]))


@pytest.mark.parametrize(
    ("preset", "grid", "message"),
    [
        (PRESET, {"max_sise": [1]}, "max_sise.*max_size"),
        (PRESET, {"max_size": []}, "grid.max_size"),
        (PRESET, {"max_size": ["many"]}, "grid.max_size"),
        (SMOKE, {"max_size": [1, 2]}, "only a benchmark can choose"),
    ],
)
def test_a_bad_grid_is_refused(preset, grid, message):
    with pytest.raises(TafaError, match=message):
        plan_of(preset, methods=["static"], method_settings={"static": {"grid": grid}})


def test_the_shares_bought_are_those_of_the_log(whole):
    log = pd.read_parquet(
        whole.results.folder / "syn2/seed=0/true-model/main/cap=5/rollouts.parquet"
    )
    (row,) = whole.policies.query("method == 'true-model' and max_cost == 5").to_dict("records")
    bought = pd.DataFrame([np.isin(range(len(row["features"])), x) for x in log["features"]])
    expected = 100 * bought.groupby(log["label"]).mean()
    np.testing.assert_allclose(np.stack(row["bought_by_class"]), expected, atol=0.5)


def test_figures_and_tables_are_made_for_chosen_methods(whole, tmp_path):
    select(whole.results.folder, tmp_path, ["static", "true-model"])
    assert list(pd.read_csv(tmp_path / "tables/soft.csv")["Method"]) == ["static", "true-model"]
    drawn = {x.stem for x in tmp_path.rglob("*.pdf")}
    assert drawn == {"savings", "ranks", "speed", "soft", "hard", "syn2"}
    with pytest.raises(TafaError, match="did you mean 'static'"):
        select(whole.results.folder, tmp_path, ["statc"])
    with pytest.raises(TafaError, match="choose another folder"):
        select(whole.results.folder, whole.results.folder, ["static"])


def test_the_config_of_a_benchmark_is_checked(tmp_path):
    for key in ("lams", "extra_caps"):
        with pytest.raises(TafaError, match=f"random on syn2 sets '{key}'"):
            plan_of(PRESET, datasets=["syn2"], method_settings={"random": {key: [1]}})
    with pytest.raises(TafaError, match=r"compare_with: .* holds no results"):
        tiny_plan(tmp_path, ["random"], tmp_path)
    with pytest.raises(TafaError, match="needs a λ above 0, or a cap"):
        tiny_plan(tmp_path, ["random"], lams=[0], caps=[])


def test_a_run_that_was_compared_with_the_published_one_replaces_only_its_own_methods(
    whole, guest, published, tmp_path
):
    shutil.copytree(published, tmp_path, dirs_exist_ok=True)
    publish.add(guest.results.folder, tmp_path)
    for name in ("summary", "standings", "jobs"):
        old, new = (Results(x).table(name)["method"].fillna("") for x in (published, tmp_path))
        assert sorted(old) == sorted(new)
    seconds = [
        each.policies.groupby("method")["fit_seconds"].sum()
        for each in (Standings(Results(tmp_path)), whole, guest)
    ]
    assert seconds[0]["static"] == seconds[1]["static"]
    assert seconds[0]["random"] == seconds[2]["random"] != seconds[1]["random"]


def test_another_run_of_few_methods_cannot_replace_the_published_ones(published, tmp_path):
    alone = run(tmp_path, ["random"], predictor=TINY["predictor"] | {"steps": 5})
    with pytest.raises(TafaError, match="that this run lacks"):
        publish.add(alone.results.folder, published)


def test_the_report_and_its_tables_are_drawn_from_the_published_folder_alone(whole, published):
    publish.draw(published)
    page = BeautifulSoup((published / "report.html").read_text("utf-8"), "html.parser")
    assert [each["id"] for each in page("figure")] == ["ranks", "speed", "soft", "hard"]
    assert f"cae on syn2: {SKIP}." in page.text
    board = pd.read_csv(published / "tables/hard/syn2.csv", index_col="Method")
    assert list(board.index) == ["true-model", "static", "random"]
    found = board.loc["random", ["Against static", "Against static, margin"]]
    np.testing.assert_allclose(found, whole.difference("hard", "syn2", "random", "static"), 1e-4)
    assert r"static & 1.0 & 1.0" in (published / "tables/ranks.tex").read_text("utf-8")
    counts = pd.read_csv(published / "tables/purchases.csv", index_col="Method")["syn2"]
    assert counts["true-model"] == pytest.approx(4, abs=0.15) and counts["random"] > 8


def test_ranks_span_the_same_range_where_a_method_is_missing():
    scores = pd.DataFrame([[3, 2, 1], [1, np.nan, 2], [1, 1, 0], [1, np.nan, np.nan]])
    expected = [[1, 2, 3], [3, np.nan, 1], [1.5, 1.5, 3]]
    np.testing.assert_array_equal(stretched_ranks(scores), expected)


@pytest.mark.parametrize(("votes", "pairs"), [(6, []), (7, ["ab", "ac"])])
def test_holms_correction_asks_for_seven_votes_among_three_methods(votes, pairs):
    """Winning every vote has a chance of 2 / 2^votes, which must be below 0.05 / 3."""
    lead = 2.0 + np.arange(votes)
    scores = pd.DataFrame({"a": lead, "b": (-1) ** np.arange(votes) * lead / 10, "c": 0})
    assert differing(scores) == set(map(frozenset, pairs))


def test_against_a_control_holms_correction_counts_only_its_own_pairs():
    """Seven votes are enough for three comparisons, but not for the six among four methods."""
    lead = 2.0 + np.arange(7)
    scores = pd.DataFrame({"a": lead, "b": lead / 2, "c": 0, "d": -lead})
    assert not differing(scores)
    assert differing(scores, "c") == set(map(frozenset, ["ac", "bc", "cd"]))


@pytest.mark.parametrize("only", [(), ("static",)])
def test_times_come_from_the_seeds_whose_methods_were_fitted_together(whole, tmp_path, only):
    mixed = whole.rows.assign(seed=1, fit_seconds=1e6, commit=whole.rows["method"])
    rows = pa.Table.from_pandas(pd.concat([whole.rows, mixed]), SCHEMA)
    write_table(rows, tmp_path / "standings.parquet")
    found, alone = (
        x.typical_seconds("soft", "fit_seconds")
        for x in (Standings(Results(tmp_path, only=only)), whole)
    )
    assert found["static"] == pytest.approx(alone["static"])


def test_a_bar_joins_each_longest_run_without_a_difference():
    apart = set(map(frozenset, ["ac", "ad", "ae", "be", "ce", "de"]))
    assert cliques(list("abcde"), apart) == [(0, 1), (1, 3)]


def test_a_family_has_one_vote_and_a_small_table_none(whole, tmp_path):
    def dataset(name, family, cases, winner):
        rewards = 1.0 * (whole.rows["method"] == winner)
        return whole.rows.assign(dataset=name, family=family, n_test=cases, reward=rewards)

    rows = [dataset(f"syn{n}", "syn", 1000, "random") for n in (1, 2, 3)]
    rows += [dataset("cube", "cube", 1000, "static"), dataset("bank", "", 1000, "static")]
    rows += [dataset("heart", "", 60, "random")]
    write_table(pa.Table.from_pandas(pd.concat(rows), SCHEMA), tmp_path / "standings.parquet")
    found = Standings(Results(tmp_path))
    assert found.mean_ranks("soft").to_dict() == {"static": 1, "random": 2}
    assert found.mean_ranks("soft", kind="generated data").tolist() == [1.5, 1.5]


def test_a_method_that_reaches_each_loss_for_a_quarter_less_saves_a_quarter(whole, tmp_path):
    fixed = whole.rows.query("method == 'static'").assign(cost=[11, 2, 5], loss=[0.4, 0.6, 0.5])
    rows = pd.concat([fixed, fixed.assign(method="planner", cost=0.75 * fixed["cost"])])
    write_table(pa.Table.from_pandas(rows, SCHEMA), tmp_path / "standings.parquet")
    assert saving(Standings(Results(tmp_path)), "syn2", "planner") == pytest.approx((0.25, 0))


@pytest.mark.parametrize("seed", range(5))
def test_the_least_cost_of_a_loss_is_that_of_the_best_mixture(seed):
    costs, losses = np.random.default_rng(seed).random((2, 6))
    levels = np.linspace(losses.min(), 1, 7)
    best = [linprog(costs, [losses], [each], [np.ones(6)], [1]).fun for each in levels]
    np.testing.assert_allclose(least_costs(costs, losses, levels), best, atol=1e-7)


def test_markers_that_touch_are_each_named_on_their_own_side():
    axes = Figure().subplots()
    _label(axes, {"left": (0.5, 0.5), "right": (0.505, 0.5)}, bold=[])
    offsets = {text.get_text(): text.get_position()[0] for text in axes.texts}
    assert offsets["left"] < 0 < offsets["right"]


def test_the_preset_stays_cheap_and_skips_nothing_without_a_reason():
    plan = plan_of(PRESET)
    ran = {(cell.dataset, cell.method) for cell in plan.cells} | {skip[:2] for skip in plan.skips}
    for dataset in plan.datasets:
        assert len(plan.dataset(dataset)["lams"]) <= 5 and len(plan.dataset(dataset)["caps"]) <= 3
        assert {m for m in plan.methods if (dataset, m) not in ran} <= {"true-model"}
