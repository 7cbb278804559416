import numpy as np
import pandas as pd
import pytest

from tafa.core import TafaError, storage
from tafa.evaluation.statistics import margin, paired_mean
from tafa.study import publish
from tafa.study.report.claims import CLAIMS, judge
from tafa.study.report.leaderboard import leaderboard
from tafa.study.report.pairs import Scored, comparisons
from tafa.study.report.verdicts import TOO_SMALL, every, most
from tafa.study.results.curves import gaps_filled, lead_in_accuracy, weights_in_lead
from tafa.study.results.provenance import read_provenance
from tafa.study.results.reading import Results
from tafa.study.steps import report
from tests import made_up
from tools.schedule import makespan

# What each claim compares, and the difference that its interval must clear.
COMPARED = {
    "1c": ("tafa/paying", ["aaco", "dime", "jafa", "static-anova"], 0),
    "3": ("tafa/budget-mutation-50", ["tafa/budget-plain-100"], -0.01),
    "4": ("tafa/search-mutation", ["tafa/search-plain"], 0),
    "5c": ("tafa-interp", ["tafa"], -0.03),
    "6": ("tafa-interp/leaves", ["ddt", "sympol"], 0),
    "7": ("tafa-interp/leaves", ["tafa-interp/global", "tafa-interp/feature-act"], 0),
}
SEARCHES = "tafa/search-mutation", "tafa/search-plain"
BY_ACCURACY = {
    "1a": ("tafa", ["aaco", "dime", "jafa"], 0),
    "1b": ("tafa", ["static"], 0),
    "1d": ("tafa", ["static-anova"], 0),
    "5a": ("tafa-interp", ["tafa"], -0.02),
    "5b": ("tafa-interp", ["aaco", "dime", "jafa"], 0),
}


def verdicts(results, claim):
    """By dataset, with the claim's own under ''."""
    rows = judge(results).query("claim == @claim and against.isna()")
    return dict(zip(rows["dataset"].fillna(""), rows["verdict"], strict=True))


@pytest.mark.parametrize("claim", sorted(set(CLAIMS) - {"2", *BY_ACCURACY}))
@pytest.mark.parametrize(
    ("lead", "verdict"),
    [(0.02, "holds"), (0.019, "unclear"), (-0.019, "unclear"), (-0.02, "fails")],
)
def test_the_weakest_comparison_forces_each_verdict(tmp_path, claim, lead, verdict):
    ours, others, mark = COMPARED[claim]
    for weakest in others:
        gaps = {("a", ours, other): mark + lead if other == weakest else 1 for other in others}
        assert verdicts(made_up.results(tmp_path, gaps), claim) == {"a": verdict, "": verdict}


@pytest.mark.parametrize("claim", BY_ACCURACY)
@pytest.mark.parametrize(
    ("lead", "verdict"), [(0.021, "holds"), (0.018, "unclear"), (-0.021, "fails")]
)
def test_the_most_accurate_rival_forces_each_verdict(tmp_path, claim, lead, verdict):
    """At 5,000 cases and an accuracy of a half, the margin is 0.0196."""
    ours, others, mark = BY_ACCURACY[claim]
    curves = {("a", name): {3: 0.2} for name in others} | {("a", ours): {2: 0.4, 4: 0.6}}
    curves["a", others[-1]] = {3: 0.5 - mark - lead}
    assert verdicts(made_up.results(tmp_path, curves=curves), claim)[""] == verdict


def test_accuracy_is_compared_only_where_both_curves_were_measured(tmp_path):
    curves = {
        ("a", "tafa"): {0: 0.3, 4: 0.9, 7: 0.8, 9: 0.9, 30: 1},
        ("a", "static"): {0: 0.3, 8: 0.8},
        ("a", "dime"): {1: 0.5, 15: 0.9},
    }
    results = made_up.results(tmp_path, curves=curves)
    assert lead_in_accuracy(results, "a", "tafa", "static").estimate().value == pytest.approx(0.05)
    assert lead_in_accuracy(results, "a", "tafa", "dime") is None


def test_a_cap_is_a_point_of_a_curve_only_where_the_lams_leave_a_gap():
    curve = pd.DataFrame({"acquisitions": [0, 6, 7.5, 3, 7, 9], "max_cost": [None] * 3 + [3, 7, 9]})
    curve = curve.assign(accuracy=0.9, accuracy_se=0.01)
    assert list(gaps_filled(curve)["acquisitions"]) == [0, 6, 7.5, 3, 9]
    assert len(gaps_filled(curve[3:])) == 3


