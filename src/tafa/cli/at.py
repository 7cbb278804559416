"""tafa at"""

from argparse import Namespace

from tafa.cli.output import check_outputs
from tafa.cli.price_file import price_list
from tafa.data.user import ReadOptions
from tafa.estimator.moving import moved
from tafa.estimator.wording import summary
from tafa.runtime.loading import load_model


def run(arguments: Namespace) -> None:
    check_outputs([arguments.output], [arguments.model, arguments.prices])
    prices = price_list(arguments, ReadOptions())
    model = moved(load_model(arguments.model), arguments.lam, arguments.budget, prices)
    model.save(arguments.output)
    print(f"{summary(model)}\n\nSaved the model to {arguments.output}")
