"""Writes the figures of the README and the manual, from results/published/.

What stands between `<!-- NAME -->` and `<!-- end -->` comes from the function NAME, here or in
clinic_tables.py or benchmark_tables.py.
"""

import json
import re
from pathlib import Path
from statistics import mean, median

import pandas as pd

from benchmarks.default.honesty import by_condition
from benchmarks.default.run import SUITE
from benchmarks.default.tables import LAMS
from tafa.core.files import write_text
from tafa.study.planning.graph import JobGraph
from tafa.study.planning.priorities import Priorities
from tafa.study.report import authors
from tafa.study.report.claims import CLAIMS, RIVALS
from tafa.study.report.leaderboard import leader
from tafa.study.report.page import evidence, to_settle
from tafa.study.report.tables import Table, duration, fixed, gap, rounded
from tafa.study.results.reading import Results
from tools import benchmark_tables, clinic_tables
from tools.published import PUBLISHED, ROOT, default_plan, published_jobs, seeds_in_words
from tools.schedule import makespan

BLOCK = re.compile(r"(<!-- (\w+) -->\n).*?(<!-- end -->)", re.S)
OURS = ["tafa-plus", "planner"]
CORES, MOST_LEAVES = 18, 64
COSTED_SEEDS = 3, 4, 5  # The other seeds' times leave out the imports.
results = Results(PUBLISHED)


def by_dataset(title, labels, cell):
    rows = [[label, *(cell(dataset, label) for dataset in results.datasets)] for label in labels]
    return Table([title, *results.datasets], rows)


def point(row):
    return f"{fixed(row['reward'])} ({row['accuracy']:.3f}, {row['acquisitions']:.1f})"


def at_fixed_lam(title, text):
    def cell(dataset, method):
        rows = results.at_fixed_lam(dataset)
        return text(rows.loc[method]) if method in rows.index else ""

    table = by_dataset(title, results.in_order(results.main["method"]), cell)
    names = [f"{name}, λ = {results.fixed_lam(name):g}" for name in results.datasets]
    return table._replace(head=[title, *names])


def seeds():
    return f"The published reproduction has these seeds: {seeds_in_words(results)}."


def verdicts():
    found = results.table("claims").query("against.isna()").fillna({"dataset": "overall"})
    overall = found.query("dataset == 'overall'").set_index("claim")
    overall = overall.apply(lambda row: f"**{row.verdict}**{to_settle(row)}", axis=1)
    found = found.set_index(["claim", "dataset"])["verdict"]
    rows = [
        [f"{number}. {claim.text}", overall.loc[number]]
        + [found.get((number, dataset), "") for dataset in results.datasets]
        for number, claim in CLAIMS.items()
    ]
    return Table(["The paper's claim", "Verdict", *results.datasets], rows)


def rewards():
    return at_fixed_lam("", point)


def against_tafa():
    methods = results.in_order(results.main["method"])
    return by_dataset("", methods, lambda name, each: gap(results.difference(name, each, "tafa")))


def our_lead():
    rows = []
    for dataset in results.datasets:
        ours = leader(results, dataset, OURS)
        others = [m for m in results.main["method"] if not (m in OURS or results.is_yardstick(m))]
        found = {each: results.difference(dataset, ours, each) for each in results.in_order(others)}
        lead, other = min((lead, each) for each, lead in found.items())
        unsure = [each for each, (value, margin) in found.items() if value <= margin]
        rows.append([dataset, ours, other, gap(lead), ", ".join(unsure) or "none"])
    head = ["Dataset", "The better of our two", "The nearest other", "Our lead"]
    return Table([*head, "Others whose interval reaches zero"], rows)


def equal_features():
    return _comparisons(["1a", "1b", "1d", "5a", "5b"])


def beside_the_authors():
    return authors.quality(results)


def sweeps():
    return _comparisons(["1c", "3", "4", "5c", "6", "7"])


def _comparisons(claims):
    found = results.table("claims").query("claim in @claims and against.notna()")
    found["label"] = found["claim"] + ". against " + found["against"]
    return _findings("Claim", found["label"].unique(), found)


def speed_ratios():
    found = results.table("claims").query("claim == '2' and against.notna()")
    return _findings("Its time over tafa's", RIVALS, found.assign(label=found["against"]))


def _findings(title, labels, found):
    cells = {
        (row.dataset, row.label): evidence(row.value, row.margin) for row in found.itertuples()
    }
    return by_dataset(title, labels, lambda *place: cells.get(place, ""))


def pooling():
    tafa = results.policies.query("method == 'tafa' and dataset == 'cube'").set_index("lam")
    pooled, alone = (tafa[tafa["variant"] == name] for name in ("main", "unpooled"))
    rows = [
        [f"{lam:g}"]
        + [fixed(side.loc[lam, "objective"], 5) for side in (pooled, alone)]
        + [fixed(side.loc[lam, "reward"]) for side in (pooled, alone)]
        for lam in alone.index
    ]
    head = ["Objective, pooled", "Objective, alone", "Test reward, pooled", "Test reward, alone"]
    return Table(["λ", *head], rows)


