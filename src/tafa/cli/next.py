"""tafa next"""

from argparse import Namespace
from pathlib import Path

import numpy as np
import pandas as pd

from tafa.cli import answers
from tafa.cli.new_cases import read_cases
from tafa.cli.output import check_outputs, tell
from tafa.core import Array, Prices
from tafa.core.errors import naming
from tafa.core.prices import NO_PANEL
from tafa.runtime import batches
from tafa.runtime.loading import load_model


def run(arguments: Namespace) -> None:
    output = None if arguments.output == Path("-") else arguments.output
    check_outputs([output], [arguments.model, arguments.table])
    answers.check_format(output)
    model = load_model(arguments.model)
    with naming(arguments.table):
        file = read_cases(model, arguments, [arguments.id], may_lack_all=True)
        if file.cells.empty_lines and not arguments.id:
            cure = "give each case an id column, and name it in --id"
            raise file.cells.error(file.cells.empty_lines[0], f"it has no value at all; {cure}")
        masks = file.known, file.unavailable, file.cases.unmeasured
        orders, paid = batches.next_orders(model, file.cases.x, *masks)
        good = file.good_rows(model, paid | file.known)
    cases, tests = np.repeat(np.arange(len(orders)), list(map(len, orders))), np.concatenate(orders)
    prices = model.prices
    titles = prices.titles or [f"panel{number}" for number in range(len(prices.fee))]
    columns = {
        "line": file.texts.index[cases],
        **({"id": file.column(arguments.id, "--id").to_numpy()[cases]} if arguments.id else {}),
        "feature": np.array(model.features.names, object)[tests],
        "panel": np.array([*titles, ""], object)[prices.panel[tests]],
        "price": _charges(prices, paid, cases, tests),
    }
    answers.write(pd.DataFrame(columns)[good[cases]], output)
    done = good.sum() - len(np.unique(cases[good[cases]]))
    tell("note", [f"{done:,} of {good.sum():,} cases have nothing left to order"])


def _charges(prices: Prices, paid: Array, cases: Array, tests: Array) -> Array:
    """A panel's fee stands on the first line that opens it, so the lines add up to the bill."""
    panels = prices.panel[tests]
    is_first = ~pd.DataFrame({"case": cases, "panel": panels}).duplicated().to_numpy()
    is_open = np.column_stack([paid @ prices.members, np.ones(len(paid), bool)])[cases, panels]
    fees = np.append(prices.fee, 0)[panels] * (is_first & ~is_open & (panels != NO_PANEL))
    return (prices.price[tests] + fees).round(10)
