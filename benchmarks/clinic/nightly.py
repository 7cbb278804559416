"""A million cases, taken to their end by `next_round` as a nightly job would."""

import json
import time

import numpy as np
import pandas as pd

from benchmarks.default.runtime import in_fresh_python
from tafa import AcquisitionClassifier

CASES, FEATURES, ROUNDS = 1_000_000, 12, 3


def measure() -> dict[str, float]:
    _, megabytes, printed = in_fresh_python(f"import {__name__} as job; job.run()")
    return json.loads(printed) | {"megabytes": megabytes}


def run() -> None:
    rng = np.random.default_rng(0)
    whole = pd.DataFrame(rng.normal(size=(CASES, FEATURES))).add_prefix("x")
    y = whole[:3000] @ 0.75 ** np.arange(FEATURES) + rng.normal(0, 0.5, 3000) > 0
    model = AcquisitionClassifier(lam=0.015, max_rounds=ROUNDS, random_state=0).fit(whole[:3000], y)
    model.predict(whole[:20_000])  # Loading the kernels is paid once.
    table, seconds = whole * np.nan, []
    while True:
        start = time.process_time()
        orders = model.next_round(table)
        seconds.append(time.process_time() - start)
        if not orders.map(len).any():
            break
        for name in whole:
            is_due = np.array([name in order for order in orders])
            table.loc[is_due, name] = whole.loc[is_due, name]
    del orders
    start = time.process_time()
    expected = model.acquire(whole)[["prediction", "cost"]]
    once = time.process_time() - start
    assert model.acquire(table)[["prediction", "cost"]].equals(expected)
    print(
        json.dumps({"seconds": sum(seconds), "rounds": len(seconds) - 1, "acquire_seconds": once})
    )
