"""The ablation of tafa-plus."""

from pathlib import Path

from matplotlib.figure import Figure

from tafa.study.figures.panels import columns, finish, read_summary
from tafa.study.figures.style import look

REPAIRS = {
    "seeded": "seeded search",
    "choose_first": "choice of first feature",
    "ties": "tied neighbours",
    "ks": "choice of k",
    "vote": "vote on the order",
    "own_stop": "stop by uncertainty",
    "class_mix": "class mix",
}


def worth(path: Path) -> Figure:
    """What is lost without each repair, and what the last two steps add to them all."""
    summary = read_summary(path).query("method == 'tafa-plus'")
    swept = summary.merge(summary.query("variant == 'bare'")[["dataset", "lam"]])
    swept["dataset"] += swept["lam"].map(", λ = {:g}".format)
    figure, datasets = columns(swept, sharey=True)
    for rows, (axes,) in datasets:
        reward = rows.set_index("variant")["reward"]
        gains = {label: reward["bare"] - reward[f"without-{key}"] for key, label in REPAIRS.items()}
        gains["last tuning and fall-back"] = reward.get("main", float("nan")) - reward["bare"]
        bars = axes.barh(list(gains), list(gains.values()), color=look("tafa-plus")["color"])
        axes.bar_label(bars, fmt="%.3f", padding=2, fontsize="small")
        axes.axvline(0, color="black", linewidth=0.8)
        axes.set_ylim(len(gains) - 0.5, -0.5)
        axes.use_sticky_edges = False
        axes.margins(x=0.55)
    return finish(figure, "test reward gained", "")
