"""The figures of docs/benchmark.md, from results/published/benchmark/."""

from functools import cache

import pandas as pd

from tafa.study.report import boards, contrasts
from tafa.study.report.benchmark import findings
from tafa.study.report.tables import Table, fixed, rounded
from tafa.study.results.reading import Results
from tafa.study.results.standings import Standings
from tools.published import PUBLISHED, seeds_in_words

# From a simulation of 10,000 cases that shares no code with true-model, by cap.
SIMULATED_GREEDY = {3: 0.624, 5: 0.760, 10: 0.858}
SEFA_PAPER = {
    "sefa": (4.017, 4.099, 5.084),
    "dime": (4.079, 4.581, 5.667),
    "gdfs": (4.568, 4.484, 5.587),
    "ol": (4.201, 4.846, 5.850),
}
SYN = ["syn1", "syn2", "syn3"]


@cache
def _standings():
    return Standings(Results(PUBLISHED / "benchmark"))


def benchmark_findings():
    sentences = findings(_standings(), boards.every_table(_standings()))
    return "\n".join(f"- {each}" for each in sentences)


def benchmark_savings():
    return boards.as_text(boards.savings_by_dataset(_standings()), 2)


def benchmark_ranks():
    table = boards.mean_ranks(_standings())
    rewards, last = [name for name in table if name.endswith("Reward")], [*_standings().kinds][-1]
    for suffix, given in {"common predictor": {"shared": True}, last: {"kind": last}}.items():
        more = boards.mean_ranks(_standings(), **given)
        table = table.join(more[rewards].add_suffix(f", {suffix}"))
    return boards.as_text(table, 1)


def benchmark_times():
    times = boards.times(_standings()).map(rounded).reset_index()
    return Table(list(times), times.to_numpy().tolist())


def benchmark_significant():
    return contrasts.significant(_standings())


def benchmark_losses():
    return contrasts.leads(_standings(), "auto")


def benchmark_greedy():
    rows = _standings().policies.query("dataset == 'cube-noisy' and protocol == 'hard'")
    table = rows.pivot_table("accuracy", "method", "max_cost").loc[["true-model", "gdfs", "dime"]]
    table = pd.concat([pd.DataFrame([SIMULATED_GREEDY], ["an independent simulation"]), table])
    return boards.as_text(table.rename(columns="cap of {:g}".format).rename_axis("Accuracy"))


def benchmark_purchases():
    counts, rows = boards.purchases(_standings())[SYN], []
    for method in ["true-model", "planner", *SEFA_PAPER]:
        theirs = [f" ({x:.2f})" for x in SEFA_PAPER.get(method, ())] or [""] * len(SYN)
        rows.append(
            [method, *map("{}{}".format, (fixed(x, 2) for x in counts.loc[method]), theirs)]
        )
    return Table(["Purchases needed", *SYN], rows)


def benchmark_below_baselines():
    return contrasts.below_baselines(_standings())


def benchmark_seeds():
    return f"The published benchmark has these seeds: {seeds_in_words(_standings().results)}."


def benchmark_cost():
    jobs = _standings().results.table("jobs")
    hours = jobs.groupby(["dataset", "seed"])["cpu_seconds"].sum() / 3600
    return (
        f"The published run took {hours.sum():.1f} core-hours on an {jobs['processor'].mode()[0]} "
        f"processor. One seed of every dataset takes {hours.groupby('dataset').mean().sum():.1f}."
    )
