"""The price file of a command, read with its own flags."""

from argparse import Namespace

from tafa.cli.output import tell
from tafa.cli.parser import PRICE_FLAGS
from tafa.core import TafaError
from tafa.data.user import PriceList, ReadOptions, read_prices
from tafa.data.user.remarks import reworded

PREFIX = "--prices-"


def price_list(arguments: Namespace, hints: ReadOptions) -> PriceList | None:
    """`hints` are the table's flags."""
    if not arguments.prices:
        return None
    given = {name: getattr(arguments, f"prices_{name}") for name in PRICE_FLAGS}
    try:
        own = ReadOptions(**{name: value for name, value in given.items() if value is not None})
        listed = read_prices(arguments.prices, own, hints=hints)
    except TafaError as error:
        raise reworded(error, prefix=PREFIX) from None
    tell("note", (f"{arguments.prices}: {reworded(note, prefix=PREFIX)}" for note in listed.notes))
    return listed
