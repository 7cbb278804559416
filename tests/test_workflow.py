"""The real DAG, on the smoke preset."""

import ast
import io
import json
import os
import re
import shutil
import zipfile
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock

from tafa.study import publish
from tafa.study.report.claims import CLAIMS
from tests import clinic
from tests.checkout import (
    SMOKE,
    Checkout,
    assert_same_results,
    plan_of,
    summarise_in_process,
)

GUESTS = Path(__file__).with_name("guests")


@pytest.fixture(scope="module")
def study(tmp_path_factory, warm_start):
    checkout = Checkout(tmp_path_factory.mktemp("a checkout"), warm_start)
    checkout.output = checkout.snakemake()
    return checkout


def test_the_summary_agrees_with_the_rollout_logs(study):
    summary = pd.read_parquet(study.results / "summary.parquet")
    assert set(summary["method"]) == set(plan_of(SMOKE).config["methods"])
    assert not summary.duplicated(
        ["dataset", "method", "seed", "lam", "variant", "max_leaves"]
    ).any()
    assert (summary[["fit_seconds", "seconds_per_instance"]] > 0).all(axis=None)
    assert set(summary.dropna(subset="leaves")["method"]) == {"tafa-interp", "ddt", "sympol"}
    assert set(summary.dropna(subset="soft_reward")["method"]) == {"ddt"}
    np.testing.assert_allclose(summary["reward"], -summary.eval("loss + lam * cost"))
    for row in summary.query("variant == 'main' and max_leaves.isna()").itertuples():
        folder = study.results / f"cube/seed=0/{row.method}/main/lam={row.lam}"
        log = pd.read_parquet(folder / "rollouts.parquet")
        assert len(log) == row.n_test == log["row"].nunique()
        assert (log["prediction"] == log["label"]).mean() == pytest.approx(row.accuracy)
        assert (log["features"].map(len) == log["cost"]).all()
        likelihood = log.filter(regex=r"^p\d").to_numpy()[np.arange(len(log)), log["label"]]
        assert -np.log(likelihood.clip(1e-7)).mean() == pytest.approx(row.loss, abs=1e-4)
        if row.method in ("tafa", "aaco"):
            assert row.shared_loss == pytest.approx(row.loss)


def test_the_figures_and_the_cost_of_each_job_are_written(study):
    for name in (*(f"fig{number}" for number in range(1, 9)), "repairs"):
        assert (study.results / f"figures/{name}.png").read_bytes().startswith(b"\x89PNG")
        assert (study.results / f"figures/{name}.pdf").read_bytes().startswith(b"%PDF")
    assert f"Figures: {study.results / 'figures'}" in study.output
    jobs = pd.read_parquet(study.results / "jobs.parquet")
    assert set(jobs["step"]) == {"prepare", "predictor", "share", "fit", "rollout", "timing"}
    assert (jobs[["wall_seconds", "cpu_seconds", "peak_mb"]] > 0).all(axis=None)
    curve = pd.read_parquet(study.results / "cube/seed=0/dime/main/learning_curve.parquet")
    assert "reward" in set(curve["metric"])


def test_no_job_runs_beside_a_timing_job(study):
    spans = []
    for path in study.results.rglob("*.json"):
        if job := json.loads(path.read_text("utf-8")).get("job"):
            spans.append((job["step"], (end := path.stat().st_mtime) - job["wall_seconds"], end))
    beside = {a[0] for a, b in permutations(spans, 2) if a[1] < b[2] and b[1] < a[2]}
    assert "fit" in beside
    assert "timing" not in beside


def test_the_report_judges_the_claims_and_needs_no_other_file(study):
    page = (study.results / "report.html").read_text("utf-8")
    assert page.count('src="data:image/png') == len(list(study.results.glob("figures/*.png")))
    assert not re.search(r'<script|<link|(src|href)="(?!data:|#)', page)
    claims = pd.read_parquet(study.results / "claims.parquet")
    # The others need curves that overlap, or trees of like sizes.
    assert {"1c", "2", "3", "4", "5c", "7"} <= set(claims["claim"]) <= set(CLAIMS)
    provenance = json.loads((study.results / "provenance.json").read_text("utf-8"))
    assert provenance["runs"][0]["config"]["datasets"] == ["cube"]
    assert provenance["core_hours"]["fit"] > 0


def test_published_results_redraw_to_the_same_figures_and_report(study, tmp_path):
    publish.add(study.results, tmp_path)
    publish.draw(tmp_path)
    for path in [*study.results.glob("figures/*.png"), study.results / "report.html"]:
        assert (tmp_path / path.relative_to(study.results)).read_bytes() == path.read_bytes()


def test_a_second_run_does_nothing(study):
    assert "Nothing to be done" in study.snakemake()


