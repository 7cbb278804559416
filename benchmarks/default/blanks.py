"""Real tables with tests that nobody ordered: what a model promises, and what it then earns."""

import numpy as np

from benchmarks.default import records, scoring
from benchmarks.default.tables import TABLES, thyroid_in_full

LAM, TRAIN_ROWS, TEST_ROWS = 0.01, 3000, 6000


def _thyroid():
    """The hormone assays are dear, and the age is cheap."""
    table = thyroid_in_full()
    return table._replace(y=table.y != 3), [f"column{n}" for n in range(17, 22)], "column1"


def _grid():
    """p1 is left out, since it is the sum of three other columns."""
    table = TABLES["grid"]()
    table = table._replace(x=table.x.drop(columns="p1"), y=table.y == "stable")
    return table, ["tau3", "tau4", "g1", "g2", "g3", "g4"], "tau1"


def _spam():
    """The dear columns are telling ones: remove, free, hp, !, $ and the mean run of capitals."""
    return TABLES["spam"](), [f"x{n}" for n in (6, 15, 24, 51, 52, 54)], "x56"


# Each gives a table, its dear columns and a cheap one.
GAPPY = {"thyroid": _thyroid, "grid": _grid, "spam": _spam}


def on_table(name: str) -> dict[str, dict[str, float]]:
    """Return the rewards for each cause of the blanks. The test rows are complete."""
    (table, dear, cheap), rng, found = GAPPY[name](), np.random.default_rng(0), {}
    train, test, _ = map(
        table.rows, np.split(rng.permutation(len(table.y)), [TRAIN_ROWS, TRAIN_ROWS + TEST_ROWS])
    )
    for cause in records.CAUSES:
        gappy = train._replace(x=records.with_blanks(train.x, train.y, dear, cheap, cause, rng))
        model = scoring.fitted(gappy, LAM, informative_blanks=False)[0]
        stated = scoring.stated(model)
        found[cause] = {
            "promised": -(stated["loss"] + LAM * stated["cost"]),
            "margin": stated["loss_margin"] + LAM * stated["cost_margin"],
            "real": float(scoring.bills(model, train, test).rewards(LAM).mean()),
        }
    return found