@pytest.mark.parametrize(("accuracy", "verdict"), [(0.93, TOO_SMALL), (0.965, "fails")])
def test_no_claim_fails_where_our_tafa_is_below_the_authors(tmp_path, accuracy, verdict):
    curves = {("mnist", "tafa"): {30: accuracy}, ("mnist", "static"): {30: 0.99}}
    found = verdicts(made_up.results(tmp_path, curves=curves), "1b")
    assert found == {"mnist": verdict, "": verdict}


@pytest.mark.parametrize(
    ("ratios", "verdict"),
    [((300, 0.5, 2), "holds"), ((300, 0.5, 1.9), "unclear"), ((300, 0.5, 1), "fails")],
)
def test_speed_is_judged_against_most_rivals(tmp_path, ratios, verdict):
    times = dict(zip(["tafa", "aaco", "dime", "jafa"], (1, *ratios), strict=True))
    results = made_up.results(tmp_path, seconds={("a", name): t for name, t in times.items()})
    assert verdicts(results, "2")[""] == verdict
    found = judge(results).query("claim == '2' and against.notna()")
    assert list(found["value"]) == pytest.approx(ratios)


def test_one_failing_dataset_breaks_a_claim_about_all_but_not_one_about_most(tmp_path):
    leads = {"a": 1, "b": 1, "c": -1}
    sides = [(COMPARED[claim][0], COMPARED[claim][1][0]) for claim in ("5c", "4")]
    gaps = {(dataset, *pair): lead for dataset, lead in leads.items() for pair in sides}
    results = made_up.results(tmp_path, gaps)
    assert [verdicts(results, claim)[""] for claim in ("5c", "4")] == ["holds", "fails"]
    assert not verdicts(results, "6")


@pytest.mark.parametrize(
    ("letters", "of_most", "of_every"),
    [
        *[("hhhff", "h", "f"), ("hhuff", "u", "f"), ("huff", "f", "f"), ("hhu", "h", "u")],
        *[("hullf", "l", "f"), ("hulff", "f", "f"), ("hhuul", "u", "l"), ("hhl", "h", "l")],
    ],
)
def test_unclear_datasets_count_only_if_they_could_decide(letters, of_most, of_every):
    words = [
        {"h": "holds", "f": "fails", "u": "unclear", "l": "level"}[letter] for letter in letters
    ]
    assert (most(words)[0], every(words)[0]) == (of_most, of_every)


def test_a_claim_cannot_hold_against_a_rival_that_was_not_run(tmp_path):
    seconds = {("a", "tafa"): 1, ("a", "aaco"): 100}
    results = made_up.results(tmp_path, {("a", "tafa/paying", "aaco"): 1}, seconds)
    assert [verdicts(results, claim)[""] for claim in ("1c", "2")] == ["unclear", "unclear"]


def test_a_budget_whose_half_was_not_swept_is_no_part_of_claim_3(tmp_path):
    gaps = {("a", "tafa/budget-mutation-50", f"tafa/budget-plain-{n}"): 1 for n in (75, 100)}
    assert verdicts(made_up.results(tmp_path, gaps), "3")[""] == "holds"


def test_seeds_that_disagree_make_a_lead_unclear(tmp_path):
    for leads, verdict in ([0.05, 0.05, 0.05], "holds"), ([0.15, 0, 0], "unclear"):
        results = made_up.results(tmp_path, {("a", *SEARCHES): leads}, seeds=(0, 1, 2))
        assert verdicts(results, "4")[""] == verdict


@pytest.mark.parametrize(
    ("lead", "verdict"), [(0.01, "level"), (-0.01, "level"), (0.011, "unclear")]
)
def test_two_methods_are_level_if_the_whole_interval_is_within_the_margin(tmp_path, lead, verdict):
    assert verdicts(made_up.results(tmp_path, {("a", *SEARCHES): lead}), "4")[""] == verdict


