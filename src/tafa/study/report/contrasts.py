"""The benchmark's tables that name methods: who differs from whom, and where."""

from collections.abc import Iterator

from tafa.study.report.tables import Table, gap
from tafa.study.results.standings import PROTOCOLS, Standings

BASELINES = "random", "static"


def significant(standings: Standings) -> Table:
    """Return who differs by the votes from each newcomer, the leader and the baselines."""
    leader = standings.mean_ranks(standings.protocols[0]).index[:1]
    rows = [
        [control, PROTOCOLS[protocol]]
        + [", ".join(names) or "none" for names in standings.against(protocol, control)]
        for control in dict.fromkeys([*standings.newcomers, *leader, *BASELINES])
        for protocol in standings.protocols
        if control in standings.votes(protocol)
    ]
    return Table(["Against", "Under", "Significantly better", "Significantly worse"], rows)


def leads(standings: Standings, method: str) -> Table:
    """Return how far the method is from the best of the others, on each dataset."""
    head, rows = ["Dataset"], {name: [name] for name in standings.datasets}
    for protocol in standings.protocols:
        head += [f"{PROTOCOLS[protocol]}: best other", f"The lead of {method}"]
        others = standings.by_dataset(protocol).drop(columns=method, errors="ignore")
        rivals = {name: row.idxmax() for name, row in others.dropna(how="all").iterrows()}
        for name, row in rows.items():
            rival = rivals.get(name, "")
            row += [rival, gap(standings.difference(protocol, name, method, rival))]
    return Table(head, list(rows.values()))


def below_baselines(standings: Standings) -> Table:
    """Return the datasets on which the whole interval of a method's lead lies below 0."""

    def losses(method: str, baseline: str) -> Iterator[str]:
        for dataset in standings.datasets:
            found = {p: standings.difference(p, dataset, method, baseline) for p in PROTOCOLS}
            if lost := [p for p, lead in found.items() if lead and lead.value + lead.margin < 0]:
                yield dataset + f" ({lost[0]})" * (len(lost) == 1)

    methods = standings.by_dataset(standings.protocols[0]).columns.drop("random", errors="ignore")
    rows = [[name, *(", ".join(losses(name, each)) for each in BASELINES)] for name in methods]
    return Table(["Method", *(f"Clearly below {each} on" for each in BASELINES)], rows)
