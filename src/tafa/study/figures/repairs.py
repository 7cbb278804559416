"""The ablation of tafa-plus."""

from math import nan

from matplotlib.figure import Figure

from tafa.study.figures.panels import columns, finish
from tafa.study.results.reading import Results

REPAIRS = {
    "seeded": "seeded search",
    "choose_first": "choice of first feature",
    "ties": "tied neighbours",
    "ks": "choice of k",
    "vote": "vote on the order",
    "own_stop": "stop by uncertainty",
    "class_mix": "class mix",
}


def worth(results: Results) -> Figure:
    """What is lost without each repair, and what the last two steps add to them all."""
    figure, datasets = columns(results.policies.query("variant == 'bare'"), sharey=True)
    figure.set_figwidth(figure.get_figwidth() + 3.5)  # for the names of the repairs
    sides = {label: ("bare", f"without-{key}") for key, label in REPAIRS.items()}
    sides["last tuning and fall-back"] = "main", "bare"
    for rows, (axes,) in datasets:
        dataset = rows["dataset"].iloc[0]
        gains = [
            results.difference(dataset, f"tafa-plus/{ours}", f"tafa-plus/{theirs}") or (nan, nan)
            for ours, theirs in sides.values()
        ]
        values, margins = zip(*gains, strict=True)
        colour = results.look("tafa-plus").colour
        bars = axes.barh(list(sides), values, xerr=margins, color=colour, error_kw={"lw": 0.8})
        labels = [f"{gain:z.3f}".replace("-", "−") for gain in bars.datavalues]
        axes.bar_label(bars, labels, padding=2, fontsize="small")
        axes.set_title(f"{dataset}, λ = {', '.join(rows['lam'].map('{:g}'.format))}")
        axes.axvline(0, color="black", linewidth=0.8)
        axes.set_ylim(len(gains) - 0.5, -0.5)
        axes.use_sticky_edges = False
        axes.margins(x=0.55)
    return finish(figure, "test reward gained", "")
