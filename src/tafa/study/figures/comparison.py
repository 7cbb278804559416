"""All methods side by side: Fig. 2 and its companions."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, NullLocator, ScalarFormatter

from tafa.study.figures.panels import columns, finish, line, plain_log
from tafa.study.figures.style import line_style
from tafa.study.results.curves import gaps_filled
from tafa.study.results.reading import Results

ACQUISITIONS = "features bought (log scale past 10)"
IN_THE_PAPER = "tafa", "tafa-interp", "aaco", "dime", "jafa", "static-anova"  # in its Fig. 2


def accuracy_and_time(results: Results) -> Figure:
    return _accuracy_and_time(results, _papers(results))


def additions(results: Results) -> Figure:
    rows = _curves(results)
    added = ~rows["method"].isin(IN_THE_PAPER[1:])
    return _accuracy_and_time(results, rows[added] if added.any() else rows)


def _curves(results: Results) -> pd.DataFrame:
    """The points that the claims about accuracy are judged on."""
    rows = pd.concat([results.main, results.capped]).sort_index()
    curves = rows.groupby(["dataset", "method"], sort=False)
    return pd.concat([gaps_filled(curve) for _, curve in curves])


def _papers(results: Results) -> pd.DataFrame:
    """The paper's methods and any guests. A run of only a few methods keeps them all."""
    rows = _curves(results)
    kept = rows["method"].isin([*IN_THE_PAPER, *results.guests])
    return rows[kept] if kept.any() and rows["method"].nunique() > len(IN_THE_PAPER) else rows


def _accuracy_and_time(results: Results, policies: pd.DataFrame) -> Figure:
    figure, datasets = columns(policies, rows=2, sharex="col")
    for rows, (top, bottom) in datasets:
        _lines(results, top, rows, "acquisitions", "accuracy")
        _lines(results, bottom, rows, "acquisitions", "seconds_per_instance")
        if rows["seconds_per_instance"].notna().any():
            bottom.set_yscale("log")
            bottom.set_ylim(*_whole_decades(rows["seconds_per_instance"]))
            plain_log(bottom.yaxis)
        _spread_small_counts(bottom, rows)
    return finish(figure, ACQUISITIONS, "test accuracy", "seconds per case")


def shared_accuracy(results: Results) -> Figure:
    figure, datasets = columns(_papers(results))
    for rows, (axes,) in datasets:
        _lines(results, axes, rows, "acquisitions", "shared_accuracy")
        _spread_small_counts(axes, rows)
    return finish(figure, ACQUISITIONS, "accuracy, common predictor")


def reward(results: Results) -> Figure:
    """The lower row shows each method against the best, since the curves lie close together."""
    summary = results.main
    # A score on a subset of the test rows is too noisy to set the mark for the others.
    whole = summary["n_test"] == summary.groupby("dataset")["n_test"].transform("max")
    best = summary["reward"].where(whole).groupby([summary["dataset"], summary["lam"]])
    summary = summary.assign(gap=summary["reward"] - best.transform("max"))
    figure, datasets = columns(summary, rows=2, sharex="col")
    for rows, (top, bottom) in datasets:
        _lines(results, top, rows, "lam", "reward")
        _lines(results, bottom, rows, "lam", "gap")
        bottom.locator_params(axis="x", nbins=3, steps=[1, 2, 3, 5, 10])
    return finish(figure, "λ", "test reward", "minus the best reward")


def capped_accuracy(results: Results) -> Figure:
    figure, datasets = columns(results.capped)
    for rows, (axes,) in datasets:
        _lines(results, axes, rows, "max_cost", "accuracy")
    return finish(figure, "cap on each case's cost", "test accuracy")


def training_time(results: Results) -> Figure:
    summary = results.main
    methods = results.in_order(summary["method"])
    figure, datasets = columns(summary, sharex=True, sharey=True)
    for rows, (axes,) in datasets:
        for method, fits in rows.groupby("method"):
            shared = fits["prepare_seconds"].mean()
            one, every = fits["fit_seconds"].mean(), shared + (fits["fit_seconds"] - shared).sum()
            place, colour = methods.index(method), results.look(method).colour
            axes.plot([one, every], [place, place], color=colour)
            axes.plot(one, place, "o", color=colour, markerfacecolor="white", markersize=7)
            axes.plot(every, place, "o", color=colour)
        axes.set(xscale="log", ylim=(len(methods) - 0.5, -0.5))
        axes.set_yticks(range(len(methods)), methods)
        plain_log(axes.xaxis)
    figure.suptitle("Training time, with imports: one λ (hollow) and all λ (filled)")
    return finish(figure, "processor seconds", "")


def _lines(results: Results, axes: Axes, rows: pd.DataFrame, x: str, y: str) -> None:
    for method in results.in_order(rows["method"]):
        line(axes, rows[rows["method"] == method], x, y, method, **line_style(results.look(method)))


def _whole_decades(values: pd.Series) -> tuple[float, float]:
    """So that at least two ticks have a label. A margin keeps markers clear of the edges."""
    low, high = np.floor(np.log10([values.min(), values.max()]))
    return 10 ** (low - 0.1), 10 ** (high + 1.1)


def _spread_small_counts(axes: Axes, rows: pd.DataFrame) -> None:
    """At λ = 0 some methods buy everything, which would squeeze the rest into a corner."""
    if rows["acquisitions"].max() > 12:
        axes.set_xscale("symlog", linthresh=10, linscale=1)
        axes.xaxis.set_major_locator(FixedLocator([0, 5, 10, 20, 50, 250]))
        axes.xaxis.set_major_formatter(ScalarFormatter())
        axes.xaxis.set_minor_locator(NullLocator())
        axes.set_xlim(rows["acquisitions"].min() - 0.5, rows["acquisitions"].max() * 1.1)
