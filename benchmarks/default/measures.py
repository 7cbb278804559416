"""The default on the suite: beside the rivals, beside the planner, and with an open goal."""

import time
from functools import cache, partial

import numpy as np
import pandas as pd

from benchmarks.default import scoring
from benchmarks.default.rivals import Boosting
from benchmarks.default.tables import LAMS, TABLES, TOGETHER, Table
from benchmarks.measure import seconds

LIVE_CASES = 50
TOGETHER_LAM, PLANNER_STEPS = 0.03, 5000
RARE_CLASS, PRICED = ("physionet", "bank"), ("heart", "thyroid")


@cache
def warm_up() -> None:
    """Compiling and importing are paid once, so they are left out of the times."""
    rng = np.random.default_rng(0)
    for shape in ((200, 4), (4000, 12)):  # Only a large table uses the compiled kernels.
        x = rng.normal(size=shape)
        table = Table(pd.DataFrame(x), np.where(x[:, 0] > 0, x[:, 1], -x[:, 2]) > 0)
        scoring.fitted(table, 0.04)


def on_table(name: str, split: int) -> dict:
    """The rivals are tuned once for all λ, and the default is fitted anew for each."""
    warm_up()
    table, found, times, live = TABLES[name](), {"default": [], "cegb": [], "fixed": []}, [], []
    for train, test in table.splits(split):
        lams, start = [lam / train.price.mean() for lam in LAMS], time.process_time()
        boosting = Boosting(train, test)
        bills = {"cegb": boosting.cegb(lams), "fixed": boosting.fixed_set(lams)}
        theirs = time.process_time() - start
        models, ours = zip(*(scoring.fitted(train, lam) for lam in LAMS), strict=True)
        bills["default"] = [scoring.bills(model, train, test) for model in models]
        for who, each in bills.items():
            found[who].append([b.rewards(lam) for b, lam in zip(each, lams, strict=True)])
        times.append([np.mean(ours), theirs])
        live.append(_live_seconds(models[1], test))
    default, *rivals = (np.hstack(each) for each in found.values())
    leads = default - [max(pair, key=np.mean) for pair in zip(*rivals, strict=True)]
    return {
        "rows": len(table.y),
        "rewards": {who: np.hstack(each).mean(axis=1).tolist() for who, each in found.items()},
        "leads": leads.mean(axis=1).tolist(),
        "errors": _standard_error(leads).tolist(),
        "seconds": np.mean(times, axis=0).tolist(),
        "live_seconds": float(np.mean(live)),
    }


def beside_the_planner(name: str, split: int) -> dict:
    """Each pair of figures is the default's, and then the planner's."""
    from tafa.methods.planner import Planner  # No other part needs torch.

    warm_up()
    ((train, test),) = TOGETHER[name]().splits(split)
    sides = {}, {"method": Planner(steps=PLANNER_STEPS), "predictor": "mlp"}
    models, times = zip(*(scoring.fitted(train, TOGETHER_LAM, **x) for x in sides), strict=True)
    ours, theirs = (scoring.bills(model, train, test).rewards(TOGETHER_LAM) for model in models)
    return {
        "rewards": [float(ours.mean()), float(theirs.mean())],
        "error": float(_standard_error(ours - theirs)),
        "seconds": list(times),
    }


def with_open_goal(name: str, split: int) -> dict[str, float]:
    """Return means over this split and the next. The cost is a share of that of all features."""
    table, figures = TABLES[name](), []
    for train, test in (*table.splits(split), *table.splits(split + 1)):
        model = scoring.fitted(train, None)[0]
        loss, cost = scoring.bills(model, train, test)
        answers = scoring.predictions(model, test), Boosting(train, test).with_everything()
        areas = [scoring.auroc(test.y, each) for each in answers]
        figures.append([*areas, loss.mean(), cost.mean() / train.price.sum()])
    keys = "auroc", "boosted_auroc", "log_loss", "cost"
    return dict(zip(keys, np.mean(figures, axis=0).tolist(), strict=True))


def wide_seconds() -> list[float]:
    """Time a fit to 200 rows with 1,000 features, and with 100. Five features matter."""
    warm_up()
    x = np.random.default_rng(0).normal(size=(200, 1000))
    tables = [Table(pd.DataFrame(x[:, :count]), x[:, :5].sum(axis=1) > 0) for count in (1000, 100)]
    return seconds(*(partial(scoring.fitted, table, 0.01) for table in tables), repeats=2)


def _standard_error(values: np.ndarray) -> np.ndarray:
    return values.std(axis=-1, ddof=1) / np.sqrt(values.shape[-1])


def _live_seconds(model, test: Table) -> float:
    rows = test.x[:LIVE_CASES].to_dict("records")
    (total,) = seconds(lambda: [model.predict_on_demand(row.get).prediction for row in rows])
    return total / len(rows)
