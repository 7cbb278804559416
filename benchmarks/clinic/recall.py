"""Whether a guaranteed recall holds, and what it costs in false alarms."""

import numpy as np
from scipy.stats import binom

from benchmarks.clinic.measures import ICU_PRICES, icu_split
from tafa import AcquisitionClassifier

SEEDS, FRESH_CASES = range(200), 40_000
ICU_RECALL, ICU_BUDGET = 0.9, 10


def real_recall(seed: int) -> list[float]:
    """Return the recall that a generated fit guarantees, and the one that it has on fresh cases."""
    rng = np.random.default_rng(seed)
    shifts, wanted = rng.uniform(0, 1.5, 4), float(rng.choice([0.8, 0.9, 0.95]))
    y = rng.random(rng.choice([400, 800])) < 0.3
    goals = (
        {"lam": 0.02},
        {"budget": 1.5},
        {"error_costs": [10, 40]},
        {"lam": 0.02, "max_rounds": 1},
    )
    model = AcquisitionClassifier(**goals[seed % 4], min_recall={True: wanted}, random_state=seed)
    model.fit(rng.normal(np.outer(y, shifts)), y)
    return [wanted, float(model.predict(rng.normal(shifts, size=(FRESH_CASES, 4))).mean())]


def on_icu(split: int) -> dict[str, dict[str, float]]:
    """Compare `min_recall` with a threshold that is certified afterwards, at the same budget.

    The rival sets as many deaths aside. Its fit is weighted, so that it keeps the share of deaths.
    """
    (train, test), rng = icu_split(split), np.random.default_rng(split)
    given = {
        "prices": ICU_PRICES,
        "budget": ICU_BUDGET,
        "informative_blanks": True,
        "random_state": 0,
    }
    ours = AcquisitionClassifier(**given, min_recall={1: ICU_RECALL}).fit(train.x, train.y)

    deaths = rng.permutation(np.flatnonzero(train.y == 1))
    aside = deaths[: int(0.35 * len(deaths))]
    weights = np.where(train.y == 1, len(deaths) / (len(deaths) - len(aside)), 1)
    weights[aside] = 0
    plain = AcquisitionClassifier(**given).fit(train.x, train.y, weights)
    misses = (binom.cdf(np.arange(len(aside)), len(aside), 1 - ICU_RECALL) <= 0.05).sum() - 1
    threshold = np.sort(plain.predict_proba(train.x.iloc[aside])[:, 1])[misses]

    def figures(model, risks: np.ndarray, flagged: np.ndarray) -> dict[str, float]:
        exact = risks >= np.quantile(risks[test.y == 1], 1 - ICU_RECALL)
        found = {"flagged": flagged, "recall": flagged[test.y == 1], "at_exact_recall": exact}
        return {
            key: float(x.mean())
            for key, x in (found | {"cost": model.acquire(test.x)["cost"]}).items()
        }

    own, risks = (model.predict_proba(test.x)[:, 1] for model in (ours, plain))
    return {
        "`min_recall`": figures(ours, own, ours.predict(test.x) == 1),
        "a threshold added afterwards": figures(plain, risks, risks >= threshold),
    }
