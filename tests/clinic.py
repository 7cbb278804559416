"""A small table as a user would have it: text, blanks, a constant, a rare class and prices."""

import numpy as np
import pandas as pd

PRICES = {"age": 0, "ward": 1, "chol": 2, "fbs": 2, "scan": 30, "site": 1, "noise": 5}
PANELS = {"blood": (["chol", "fbs"], 3)}
PRICE_FILE = "feature,price,panel,panel_fee\n" + "".join(
    f"{name},{price},{'blood,3' if name in PANELS['blood'][0] else ','}\n"
    for name, price in PRICES.items()
)


def table(rows=300, seed=0):
    """The features, a label, and the number behind it."""
    rng = np.random.default_rng(seed)
    age, chol, fbs, scan, noise = rng.normal(size=(5, rows))
    ward = rng.choice(["east", "north", "west"], rows)
    risk = age + chol + 0.5 * fbs + scan + 1.5 * (ward == "north")
    x = pd.DataFrame(
        {
            "age": np.round(60 + 10 * age),
            "ward": ward,
            "chol": np.where(rng.random(rows) < 0.1, np.nan, np.round(200 + 30 * chol, 1)),
            "fbs": fbs.round(3),
            "scan": np.exp(scan).round(3),
            "site": 7,
            "noise": noise.round(3),
        }
    )
    label = np.where(risk > 0.5, "ill", "well").astype(object)
    label[0] = "rare"
    return x, label, 100 + 20 * risk


def unchanged(x):
    """Code of a user's own, which no saved model may name."""
    return x