def test_a_change_to_one_datasets_settings_reruns_only_that_dataset(study):
    """The second dataset is generated too, but has a trained predictor, prices and a cap."""

    def config(cap):
        methods = "{tafa: {candidates: 50, tuning_steps: 20}, static: {tuning_steps: 20}}"
        data = f"{{source: cube, rows: 600, prices: {{x3: 0.5}}, max_cost: {cap}}}"
        entry = f"{{data: {data}, lams: [1e-3], predictor: {{steps: 200}}, methods: {methods}}}"
        selection = (
            "results_dir=two",
            "datasets=[cube,priced]",
            "methods=[tafa,static]",
            "sweeps=[]",
        )
        return "--config", *selection, f"dataset_settings={{priced: {entry}}}"

    study.snakemake(*config(cap=4), "--", "two/summary.parquet")
    for method in ("tafa", "static"):
        log = study.folder / f"two/priced/seed=0/{method}/main/lam=0.001/rollouts.parquet"
        assert 3 <= pd.read_parquet(log)["cost"].max() <= 4
    due = {path.split("/")[1] for path in study.due(*config(cap=5))}
    assert {"priced", "summary.parquet", "figures"} <= due
    assert "cube" not in due


def test_a_users_table_joins_through_one_entry(study):
    x, _, risk = clinic.table()
    x.assign(risk=risk, id=range(len(x))).to_csv(
        study.folder / "my cases.csv", sep=";", index=False
    )
    (study.folder / "prices.csv").write_text(clinic.PRICE_FILE)
    (study.folder / "mine.yaml").write_text("""
        results_dir: mine
        datasets: [clinic]
        methods: [tafa, static, exact-greedy]
        sweeps: []
        dataset_settings:
          clinic:
            data: {source: table, path: my cases.csv, target: risk, drop: [id], prices: prices.csv}
            predictor: {kind: gaussian}
            methods: {static: {lams: [0]}}
    """)
    study.snakemake("mine.yaml", "--", "mine/figures/fig2.png")
    summary = pd.read_parquet(study.folder / "mine/summary.parquet")
    assert summary["method"].value_counts().to_dict() == {"tafa": 6, "static": 1}
    assert summary.query("method == 'tafa'")["cost"].agg(["min", "max"]).between(0, 44).all()
    assert summary["loss"].min() < 0.2
    assert (study.folder / "mine/figures/fig2.png").exists()
    (study.folder / "prices.csv").write_text(clinic.PRICE_FILE.replace("30", "31"))
    assert "mine/clinic/seed=0/problem.npz" in study.due("mine.yaml")


def test_differences_are_paired_on_the_same_cases(study):
    found = pd.read_parquet(study.results / "differences.parquet")
    found = found.query("method == 'static' and reference == 'tafa'").squeeze()
    folders = (study.results / f"cube/seed=0/{name}/main/lam=0.06" for name in ("static", "tafa"))
    ours, theirs = (pd.read_parquet(folder / "rollouts.parquet") for folder in folders)
    gaps = theirs.eval("loss + 0.06 * cost") - ours.eval("loss + 0.06 * cost")
    assert (found["pairs"], found["cases"]) == (1, 300)
    assert [found["difference"], found["se"]] == pytest.approx([gaps.mean(), gaps.sem(ddof=0)])


def test_a_setting_reruns_only_the_steps_that_use_it(study):
    due = study.due("--config", "dataset_settings={cube: {methods: {tafa: {k: 3}}}}")
    assert "cube/seed=0/tafa/main/lam=0.06/agent.npz" in due
    assert not [path for path in due if re.search("loss_cache|predictor|static|dime", path)]


def test_editing_every_comment_and_docstring_reruns_nothing(study):
    with study.own_source() as package:
        for file in package.rglob("*.py"):
            tree = ast.parse(file.read_bytes())
            for node in ast.walk(tree):
                if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
                    first = 1 if ast.get_docstring(node) else 0
                    node.body[:first] = [ast.Expr(ast.Constant("Edited."))]
            file.write_text(f"# edited\n{ast.unparse(tree)}\n", encoding="utf-8")
        for file in package.rglob("*.html"):
            file.write_text("{# edited #}\n" + file.read_text("utf-8"), encoding="utf-8")
        for pattern in ("Snakefile", "config.yaml", "workflow/*/*", "envs/*.yaml"):
            for file in study.folder.glob(pattern):
                text = file.read_text("utf-8").replace('    """', '    """Edited. ')
                file.write_text(f"# edited\n{text}", encoding="utf-8")
        assert "Nothing to be done" in study.snakemake("--dry-run")


def test_editing_a_method_reruns_it_its_students_and_the_summaries(study):
    with study.own_source() as package:
        file = package / "methods/tafa.py"
        file.write_text(file.read_text("utf-8").replace("10_000", "9_000"), encoding="utf-8")
        due = study.due()
    assert {"cube/seed=0/tafa/main/loss_cache.parquet", "summary.parquet", "report.html"} <= due
    rerun = {path.split("/")[2] for path in due if path.startswith("cube/")}
    assert rerun == {"tafa", "tafa-interp", "tafa-student"}


