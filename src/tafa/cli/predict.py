"""tafa predict"""

from argparse import Namespace
from pathlib import Path

import pandas as pd

from tafa.cli import answers
from tafa.cli.new_cases import read_cases
from tafa.cli.output import check_outputs
from tafa.core.errors import naming
from tafa.runtime import batches
from tafa.runtime.loading import load_model


def run(arguments: Namespace) -> None:
    output = None if arguments.output == Path("-") else arguments.output
    check_outputs([output], [arguments.model, arguments.table])
    answers.check_format(output)
    model = load_model(arguments.model)
    with naming(arguments.table):
        file = read_cases(model, arguments)
        table = batches.results(model, file.cases.x, file.known, file.unavailable)
        good = file.good_rows(model, table["bought"])
    columns = {
        "prediction": [str(x) if model.target.further else x for x in table["prediction"].tolist()],
        "cost": [float(f"{cost:.12g}") for cost in table["cost"]],
        "features": ["; ".join(names) for names in batches.named(model, table["purchases"])],
    }
    for label, chances in zip(model.target.classes, table["outputs"].T, strict=False):
        columns[f"p_{label}"] = chances.round(6).tolist()
    columns |= {"line": file.texts.index.tolist(), "rounds": table["rounds"].tolist()}
    if model.has_intervals:
        low, high = model.intervals(table["outputs"], 0.9).T.tolist()
        columns |= {"low_90": low, "high_90": high}
    answers.write(pd.DataFrame(columns)[good], output)
