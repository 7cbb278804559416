"""What each method buys for the cases of each class."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

MOST_FEATURES = 40


def bought_by_class(policies: pd.DataFrame) -> Figure:
    """Draw a heat map for each method, from one dataset's policies at one λ or cap."""
    shares = {
        method: np.mean([np.stack(each) for each in rows["bought_by_class"]], axis=0)
        for method, rows in policies.groupby("method", sort=False)
    }
    most = np.max(list(shares.values()), axis=(0, 1))
    shown = np.sort(np.argsort(-most, kind="stable")[:MOST_FEATURES])
    first = policies.iloc[0]
    size = 3 + len(shares) * max(1.3, 0.25 * first["classes"]), 1.8 + 0.2 * len(shown)
    figure = Figure(figsize=size, layout="constrained")
    panels = figure.subplots(1, len(shares), sharey=True, squeeze=False)[0]
    for axes, (method, share) in zip(panels, shares.items(), strict=True):
        image = axes.imshow(share.T[shown], "Blues", vmin=0, vmax=100, aspect="auto")
        axes.set(title=method, xlabel="true class", xticks=range(len(share)))
        axes.grid(False)
    panels[0].set_yticks(range(len(shown)), first["features"][shown])
    figure.colorbar(image, ax=panels, format=PercentFormatter(), label="cases that bought it")
    point = f"λ = {first['lam']:g}" if first["lam"] else f"a cap of {first['max_cost']:g}"
    figure.suptitle(f"{first['dataset']}, at {point}")
    return figure
