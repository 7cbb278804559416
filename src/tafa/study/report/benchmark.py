"""The benchmark's report.html."""

from tafa.study.figures.savings import CHOOSES, STOPS
from tafa.study.report import contrasts
from tafa.study.report.boards import MARGIN, Tables, as_text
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
    leader = standings.mean_ranks(standings.protocols[0]).index[:1]
    return framed(
        "benchmark.html",
        standings.results,
        figures,
        findings=findings(standings, tables),
        newcomers=standings.newcomers,
        kind=next(iter(standings.kinds)),
        small=[x for x in standings.small if len(standings.small) < len(standings.datasets)],
        savings=texts.get("savings"),
        generated_ranks=texts.get("ranks_generated"),
        ranks=texts["ranks"],
        shared_ranks=texts["ranks_common"],
        rewards={PROTOCOLS[protocol]: texts[protocol] for protocol in standings.protocols},
        significant=contrasts.significant(standings),
        leads={name: contrasts.leads(standings, name) for name in leader},
        below_baselines=contrasts.below_baselines(standings),
        times=texts["times"],
        training=texts["training"],
        ablations=texts.get("ablations"),
        purchases=texts["purchases"],
        by_dataset=by_dataset,
        skips=[(*key, names.unique()) for key, names in skipped],
        blocks=BLOCKS,
    )


def findings(standings: Standings, tables: Tables) -> list[str]:
    """Return the sentences that the report opens with. They are about the first kind of data."""
    (kind, datasets), protocol = next(iter(standings.kinds.items())), standings.protocols[0]
    sentences, saved = [], tables["savings"][0] if "savings" in tables else None
    if saved is not None and CHOOSES in saved:
        saved = saved[saved.index.isin(datasets)]
        clear = saved[saved[CHOOSES] > saved[CHOOSES + MARGIN]]
        shares = [f"{x:.0%} on {name}" for name, x in clear[CHOOSES].sort_values().items()]
        span = f", by {' up to '.join(dict.fromkeys([shares[0], shares[-1]]))}" if shares else ""
        sentences.append(
            f"At an equal loss, the {CHOOSES} clearly costs less than the best fixed set on "
            f"{len(clear)} of {len(datasets)} {kind}sets{span}."
        )
        if STOPS in clear and clear[STOPS].notna().all() and len(clear):
            sentences.append(
                f"On those it saves {clear[CHOOSES].mean():.0%} on average, and stopping early "
                f"along one fixed order saves {clear[STOPS].mean():.0%}."
            )
    if len(ranks := standings.mean_ranks(protocol)):
        beaten = len(standings.against(protocol, leader := ranks.index[0])[1])
        count = "all" if beaten == len(ranks) - 1 else beaten
        lead = f"and its lead is significant over {count} of the others"
        if not beaten:
            lead = "but its lead is not significant"
        sentences.append(
            f"On {kind} under a {PROTOCOLS[protocol].lower()}, {leader} has the best mean rank of "
            f"the {len(ranks)} methods, {lead}."
        )
    return sentences


def _heading(standings: Standings, protocol: str, dataset: str) -> str:
    rows = standings.policies.query("protocol == @protocol and dataset == @dataset")
    name, column = ("λ =", "lam") if protocol == "soft" else ("caps of", "max_cost")
    points = ", ".join(f"{each:g}" for each in sorted(set(rows[column])))
    return f"{PROTOCOLS[protocol]}, at {name} {points}, on {rows['n_test'].max():,.0f} test rows"