def fresh_draws():
    summary = Results(PUBLISHED / "fresh-draws").table("summary")
    rewards = summary.pivot_table("reward", "variant", "seed", margins=True, margins_name="Mean")
    labels = {
        "search-plain": "plain search",
        "search-mutation": "mutation",
        "main": "mutation with fresh draws",
    }
    rows = [[label, *map(fixed, rewards.loc[variant])] for variant, label in labels.items()]
    seeds = [f"Seed {seed}" for seed in rewards.columns[:-1]]
    return Table(["Reward on grid", *seeds, "Mean"], rows)


def trees():
    lines = {"tafa, the teacher": ("tafa", "frozen"), "tafa-interp": ("tafa-interp", "leaves")}
    lines |= {name: ("tafa-interp", name) for name in ("global", "feature-act")}
    lines |= {name: (name, "main") for name in ("ddt", "sympol")}

    def cell(dataset, label):
        rows = results.policies.set_index(["dataset", "method", "variant"]).sort_index()
        rows = rows.loc[[(dataset, *lines[label])]]
        if label.endswith("teacher"):
            return fixed(rows["reward"].item())
        row = rows[rows["leaves"] <= MOST_LEAVES].sort_values("max_leaves").iloc[-1]
        return f"{fixed(row['reward'])} ({row['leaves']:.0f})"

    return by_dataset("", lines, cell)


def gas_by_recording():
    other = Results(PUBLISHED / "gas-grouped").table("summary")
    default = results.table("summary").query("dataset == 'gas-extract' and seed in @other.seed")
    default, other = (_at_lam_of("gas-extract", summary) for summary in (default, other))
    rows = [[name, point(default.loc[name]), point(other.loc[name])] for name in other.index]
    return Table(["", "Split by minute", "Split by recording"], rows)


def paper_preset():
    runs = (Results(PUBLISHED / folder) for folder in ("paper/default", "paper"))
    sides = [_at_lam_of("cube", run.table("summary")) for run in runs]
    rows = [
        [name, *(point(side.loc[name]) for side in sides)]
        + [duration(side.loc[name, "fit_seconds"]) for side in sides]
        for name in results.in_order(sides[1].index)
    ]
    head = ["Default", "Paper preset", "Training time, default", "Training time, paper preset"]
    return Table(["", *head], rows)


def _at_lam_of(dataset, summary):
    """The first seed's row for each method, at the dataset's fixed λ."""
    keep = f"seed == seed.min() and variant == 'main' and lam == {results.fixed_lam(dataset)}"
    keep += f" and (not in_leaf_sweep or max_leaves == {MOST_LEAVES})"
    return summary.query(keep).set_index("method")


def processors():
    folders = {"the default study": "", "the paper preset": "paper"}
    rows = [
        [run, ", ".join(jobs["dataset"].unique()), processor]
        for run, folder in folders.items()
        for processor, jobs in Results(PUBLISHED / folder).table("jobs").groupby("processor")
    ]
    return Table(["Run", "Datasets", "Processor"], rows)


def decision_times():
    return at_fixed_lam("µs a case", lambda row: rounded(row["seconds_per_instance"] * 1e6))


def benchmarks():
    def target(ratio):
        bound = ratio["at_least"] or ratio["at_most"]
        text = f"{'≥' if ratio['at_least'] else '≤'} {bound:g}" if bound else ""
        return text + ", **missed**" * (ratio["met"] is False)

    ratios = json.loads((PUBLISHED / "benchmarks.json").read_text("utf-8"))["ratios"]
    rows = [[each["name"], f"{each['ratio']:,.4g}", target(each)] for each in ratios]
    return Table(["Ratio", "Measured", "Target"], rows)


def _default(part):
    found = json.loads((PUBLISHED / "default.json").read_text("utf-8"))
    if found["format_version"] != SUITE.format_version or part not in found:
        raise LookupError(f"run `python -m benchmarks.default.run {part}`, and publish its file")
    return found[part]


def default_tables():
    rows = [
        [
            name,
            *map(gap, zip(each["leads"], each["errors"], strict=True)),
            f"{each['seconds'][0]:.1f} ({each['seconds'][1]:.1f})",
            fixed(1000 * each["live_seconds"], 2),
        ]
        for name, each in _default("tables").items()
    ]
    lams = [f"λ = {lam:g}" for lam in LAMS]
    return Table(["Table", *lams, "Seconds (the rivals')", "Live case, ms"], rows)


def default_together():
    rows = [
        [
            name,
            fixed(each["rewards"][0]),
            gap((each["rewards"][0] - each["rewards"][1], each["error"])),
            "{:.0f} ({:.0f})".format(*each["seconds"]),
        ]
        for name, each in _default("together").items()
    ]
    return Table(["Table", "Reward", "Lead over the planner", "Seconds (the planner's)"], rows)