def test_raising_the_revision_reruns_everything(study):
    with study.own_source() as package:
        with (package / "study/planning/fingerprints.py").open("a") as file:
            file.write("REVISION += 1\n")
        due = study.due()
    assert {
        path.relative_to(study.results).as_posix() for path in study.results.rglob("*.npz")
    } <= due


def test_a_second_run_in_the_same_folder_is_refused(study):
    with FileLock(study.results / ".lock"):
        output = study.snakemake("--forcerun", "provenance", succeeds=False)
    assert "another run is writing to results/smoke" in output


def test_a_results_folder_of_release_1b07651_is_summarised_and_drawn_again(study):
    folder, golden = study.folder / "old", Path(__file__).with_name("golden")
    with zipfile.ZipFile(golden.with_name("format1") / "results.zip") as archive:
        archive.extractall(
            folder, [name for name in archive.namelist() if name.startswith("cube/")]
        )
        old = pd.read_parquet(io.BytesIO(archive.read("summary.parquet"))).query(
            "dataset == 'cube'"
        )
    for file in folder.rglob("*.*"):
        os.utime(file, (0, 0))
    config = (
        "--config",
        "results_dir=old",
        "datasets=[cube]",
        f"methods=[{','.join(old['method'].unique())}]",
    )
    study.snakemake(
        *config, "--", "old/figures/fig2.png", "old/differences.parquet", preset=golden / "study"
    )
    new = pd.read_parquet(folder / "summary.parquet")
    assert sorted(new["seconds_per_instance"]) == sorted(old["seconds_per_instance"])
    assert sorted(new["reward"]) == sorted(old["reward"])


def test_a_named_target_builds_one_stage_of_one_dataset(study):
    output = study.snakemake("--dry-run", "--forcerun", "templates", "--", "templates_cube")
    assert set(re.findall(r"^(\w+) +\d+$", output, re.M)) == {
        "templates",
        "templates_cube",
        "total",
    }


def test_the_paper_preset_can_be_planned_and_searches_for_each_lam_alone(study):
    output = study.snakemake("--dry-run", "--config", "seeds=[0]", "methods=[tafa]", preset="paper")
    assert re.search(r"^templates +\d{3}$", output, re.M)
    assert "loss_cache" not in output


def test_a_misspelt_method_stops_the_run_before_any_job(study):
    output = study.snakemake("--config", "methods=[tafa,statc]", succeeds=False)
    assert "did you mean 'static'" in output
    assert "Traceback" not in output


def test_a_guest_method_dataset_and_predictor_run_while_a_missing_dataset_is_explained(study):
    """The extract has no address to download from, so this run tries no network."""
    shutil.copytree(GUESTS, study.folder / "src", dirs_exist_ok=True)
    arguments = GUESTS / "guests.yaml", "--config", "results_dir=other results"
    output = study.snakemake(*arguments, "datasets=[gas-extract,rings]", succeeds=False)
    assert "save it as FOLDER/gas/HT_Sensor_per_minute_derived.csv" in output
    results = study.folder / "other results"
    assert not (results / "summary.parquet").exists()
    summary = pd.read_parquet(results / "partial/summary.parquet").fillna({"max_cost": 9})
    assert set(summary["dataset"]) == {"rings"}
    guest = summary.query("method == 'first-few'").set_index("max_cost")
    assert guest["cost"].to_dict() == {9: 2, 1: 1}
    assert guest.loc[9, "accuracy"] > 0.9 > guest.loc[1, "accuracy"]
    static = summary.query("method == 'static'").set_index("max_cost")["cost"]
    assert static[1] <= 1 < static[9]
    log = (results / "rings/seed=0/static/main/share.log").read_text()
    assert "Neighbours cannot be tuned" in log
    assert (results / "partial/figures/caps.png").exists()


def test_an_edited_kernel_is_compiled_again_into_its_callers(study):
    with study.own_source() as package:
        cached = package / "templates/__pycache__"
        assert list(cached.glob("policy.*.nbi"))
        (package / "templates/neighbours.py").touch()
        study.snakemake("--forcerun", "examples", "--", "results/smoke/examples.npz")
        assert not list(cached.glob("policy.*.nbi"))
        assert list(cached.glob("greedy.*.nbi"))


def test_one_job_after_the_other_gives_the_same_results_as_two_cores(study, tmp_path):
    """In one process, so no result depends on what ran before it either.

    test_failures.py compares Snakemake's own runs on one core and on two.
    """
    assert_same_results(
        study.results, summarise_in_process(plan_of(SMOKE, results_dir=str(tmp_path)))
    )
