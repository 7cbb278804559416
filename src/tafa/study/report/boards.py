"""The benchmark's tables. Each is one frame, which goes to the page, to CSV and to LaTeX."""

from collections import defaultdict
from pathlib import Path

import pandas as pd

from tafa.core.files import write_text
from tafa.study.figures.savings import COMPARED
from tafa.study.report.tables import Table, fixed
from tafa.study.results.reading import Estimate
from tafa.study.results.savings import savings
from tafa.study.results.standings import GENERATED, MEASURES, PROTOCOLS, SHARED, TIMES, Standings

COLUMNS = MEASURES | {f"shared_{key}": f"{name}, common" for key, name in MEASURES.items()}
POLICY_COLUMNS = [
    *("dataset", "method", "seed", "lam", "max_cost", "n_test", "cost", "acquisitions", "loss"),
    *(*MEASURES, *SHARED, "purchases_needed", "complete_share"),
    *("seconds_per_instance", "fit_seconds", "is_borrowed", "batch_seconds_per_instance"),
    *("valid_reward", "chosen"),
]
TIME_UNITS = {"Seconds to train": 1, "µs a case in a batch": 1e6, "µs a case alone": 1e6}
MARGIN = ", margin"  # ends the name of the column that holds half of another's 95% interval

Tables = dict[str, tuple[pd.DataFrame, int]]  # by the name of its file, each with its decimals


def mean_ranks(standings: Standings, shared: bool = False, kind: str = "") -> pd.DataFrame:
    """Under a soft budget costs differ, so only the reward can be ranked."""
    prefix, columns = "shared_" * shared, {}
    for protocol in standings.protocols:
        for key, name in MEASURES.items() if protocol == "hard" else [("reward", "Reward")]:
            ranks = standings.mean_ranks(protocol, prefix + key, kind)
            columns[f"{PROTOCOLS[protocol]}: {name}"] = ranks
    table = pd.DataFrame(columns).dropna(axis=1, how="all")
    return table.sort_values(list(table), kind="stable").rename_axis("Method")


def rewards(standings: Standings, protocol: str) -> pd.DataFrame:
    """(methods, datasets), the best mean rank first, after any yardstick."""
    table, ranks = (
        standings.scores.xs(protocol)["reward"].unstack(0),
        standings.mean_ranks(protocol),
    )
    order = sorted(table.index, key=lambda method: ranks.get(method, 0))
    datasets = [name for name in standings.datasets if name in table]
    return table.loc[order, datasets].rename_axis(index="Method", columns=None)


def board(standings: Standings, protocol: str, dataset: str) -> pd.DataFrame:
    """One dataset's methods from the best down, against that best and against each newcomer."""
    scores = standings.scores.xs(protocol).xs(dataset)
    scores = scores.sort_values("reward", ascending=False, kind="stable")
    rivals = [method for method in scores.index if not standings.results.is_yardstick(method)]
    table = scores[["reward"]].rename(columns=COLUMNS)
    for reference in dict.fromkeys([*rivals[:1], *standings.newcomers]):
        gaps = [standings.difference(protocol, dataset, each, reference) for each in scores.index]
        name = f"Against {reference}"
        table[[name, name + MARGIN]] = [each or Estimate(*[float("nan")] * 2) for each in gaps]
    rest = scores[["cost", *list(COLUMNS)[1:]]].rename(columns=COLUMNS | {"cost": "Cost"})
    return table.join(rest).dropna(axis=1, how="all").rename_axis("Method")


def purchases(standings: Standings) -> pd.DataFrame:
    """SEFA's count at λ = 0, and the share of the cases that ever hold all that they need."""
    rows = standings.policies.query("protocol == ''").dropna(subset="purchases_needed")
    columns = {}
    for dataset, own in rows.groupby("dataset", sort=False):
        columns[dataset] = own.groupby("method")["purchases_needed"].mean()
        columns[f"{dataset}, complete"] = own.groupby("method")["complete_share"].mean()
    return pd.DataFrame(columns).sort_values(list(columns), kind="stable").rename_axis("Method")


def ablations(standings: Standings) -> pd.DataFrame:
    """Return each variant's lead over its method's ranked policies, on each dataset."""
    columns: dict[str, dict[str, float]] = defaultdict(dict)
    for (dataset, method, variant), lead in standings.ablations().items():
        for name, value in zip((dataset, dataset + MARGIN), lead, strict=True):
            columns[name][f"{method}/{variant}"] = value
    return pd.DataFrame(columns).rename_axis("Variant")


def savings_by_dataset(standings: Standings) -> pd.DataFrame:
    columns = {}
    for method, own in savings(standings, COMPARED).groupby("method", sort=False):
        columns[method], columns[method + MARGIN] = (own[x].droplevel("method") for x in own)
    return pd.DataFrame(columns).rename_axis("Dataset")


def times(standings: Standings) -> pd.DataFrame:
    """Return each method's processor times under the first protocol, the best mean rank first."""
    protocol = standings.protocols[0]
    columns = {
        name: factor * standings.typical_seconds(protocol, measure)
        for measure, (name, factor) in zip(TIMES, TIME_UNITS.items(), strict=True)
    }
    return pd.DataFrame(columns).loc[standings.mean_ranks(protocol).index].rename_axis("Method")


def training_times(standings: Standings) -> pd.DataFrame:
    """Return the seconds to train on each dataset, the best mean rank first."""
    protocol = standings.protocols[0]
    table = standings.seconds(protocol, "fit_seconds").T.loc[standings.mean_ranks(protocol).index]
    return table.rename_axis(index="Method", columns=None)


def as_text(frame: pd.DataFrame, digits: int = 3) -> Table:
    """A margin joins its value's cell."""

    def cell(row: pd.Series, name: str) -> str:
        text = "" if pd.isna(row[name]) else fixed(row[name], digits)
        has_margin = text and name + MARGIN in row
        return f"{text} ± {row[name + MARGIN]:.{digits}f}" if has_margin else text

    names = [name for name in frame if not name.endswith(MARGIN)]
    rows = [[label, *(cell(row, name) for name in names)] for label, row in frame.iterrows()]
    return Table([frame.index.name, *names], rows)


def every_table(standings: Standings) -> Tables:
    tables = {
        "ranks": (mean_ranks(standings), 1),
        "ranks_common": (mean_ranks(standings, shared=True), 1),
        "times": (times(standings), 1),
        "training": (training_times(standings), 1),
        "purchases": (purchases(standings), 2),
    }
    if GENERATED in list(standings.kinds)[1:]:
        tables["ranks_generated"] = mean_ranks(standings, kind=GENERATED), 1
    if len(saved := savings_by_dataset(standings)):
        tables["savings"] = saved, 2
    if len(leads := ablations(standings)):
        tables["ablations"] = leads, 3
    for protocol in standings.protocols:
        tables[protocol] = rewards(standings, protocol), 3
        for dataset in standings.by_dataset(protocol).index:
            tables[f"{protocol}/{dataset}"] = board(standings, protocol, dataset), 3
    return tables


def write_tables(standings: Standings, tables: Tables, folder: Path) -> None:
    """No name can start a spreadsheet's formula: the config lets it start only with A–Z or 0–9."""
    for name, (frame, digits) in tables.items():
        write_text(folder / f"{name}.csv", frame.to_csv(float_format="%.5g"))
        write_text(folder / f"{name}.tex", as_text(frame, digits).latex())
    policies = standings.policies[POLICY_COLUMNS]
    write_text(folder / "policies.csv", policies.to_csv(index=False, float_format="%.5g"))
