"""Writes the form of `make demo`, from the wines that come with scikit-learn.

The prices are made up. Run it as `python -m tools.demo_form FOLDER`.
"""

import sys
from pathlib import Path

import pandas as pd
from sklearn.datasets import load_wine

from tafa import AcquisitionClassifier
from tafa.cli import main

TESTS = [
    ("alcohol", 1, "", "How much alcohol does it have, in percent by volume?"),
    ("color_intensity", 0.5, "colour", "How intense is its colour?"),
    ("hue", 0.5, "colour", "What is its hue?"),
    ("malic_acid", 3, "", "How much malic acid does it have?"),
    ("ash", 1, "minerals", "How much ash does it leave?"),
    ("alcalinity_of_ash", 1, "minerals", "How alkaline is the ash?"),
    ("magnesium", 2, "minerals", "How much magnesium does it have?"),
    ("total_phenols", 1, "phenols", "How much does it have of all phenols?"),
    ("flavanoids", 1, "phenols", "How much does it have of flavanoids?"),
    ("nonflavanoid_phenols", 1, "phenols", "How much does it have of other phenols?"),
    ("proanthocyanins", 2, "phenols", "How much does it have of proanthocyanins?"),
    ("od280/od315_of_diluted_wines", 2, "", "What is its OD280/OD315, when diluted?"),
    ("proline", 4, "", "How much proline does it have?"),
]
FEES = {"colour": 1, "minerals": 3, "phenols": 3}


def write_form(folder):
    folder.mkdir(parents=True, exist_ok=True)
    prices, model, form = (folder / name for name in ("wine-prices.csv", "wine.tafa", "form.html"))
    tests = pd.DataFrame(TESTS, columns=["feature", "price", "panel", "question"])
    tests.assign(panel_fee=tests["panel"].map(FEES)).to_csv(prices, index=False)
    x, y = load_wine(return_X_y=True, as_frame=True)
    cultivars = y.map(lambda number: f"Cultivar {number + 1}")
    AcquisitionClassifier(prices=prices, random_state=0).fit(x, cultivars).save(model)
    title = "Which cultivar is this wine from?"
    return main(["export", str(model), "--title", title, "-o", str(form)])


if __name__ == "__main__":
    sys.exit(write_form(Path(sys.argv[1])))
