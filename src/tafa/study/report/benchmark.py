"""The benchmark's report.html."""

from tafa.study.report import boards
from tafa.study.report.boards import as_text
from tafa.study.report.frame import framed
from tafa.study.report.tables import Table
from tafa.study.results.standings import BLOCKS, PROTOCOLS, Standings


def page(standings: Standings, figures: list[str]) -> str:
    by_dataset: dict[str, dict[str, Table]] = {name: {} for name in standings.datasets}
    for protocol in standings.protocols:
        for dataset in standings.by_dataset(protocol).index:
            table = as_text(boards.board(standings, protocol, dataset))
            by_dataset[dataset][_heading(standings, protocol, dataset)] = table
    skipped = standings.rows.dropna(subset="skipped").groupby(["method", "skipped"])["dataset"]
    return framed(
        "benchmark.html",
        standings.results,
        figures,
        newcomers=standings.newcomers,
        ranks=as_text(boards.mean_ranks(standings), 1),
        shared_ranks=as_text(boards.mean_ranks(standings, shared=True), 1),
        rewards={PROTOCOLS[p]: as_text(boards.rewards(standings, p)) for p in standings.protocols},
        purchases=as_text(boards.purchases(standings), 2),
        by_dataset=by_dataset,
        skips=[(*key, names.unique()) for key, names in skipped],
        blocks=BLOCKS,
    )


def _heading(standings: Standings, protocol: str, dataset: str) -> str:
    rows = standings.policies.query("protocol == @protocol and dataset == @dataset")
    name, column = ("λ =", "lam") if protocol == "soft" else ("caps of", "max_cost")
    points = ", ".join(f"{each:g}" for each in sorted(set(rows[column])))
    return f"{PROTOCOLS[protocol]}, at {name} {points}, on {rows['n_test'].max():,.0f} test rows"