def test_the_seeds_that_a_verdict_needs_follow_from_their_spread(tmp_path):
    def needed(leads):
        results = made_up.results(tmp_path, {("a", *SEARCHES): leads}, seeds=(0, 1, 2))
        return judge(results).query("claim == '4' and dataset.isna()")["seeds_needed"].item()

    # With a spread of 0.1, six seeds give ±0.105 and seven give ±0.093.
    assert needed([0, 0.1, 0.2]) == 7
    assert pd.isna(needed([0.014, 0.015, 0.016]))  # The test cases alone give ±0.0196.
    assert pd.isna(needed([1, 1, 1]))


def test_one_erratic_tree_of_a_rival_does_not_decide_claim_6(tmp_path):
    leads = {"ddt": [0.08, 0.09, 1.3], "sympol": [0.08, 0.09, 0.08]}
    gaps = {("a", "tafa-interp/leaves", name): each for name, each in leads.items()}
    found = judge(made_up.results(tmp_path, gaps, seeds=(0, 1, 2))).query("claim == '6'")
    assert found["value"].iloc[0] == pytest.approx(0.09)
    assert set(found["verdict"]) == {"holds"}


def test_a_paired_error_takes_the_place_of_the_unpaired_one(tmp_path):
    curves = {("a", "tafa"): {4: 0.51}, ("a", "static"): {4: 0.5}}
    for error, verdict in (None, "unclear"), (0.002, "holds"):
        gaps = {("a", "tafa", "static"): 0}
        results = made_up.results(tmp_path, gaps, curves=curves, accuracy_se=error)
        assert verdicts(results, "1b")[""] == verdict


def test_the_paired_error_of_a_lead_is_its_spread_over_test_sets():
    policies = pd.DataFrame({"method": list("aaabb"), "acquisitions": [2, 3, 4, 2.5, 3.5]})
    weights = weights_in_lead(policies.assign(max_cost=np.nan), "a", "b")
    assert list(weights) == pytest.approx([1 / 6, 2 / 3, 1 / 6, -1 / 2, -1 / 2])
    hardness = np.random.default_rng(0).random((2000, 500))
    tests = ([cases < top for top in (0.7, 0.8, 0.85, 0.72, 0.8)] for cases in hardness)
    leads, errors = zip(*(paired_mean(each, weights.to_numpy()) for each in tests), strict=True)
    assert np.mean(errors) == pytest.approx(np.std(leads), rel=0.05)
    assert np.mean(errors) < 0.01  # Unpaired, it would be 0.026.


@pytest.mark.parametrize(("shared_cases", "training"), [(1, 0), (1, 1), (0, 1), (0.2, 5)])
def test_intervals_cover_the_truth(shared_cases, training):
    """Three seeds, which may share their test cases, and whose training may be the main noise."""
    rng = np.random.default_rng(0)
    cases = rng.normal(size=(20_000, 1)) * shared_cases**0.5
    cases = cases + rng.normal(size=(20_000, 3)) * (1 - shared_cases) ** 0.5
    means = cases + training * rng.normal(size=cases.shape)
    covered = np.abs(means.mean(axis=1)) < margin(1, means.std(axis=1, ddof=1), 3)
    assert 0.92 < covered.mean() < 0.998


def test_the_error_of_a_mean_over_lists_of_unequal_length():
    rng = np.random.default_rng(0)
    draws = [rng.normal(size=400) for _ in range(2000)]
    means, errors = zip(*(paired_mean([x, x[:50] * 2]) for x in draws), strict=True)
    assert np.mean(errors) == pytest.approx(np.std(means), rel=0.05)


def test_a_tree_meets_the_rival_that_is_allowed_as_many_leaves():
    lines = {
        ("tafa-interp", "leaves"): [Scored(0.1, 2, leaves, True, None) for leaves in (9, 50, 95)],
        ("ddt", "main"): [Scored(0.1, size, 1, True, None) for size in (8, 16, 32, 64)],
    }
    (pairs,) = (pairs for _, _, pairs in comparisons(lines) if pairs)
    assert [(ours.leaves, theirs.size) for ours, theirs in pairs] == [(9, 8), (50, 64)]


def test_only_a_sweep_is_compared_at_a_lam_of_zero():
    line = [Scored(lam, None, None, True, None) for lam in (0, 0.1)]
    variants = "main", "bare", "without-vote"
    lines = {("static", "main"): line} | {("tafa-plus", variant): line for variant in variants}
    lams = {
        (*ours, *theirs): [a.lam for a, _ in pairs] for ours, theirs, pairs in comparisons(lines)
    }
    assert lams["tafa-plus", "bare", "tafa-plus", "without-vote"] == [0, 0.1]
    assert lams["tafa-plus", "main", "static", "main"] == [0.1]


