"""tafa fit"""

import sys
from argparse import Namespace
from dataclasses import replace

import numpy as np

from tafa.cli.comparison import Comparison
from tafa.cli.output import check_outputs, tell
from tafa.cli.parser import read_options
from tafa.cli.price_file import price_list
from tafa.core import Rows, TafaError
from tafa.core.errors import naming
from tafa.core.files import write_text
from tafa.core.sampling import random_stream
from tafa.core.text import aligned
from tafa.data.cases.population import Population, as_groups, as_weights
from tafa.data.folds import stratified
from tafa.data.splits import split
from tafa.data.user.labelled import Labelled, read_labelled
from tafa.data.user.names import match_prices, questions_of
from tafa.data.user.remarks import reworded
from tafa.data.user.suspects import suspects
from tafa.estimator.fitting import fit_model
from tafa.estimator.goal import checked
from tafa.estimator.request import Request
from tafa.estimator.wording import heading
from tafa.runtime.target import Target
from tafa.runtime.values.names import number_of


def run(arguments: Namespace) -> None:
    _check(arguments)
    options, table = read_options(arguments), arguments.table
    spare = [*arguments.drop, *filter(None, [arguments.groups])]
    cases = read_labelled(table, options, arguments.target, spare, arguments.task)
    tell("note", cases.notes)
    listed = price_list(arguments, options)
    with naming(table):
        population = _population(cases, arguments)
    frame, y = population.frame, population.y
    others = [name for name in cases.table.frame.columns if name not in frame.columns]
    prices = match_prices(list(frame.columns), listed, None, arguments.max_cost, others)
    if prices.alone.min() > prices.limit:
        tell("warning", ["--max-cost is below every price, so nothing can be bought"])
    tell("warning", map(reworded, suspects(frame, y, cases.is_regression)))

    population = population.distinct()
    train, test = _split(population, arguments)
    asked = {name: getattr(arguments, name) for name in Request._fields if name in arguments}
    informative = _informative(arguments.informative_blanks, list(frame.columns))
    request = Request(**asked)._replace(
        prices=prices,
        hints=options,
        informative_blanks=informative,
        min_recall=_recalls(arguments.min_recall),
    )
    if sys.stderr.isatty():
        request = request._replace(tell=lambda stage: print(f"{stage} ...", file=sys.stderr))
    try:
        fit = fit_model(train, request)
    except TafaError as error:
        if error.code != "few_positives" or test is None:
            raise
        raise TafaError(
            f"{error} once --test-share has set {arguments.test_share:.0%} aside"
        ) from None
    source = {"in_file": list(cases.table.frame.columns), "missing": list(options.missing)}
    questions = questions_of(fit.model.features.names, listed)
    columns = replace(fit.model.columns, target=cases.target, questions=questions, **source)
    replace(fit.model, columns=columns).save(arguments.output)

    report = Comparison(fit, request, train, test)
    print(f"{heading(fit.model)}\n\n{report.caption}:")
    print(aligned(report.table), *report.remarks, sep="\n")
    print(f"\nSaved the model to {arguments.output}")
    if arguments.report:
        from tafa.cli import page  # Matplotlib is slow to import

        write_text(arguments.report, page.of_fit(report, table.name, cases.target))
        print(f"Saved the report to {arguments.report}")


def _split(cases: Population, arguments: Namespace) -> tuple[Population, Population | None]:
    """Return the cases to fit, and those for the closing figures."""
    task = Target.of(cases.y, cases.is_regression).task
    rows, rng = (
        Rows(np.empty((len(cases.y), 0)), cases.y, cases.groups),
        random_stream(arguments.seed, "test"),
    )
    train, test = split(stratified(rows, task, rng), arguments.test_share, rng)
    return cases.rows(train), cases.rows(test) if len(test) else None


def _recalls(given: list[str]) -> dict[str, float] | None:
    try:
        return {label: float(share) for label, share in (x.rsplit("=", 1) for x in given)} or None
    except ValueError:
        raise TafaError("--min-recall takes CLASS=SHARE, as in died=0.95") from None


def _informative(given: list[str], names: list[str]) -> bool | list[str]:
    """Each flag names a column, or several with commas between them."""
    if given == ["all"] and "all" not in names:
        return True
    return [
        x.strip() for each in given for x in ([each] if each in names else each.split(","))
    ] or False


def _check(arguments: Namespace) -> None:
    inputs = [arguments.table, arguments.prices, arguments.error_costs]
    check_outputs([arguments.output, arguments.report], inputs)
    checked(arguments.lam, arguments.budget)
    if not 0 <= arguments.test_share <= 0.9:
        raise TafaError(f"--test-share is {arguments.test_share:g}; it must be from 0 to 0.9")
    if not arguments.jobs:
        raise TafaError("--jobs is 0; it must be a number of cores, or -1 for all of them")
    if not 0 < arguments.effort < np.inf:
        raise TafaError(f"--effort is {arguments.effort:g}; it must be more than 0")
    if arguments.seed < 0:
        raise TafaError(f"--seed is {arguments.seed}; it must be 0 or more")
    if arguments.max_rounds is not None and arguments.max_rounds < 1:
        raise TafaError(f"--max-rounds is {arguments.max_rounds}; it must be 1 or more")


def _population(cases: Labelled, arguments: Namespace) -> Population:
    """The weights and the groups are not features. Rows that weigh nothing are left out."""
    population, table = (
        Population(cases.frame, cases.y, cases.is_regression, cases.table.spellings),
        cases.table,
    )
    is_labelled = table.frame[cases.target].notna().to_numpy()
    lines = np.array(table.lines)[is_labelled]
    if arguments.groups:
        name = cases.dropped[-1]
        groups = as_groups(table.frame[name][is_labelled], len(lines), f"--groups '{name}'", lines)
        population = population._replace(groups=groups)
    if not arguments.weights:
        return population
    names = list(cases.frame.columns)
    name = names[number_of(arguments.weights, names, "column for --weights")]
    weights = as_weights(cases.frame[name], len(lines), f"--weights '{name}'", lines)
    if len(names) == 1:
        raise TafaError(f"no feature is left beside '{name}'")
    population = population._replace(frame=cases.frame.drop(columns=name), weights=weights)
    return population.rows(np.flatnonzero(np.asarray(weights)))