def default_open():
    keys = "auroc", "log_loss", "cost", "boosted_auroc"
    rows = [[name, *(fixed(each[key]) for key in keys)] for name, each in _default("open").items()]
    head = ["Table", "AUROC", "Log loss", "Cost", "AUROC of boosted trees on all features"]
    return Table(head, rows)


def default_fit_time():
    ratios = [each["seconds"][0] / each["seconds"][1] for each in _default("tables").values()]
    wide, narrow = _default("wide")
    return (
        f"A fit takes {median(ratios):.1f} times the rivals' processor time on the median table, "
        f"and {max(ratios):.1f} times at most.\nOn 200 rows, 1,000 features take "
        f"{wide / narrow:.1f} times as long as 100."
    )


def default_runtime():
    found = _default("runtime")
    start = f"{1000 * found['start_seconds']:.0f} ms ({1000 * found['numpy_seconds']:.0f} ms)"
    row = f"{rounded(1e6 * found['row_seconds'])} µs a row"
    tasks = {
        "Starting Python, loading and one live case (`import numpy` alone)": (start, "start"),
        "`predict` on a million rows, which are 240 MB themselves": (row, "batch"),
    }
    rows = [[x, time, f"{found[f'{key}_megabytes']:,.0f} MB"] for x, (time, key) in tasks.items()]
    return Table(["With a model of 30 features", "Processor time", "Peak memory"], rows)


def default_honesty():
    table = by_condition(_default("honesty"))[["fits", "loss_held", "cost_held", "covered"]]
    rows = [
        [name, str(fits), *("" if pd.isna(x) else f"{x:.0%}" for x in shares)]
        for name, fits, *shares in table.itertuples()
    ]
    held = [f"95% interval holds the {key}" for key in ("loss", "cost")]
    return Table(["Condition", "Fits", *held, "90% prediction intervals cover"], rows)


def default_blanks():
    rows = [
        [name, cause, gap((each["promised"], each["margin"])), fixed(each["real"])]
        for name, causes in _default("blanks").items()
        for cause, each in causes.items()
    ]
    return Table(["Table", "The blanks depend on", "Promised reward", "Real reward"], rows)


def cost_of_a_seed():
    jobs = results.table("jobs").fillna({"method": "split and predictor"})
    jobs = jobs[jobs["seed"].isin(COSTED_SEEDS)]
    totals = jobs.groupby(["method", "dataset", "seed"])["cpu_seconds"].sum() / 60
    minutes = totals.groupby(["method", "dataset"]).mean().unstack()[results.datasets]
    minutes = minutes.loc[results.in_order(minutes.index)].assign(All=lambda rows: rows.sum(axis=1))
    minutes["Peak GB"] = jobs.groupby("method")["peak_mb"].max() / 1024
    minutes.loc["**all**"] = [*minutes.sum()[:-1], minutes["Peak GB"].max()]
    rows = [
        [name, *("" if pd.isna(x) else fixed(x, 1) for x in row)]
        for name, row in minutes.iterrows()
    ]
    return Table(["Core-minutes", *minutes.columns], rows)


def cost_of_the_study():
    """A job that is not published is taken to cost what its nearest published ones did."""
    done, samples = published_jobs(results), {}

    def kinds(step, cell):
        return [(step, cell._replace(seed="")), (step, cell._replace(seed="", point="any"))]

    for job, row in done.items():
        if row["seed"] in COSTED_SEEDS:
            for kind in kinds(*job):
                samples.setdefault(kind, []).append(row["cpu_seconds"])
    jobs = JobGraph(default_plan(datasets=results.datasets)).experiments()
    seconds = {
        job: mean(next(filter(None, map(samples.get, kinds(job.step, job.cell))))) for job in jobs
    }
    timings = sum(seconds[job] for job in jobs if job.step == "timing")
    shared = {job: [p for p in job.parents if p in seconds] for job in jobs if job.step != "timing"}
    hours = sum(seconds.values()) / 3600
    priorities = Priorities(PUBLISHED / "jobs.parquet")
    urgency = {job: priorities.of(job.step, job.cell) for job in shared}
    predicted = (makespan(shared, seconds, urgency, CORES) + timings) / 60
    return (
        f"The study's {len(jobs):,} jobs cost {hours:.0f} core-hours, and none needed more than "
        f"{max(row['peak_mb'] for row in done.values()) / 1024:.1f} GB of memory.\nOn {CORES} "
        f"cores, the whole study on the same datasets would take {predicted:.0f} minutes. That is\n"
        "**a prediction** from the times of its jobs, not a measurement."
    )


def markdown(content):
    if isinstance(content, str):
        return content
    rows = [content.head, ["---"] * len(content.head), *content.filled_rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def filled(page: Path) -> str:
    def fill(block):
        functions = vars(benchmark_tables) | vars(clinic_tables) | globals()
        return f"{block[1]}{markdown(functions[block[2]]())}\n{block[3]}"

    return BLOCK.sub(fill, page.read_text("utf-8"))


if __name__ == "__main__":
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        write_text(page, filled(page))