def test_the_yardstick_is_listed_but_does_not_lead(tmp_path):
    rewards = {"tafa": 0, "dime": 0.2, "exact-greedy": 0.3}
    gaps = {("a", a, b): rewards[a] - rewards[b] for a in rewards for b in rewards if a != b}
    board = leaderboard(made_up.results(tmp_path, gaps), "a")
    assert board.head[1] == "Against dime"
    assert [row[:2] for row in board.rows] == [
        ["exact-greedy", "+0.100 ± 0.020"],
        ["dime", ""],
        ["tafa", "−0.200 ± 0.020"],
    ]


def test_only_a_claim_without_results_is_marked_as_not_measured(tmp_path):
    report.write(made_up.results(tmp_path, {("a", *SEARCHES): 1}), [])
    page = (tmp_path / "report.html").read_text("utf-8")
    assert page.count('"Verdict">not measured<') == len(CLAIMS) - 1
    assert '<td data-label="Verdict"><b class="holds">holds</b></td>' in page


def test_names_stay_text_in_the_report(tmp_path):
    report.write(made_up.results(tmp_path, {("<i>$a", "tafa", "<u>b"): 1}), [])
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "&lt;i&gt;$a" in page
    assert "<i>$a" not in page
    assert "<u>" not in page


def test_publishing_adds_seeds_replaces_them_and_loses_none(tmp_path):
    def add(seed, lead, rival="static"):
        run = made_up.results(tmp_path / "run", {("a", "tafa", rival): lead}, seeds=[seed])
        publish.add(run.folder, tmp_path / "published")
        return Results(tmp_path / "published").difference("a", "tafa", "static").value

    assert [add(0, 1), add(1, 3), add(0, 5)] == [1, 2, 4]
    with pytest.raises(TafaError, match="lacks, such as static on a/seed=1"):
        add(1, 9, rival="dime")
    provenance = read_provenance(tmp_path / "published")
    assert [run["parts"] for run in provenance["runs"]] == [["a/seed=1"], ["a/seed=0"]]
    assert provenance["core_hours"] == {"fit": 0.04}


def test_a_published_seed_can_be_removed_but_not_the_last_or_an_unknown_one(tmp_path):
    run = made_up.results(tmp_path / "run", {("a", "tafa", "static"): (1, 3)}, seeds=[0, 1])
    publish.add(run.folder, folder := tmp_path / "published")
    with pytest.raises(TafaError, match="a/seed=7"):
        publish.remove(folder, {"a/seed=0", "a/seed=7"})
    publish.main(["remove", str(folder), "a/seed=0"])
    assert Results(folder).difference("a", "tafa", "static").value == 3
    assert [run["parts"] for run in read_provenance(folder)["runs"]] == [["a/seed=1"]]
    with pytest.raises(TafaError, match="would leave nothing"):
        publish.remove(folder, {"a/seed=1"})


def test_the_examples_are_the_latest_runs_but_stay_with_cube(tmp_path):
    def add(dataset, seed):
        run = made_up.results(tmp_path / "run", {(dataset, "tafa", "static"): 1}, seeds=[seed])
        storage.save({"mutation": f"{dataset} {seed}"}, run.folder / "examples.npz")
        publish.add(run.folder, tmp_path / "published")
        return Results(tmp_path / "published").examples["mutation"]

    assert [add("mnist", 0), add("mnist", 1)] == ["mnist 0", "mnist 1"]
    assert [add("cube", 1), add("cube", 0)] == ["cube 1", "cube 0"]
    assert [add("mnist", 0), add("cube", 2)] == ["cube 0", "cube 2"]


def test_the_predicted_time_follows_the_graph_and_the_cores():
    graph = {"start": [], "a": ["start"], "b": ["start"], "c": ["start"], "end": ["a", "b"]}
    seconds = {"start": 1, "a": 4, "b": 2, "c": 2, "end": 1}
    level = dict.fromkeys(graph, 0)
    assert [makespan(graph, seconds, level, cores) for cores in (1, 2, 18)] == [10, 6, 6]
    assert makespan(graph, seconds, level | {"a": -1}, 2) == 8
