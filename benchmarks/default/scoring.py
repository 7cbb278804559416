"""Fits the default and scores it on test rows."""

import time
import warnings

import numpy as np
from sklearn.metrics import roc_auc_score

import tafa
from benchmarks.default.rivals import Bills, losses
from benchmarks.default.tables import Table

SPLIT = 2  # The default was developed on earlier splits.
warnings.filterwarnings("ignore", ".*(far outside the training|in training)")  # some test rows are


def fitted(train: Table, lam: float | None, **settings):
    """Return the model, and the processor time of its fit. `lam` is for a mean price of 1.

    Blanks count as results, because the test rows keep theirs and the rivals use them.
    """
    kind = tafa.AcquisitionRegressor if train.is_regression else tafa.AcquisitionClassifier
    usual = {"prices": train.prices, "informative_blanks": True, "random_state": 0}
    model = kind(lam=lam and lam / train.price.mean(), **usual | settings)
    start = time.process_time()
    with warnings.catch_warnings(action="ignore"):  # of columns that look like the target
        model.fit(train.x, train.y)
    return model, time.process_time() - start


def predictions(model, test: Table) -> np.ndarray:
    return model.predict(test.x) if test.is_regression else model.predict_proba(test.x)


def bills(model, train: Table, test: Table) -> Bills:
    cost = model.acquire(test.x)["cost"].to_numpy()
    return Bills(losses(train, test, predictions(model, test)), cost)


def auroc(y: np.ndarray, chances: np.ndarray) -> float:
    scores = chances[:, 1] if chances.shape[1] == 2 else chances / chances.sum(axis=1)[:, None]
    return float(roc_auc_score(y, scores, multi_class="ovr"))


def stated(model) -> dict[str, float]:
    """Return the model's own loss and cost, each with the margin of its 95% interval."""
    own = model.curve_.query("chosen").iloc[0]
    margins = {f"{key}_margin": own[f"{key}_high"] - own[key] for key in ("loss", "cost")}
    return {key: float(x) for key, x in (own[["loss", "cost"]].to_dict() | margins).items()}
