"""results/published/, against the manual and the config."""

import re

import pytest

from tafa.study.planning.graph import JobGraph
from tafa.study.planning.priorities import Priorities
from tafa.study.report.authors import where_ours_is_weaker
from tafa.study.report.claims import judge
from tafa.study.results.provenance import read_provenance
from tafa.study.results.reading import Results
from tests.manual import PAGES
from tools import doc_tables
from tools.published import PUBLISHED, ROOT, all_states, default_plan, published_jobs, states

RESULTS = Results(PUBLISHED)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manuals_tables_are_the_published_results(page):
    assert doc_tables.filled(page) == page.read_text("utf-8"), "run `make figures`"


def test_the_published_verdicts_follow_from_the_published_results():
    assert list(RESULTS.table("claims")["verdict"]) == list(judge(RESULTS)["verdict"])


@pytest.mark.parametrize("dataset", ["big5", "cube", "gas-extract", "grid", "mnist"])
def test_every_job_that_the_config_lists_is_published(dataset):
    assert {job for job in published_jobs(RESULTS) if job[1].dataset == dataset} == {
        (job.step, job.cell) for job in JobGraph(default_plan(datasets=[dataset])).experiments()
    }


def test_no_claim_about_quality_fails_on_mnist_while_our_trees_are_below_the_authors():
    assert where_ours_is_weaker(RESULTS) == {"mnist"}
    assert set(judge(RESULTS).query("dataset == 'mnist' and verdict == 'fails'")["claim"]) <= {"2"}


def test_both_published_runs_are_current_and_have_the_jobs_of_their_configs():
    others = {key for counts in all_states().values() for key in counts} - {("current", "")}
    assert not others, "after an edit that changes no result, run `make unchanged`"


def test_a_published_job_is_stale_if_its_parent_is():
    """A changed predictor must show in every job after it, and in no other dataset's."""
    before = default_plan(datasets=["mnist", "grid"], seeds=[3])
    settings = before.config["dataset_settings"]
    grid = settings["grid"] | {"predictor": {"width": 7}}
    after = default_plan(
        datasets=["mnist", "grid"], seeds=[3], dataset_settings=settings | {"grid": grid}
    )
    old, new = states(RESULTS, before), states(RESULTS, after)
    assert new["mnist, seed 3"] == old["mnist, seed 3"]
    assert new["grid, seed 3"]["current", ""] == 1 < old["grid, seed 3"]["current", ""]


def test_each_rule_asks_for_twice_what_its_jobs_took():
    asked, jobs = default_plan().config["resources"], RESULTS.table("jobs")
    own_names = jobs["step"].replace({"share": "loss_cache", "fit": "templates"})
    rules = own_names.where(jobs["method"] == "tafa", jobs["step"])
    for rule, most in jobs.groupby(rules)[["peak_mb", "cpu_seconds"]].max().iterrows():
        assert asked[rule]["mem_mb"] >= 2 * most["peak_mb"], rule
        assert asked[rule]["runtime"] >= 2 * most["cpu_seconds"] / 60, rule


def test_the_longest_job_starts_first_and_so_does_all_that_it_waits_for():
    of = Priorities(PUBLISHED / "jobs.parquet").of
    jobs = JobGraph(default_plan(datasets=["mnist", "grid"], seeds=[3])).experiments()
    first = sorted(jobs, key=lambda job: -of(job.step, job.cell))[:3]
    assert [(job.step, job.cell.dataset, job.cell.method) for job in first] == [
        ("prepare", "mnist", ""),
        ("predictor", "mnist", ""),
        ("share", "mnist", "jafa"),
    ]


def test_the_pinned_versions_are_the_published_ones():
    pinned = dict(re.findall(r"^(\S+)==(\S+)", (ROOT / "envs/pinned.txt").read_text(), re.M))
    for run in read_provenance(PUBLISHED)["runs"]:
        assert run["packages"].items() <= pinned.items()


def test_the_folder_stays_small():
    assert sum(path.stat().st_size for path in PUBLISHED.rglob("*")) < 15_000_000
