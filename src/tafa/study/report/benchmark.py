"""The benchmark's report.html."""

from tafa.study.report.boards import Tables, as_text
from tafa.study.report.frame import framed
from tafa.study.report.tables import Table
from tafa.study.results.standings import BLOCKS, PROTOCOLS, Standings


def page(standings: Standings, tables: Tables, figures: list[str]) -> str:
    texts = {name: as_text(*table) for name, table in tables.items()}
    by_dataset: dict[str, dict[str, Table]] = {name: {} for name in standings.datasets}
    for protocol in standings.protocols:
        for dataset in standings.by_dataset(protocol).index:
            heading = _heading(standings, protocol, dataset)
            by_dataset[dataset][heading] = texts[f"{protocol}/{dataset}"]
    skipped = standings.rows.dropna(subset="skipped").groupby(["method", "skipped"])["dataset"]
    return framed(
        "benchmark.html",
        standings.results,
        figures,
        newcomers=standings.newcomers,
        ranks=texts["ranks"],
        shared_ranks=texts["ranks_common"],
        rewards={PROTOCOLS[protocol]: texts[protocol] for protocol in standings.protocols},
        times=texts["times"],
        ablations=texts.get("ablations"),
        purchases=texts["purchases"],
        by_dataset=by_dataset,
        skips=[(*key, names.unique()) for key, names in skipped],
        blocks=BLOCKS,
    )


def _heading(standings: Standings, protocol: str, dataset: str) -> str:
    rows = standings.policies.query("protocol == @protocol and dataset == @dataset")
    name, column = ("λ =", "lam") if protocol == "soft" else ("caps of", "max_cost")
    points = ", ".join(f"{each:g}" for each in sorted(set(rows[column])))
    return f"{PROTOCOLS[protocol]}, at {name} {points}, on {rows['n_test'].max():,.0f} test rows"
