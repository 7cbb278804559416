"""tafa ask"""

import sys
import textwrap
from argparse import Namespace
from itertools import count

from tafa.cli.output import check_outputs
from tafa.core import TafaError
from tafa.core.errors import naming
from tafa.core.files import write_text
from tafa.core.text import money
from tafa.runtime.case import Case
from tafa.runtime.loading import load_model
from tafa.runtime.model import Model

LIKELIEST, PIPED_TRIES = 5, 3


def run(arguments: Namespace) -> None:
    check_outputs([arguments.case], [arguments.model])
    model = load_model(arguments.model)
    case = _opened(model, arguments)

    def keep() -> None:
        if arguments.case:
            write_text(arguments.case, case.to_json())

    keep()
    if case.next_round():
        later = " To go on later, end the input." if arguments.case else ""
        print(f"Give each value, or leave it empty if it cannot be had.{later}")
    while order := case.next_round():
        if model.max_rounds:
            print(f"\nOrder together: {', '.join(order)}")
        print(textwrap.indent(case.reason, "  "))
        for name in order:
            if not _ask(model, case, name):
                if not arguments.case:
                    raise TafaError(f"the input ended before '{name}' was answered")
                print(f"The case is kept in {arguments.case}. The same command resumes it.")
                return
            keep()
    _conclude(model, case)


def _opened(model: Model, arguments: Namespace) -> Case:
    known = _pairs(model, "--known", arguments.known)
    corrections = _pairs(model, "--correct", arguments.correct)
    if not (arguments.case and arguments.case.exists()):
        if corrections:
            raise TafaError("--correct needs --case, with the file of a case that has begun")
        return model.start(known, arguments.unavailable)
    with naming(arguments.case):
        case = Case.resumed(model, arguments.case.read_bytes())
        for name in (each for each in known if not case.has(each)):
            raise TafaError(f"the case began without '{name}', so --known cannot add it now")
        for name in arguments.unavailable:
            case.rule_out(name)
        for name, value in corrections.items():
            case.correct(name, value)
    return case


def _pairs(model: Model, flag: str, pairs: list[str]) -> dict[str, str]:
    values = {}
    for pair in pairs:
        # Either side may hold an equals sign of its own.
        named = [name for name in model.features.names if pair.startswith(f"{name}=")]
        name = max(named, key=len, default=pair.partition("=")[0])
        if name == pair:
            raise TafaError(f"{flag} takes NAME=VALUE, not '{pair}'")
        values[name] = pair[len(name) + 1 :]
    return values


def _ask(model: Model, case: Case, name: str) -> bool:
    """Whether it got a value before the input ended. A pipe gets only a few tries."""
    hint = model.columns.readings[model.columns.number_of(name)].hint
    for tries in count(1):
        try:
            case.observe(name, input(f"{name} (costs {money(case.price(name))}; {hint}): "))
        except EOFError:
            print()
            return False
        except TafaError as error:
            if tries == PIPED_TRIES and not sys.stdin.isatty():
                raise
            print(f"try again: {error}", file=sys.stderr)
        else:
            break
    return True


def _conclude(model: Model, case: Case) -> None:
    print(f"\n{case.reason}")
    print(f"Prediction: {case.prediction if model.target.classes else f'{case.prediction:g}'}")
    if case.probabilities is not None:
        for place in (-case.probabilities).argsort()[:LIKELIEST]:
            print(f"  {model.target.classes[place]}: {case.probabilities[place]:.1%}")
    elif model.has_intervals:
        print("  90% interval: {:g} to {:g}".format(*case.interval()))
    print(f"Cost: {money(case.cost)}")
