"""The command line's grammar and help."""

import argparse
from dataclasses import fields
from pathlib import Path
from typing import Any, NoReturn

from tafa import __version__
from tafa.data.user.options import ReadOptions

PRICE_FLAGS = "sep", "decimal", "encoding", "sheet", "header", "skip_rows"
EXAMPLES = {
    "inspect": ["inspect cases.csv", "inspect cases.xlsx --sheet 2 --json"],
    "fit": [
        "fit cases.csv --target diagnosis --prices prices.csv -o model.tafa",
        "fit cases.csv --target diagnosis --prices prices.csv --budget 40 -o model.tafa",
        "fit cases.csv --target diagnosis --drop id --report report.html -o model.tafa",
        "fit cases.csv --target died --error-costs errors.csv --max-rounds 2 -o model.tafa",
    ],
    "predict": [
        "predict model.tafa new.csv -o answers.csv",
        "predict model.tafa new.csv --known age",
    ],
    "evaluate": ["evaluate model.tafa later.csv --by sex --report audit.html"],
    "next": ["next model.tafa open.csv --id patient -o orders.csv"],
    "ask": [
        "ask model.tafa",
        "ask model.tafa --known age=63 --known sex=f",
        "ask model.tafa --case bed4.json --correct chol=212",
    ],
    "explain": ["explain model.tafa"],
    "curve": ["curve model.tafa --chart curve.png"],
    "at": ["at model.tafa --budget 20 -o cheap.tafa", "at model.tafa --prices new.csv -o new.tafa"],
    "protocol": ["protocol model.tafa --chart protocol.pdf -o protocol.tafa"],
    "export": [
        "export model.tafa --title 'Chest pain' -o form.html",
        "export model.tafa -o model.mjs",
    ],
    "serve": ["serve model.tafa", "serve model.tafa --host 0.0.0.0 --port 8080"],
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message}; see {self.prog} --help\n")


def build_parser() -> Parser:
    parser = Parser(
        prog="tafa",
        description="Learn which features are worth their price, case by case.",
        epilog=_examples([lines[0] for lines in EXAMPLES.values()]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"tafa {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, text: str, *paths: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(
            name,
            help=text,
            description=f"{text[0].upper()}{text[1:]}.",
            epilog=_examples(EXAMPLES[name]),
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        for path in paths:
            sub.add_argument(path, type=Path, metavar=path.upper())
        if "table" in paths:
            _add_reading(sub)
        return sub

    inspect = command("inspect", "show how a table is read", "table")
    inspect.add_argument("--json", action="store_true", help="print JSON")
    _add_fitting(command("fit", "learn a policy from a table of past cases", "table"))
    predict = command("predict", "run a model on every row of a table", "model", "table")
    predict.add_argument(
        "-o", "--output", type=Path, help="CSV, TSV, xlsx or Parquet; by default it is printed"
    )
    evaluate = command("evaluate", "score a model on cases whose truth is known", "model", "table")
    evaluate.add_argument("--target", metavar="COLUMN", help="by default that of the fit")
    evaluate.add_argument(
        "--by", metavar="COLUMN", help="also score the rows with each value of it"
    )
    _add_population(evaluate)
    evaluate.add_argument(
        "--report", type=Path, metavar="FILE", help="write a one-page HTML report"
    )
    evaluate.add_argument("-o", "--output", type=Path, help="save the figures as a table")
    orders = command(
        "next", "say what to order now, where a blank is not measured yet", "model", "table"
    )
    orders.add_argument(
        "-o", "--output", type=Path, help="CSV, TSV, xlsx or Parquet; by default it is printed"
    )
    orders.add_argument("--id", metavar="COLUMN", help="a column that names each case, to copy")
    for each in (predict, evaluate, orders):
        _add_list(each, "--known", "COLUMN", "a feature that is free from the start")
        _add_list(each, "--unavailable", "COLUMN", "a test that no case can have")
        _add_list(each, "--drop", "COLUMN", "a spare column, to ignore without a note")
    ask = command("ask", "work through one case, question by question", "model")
    _add_list(ask, "--known", "NAME=VALUE", "a value that is free from the start")
    _add_list(ask, "--unavailable", "NAME", "a test that this case cannot have")
    ask.add_argument("--case", type=Path, metavar="FILE", help="keep the case here, and resume it")
    _add_list(ask, "--correct", "NAME=VALUE", "a new value for a result of that case")
    command("explain", "say what a model buys", "model")
    _add_chart(command("curve", "show what other budgets would give", "model"))
    at = command("at", "move a model to another budget, λ or prices, without a fit", "model")
    _add_goal(at)
    _add_prices(at, "the prices that have changed")
    protocol = command("protocol", "show a flowchart that a person can follow", "model")
    protocol.add_argument("-o", "--output", type=Path, metavar="MODEL", help="save it as a model")
    _add_chart(protocol)
    export = command("export", "write a form that works offline, or a JavaScript module", "model")
    export.add_argument(
        "-o", "--output", required=True, type=Path, metavar="FILE", help="a .html or a .mjs file"
    )
    serve = command("serve", "answer over HTTP, with a form and an API", "model")
    serve.add_argument(
        "--host", default="127.0.0.1", help="by default only this machine's loopback"
    )
    serve.add_argument(
        "--port", type=int, default=8000, metavar="N", help="8000; 0 takes a free one"
    )
    for each in (export, serve):
        each.add_argument("--title", help="the form's heading; by default the model file's name")
    return parser


def read_options(arguments: argparse.Namespace, **defaults: Any) -> ReadOptions:
    """The flags that were given, over `defaults`. Lists add up."""
    for field in fields(ReadOptions):
        value = getattr(arguments, field.name)
        if isinstance(value, list):
            defaults[field.name] = (*defaults.get(field.name, ()), *value)
        elif value is not None:
            defaults[field.name] = value
    return ReadOptions(**defaults)


def _add_fitting(fit: argparse.ArgumentParser) -> None:
    fit.add_argument("--target", required=True, metavar="COLUMN", help="the column to predict")
    _add_prices(fit, "by default each feature costs 1")
    _add_list(fit, "--drop", "COLUMN", "a column that is not a feature")
    _add_goal(fit)
    fit.add_argument("--max-cost", type=float, metavar="COST", help="a cap that no case exceeds")
    fit.add_argument(
        "--error-costs", type=Path, metavar="FILE", help="what missing each class costs"
    )
    fit.add_argument("--max-rounds", type=int, metavar="N", help="order tests in at most N rounds")
    fit.add_argument("--scoring", metavar="NAME", help="a scikit-learn scorer, such as roc_auc")
    _add_list(
        fit, "--min-recall", "CLASS=SHARE", "the share of a class to find, with 95%% confidence"
    )
    _add_population(fit)
    _add_list(fit, "--informative-blanks", "COLUMNS", "where a blank is a real result, or 'all'")
    fit.add_argument("--effort", type=float, default=1.0, metavar="N", help="train N times as long")
    fit.add_argument("--method", default="auto", help="auto, cascade, planner, cegb, static, ...")
    fit.add_argument("--predictor", default="auto", help="auto, gaussian, binned, mlp or boosted")
    fit.add_argument("--task", choices=["classification", "regression"], help="by default guessed")
    fit.add_argument("--seed", type=int, default=0, help="fixes the splits and the training")
    fit.add_argument(
        "--test-share",
        type=float,
        default=0.2,
        metavar="SHARE",
        help="of the rows, held out for the closing figures (0.2); 0 learns from all of them",
    )
    fit.add_argument(
        "--jobs", type=int, default=-1, metavar="N", help="cores to use; by default all"
    )
    fit.add_argument("--report", type=Path, metavar="FILE", help="write a one-page HTML report")


def _add_population(command: argparse.ArgumentParser) -> None:
    command.add_argument("--weights", metavar="COLUMN", help="how much each row counts")
    command.add_argument("--groups", metavar="COLUMN", help="rows that share it count as one case")


def _add_prices(command: argparse.ArgumentParser, text: str) -> None:
    command.add_argument("--prices", type=Path, metavar="FILE", help=text)
    group = command.add_argument_group(
        "reading the price file, with the meanings of a table's flags"
    )
    for name in PRICE_FLAGS:
        flag = f"--prices-{name.replace('_', '-')}"
        group.add_argument(flag, type=int if name == "skip_rows" else str, metavar=name.upper())


def _add_goal(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "-o", "--output", required=True, type=Path, metavar="MODEL", help="the file to save"
    )
    goal = command.add_mutually_exclusive_group()
    goal.add_argument("--lam", type=float, help="the loss that one unit of cost is worth")
    goal.add_argument("--budget", type=float, help="the mean cost per case to aim for")


def _add_chart(command: argparse.ArgumentParser) -> None:
    command.add_argument("--chart", type=Path, metavar="FILE", help="draw it, as SVG, PNG or PDF")


def _add_reading(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group("reading the table, where its contents do not settle it")
    for field in fields(ReadOptions):
        flag, text = f"--{field.name.replace('_', '-')}", field.metadata["help"]
        if isinstance(field.default, tuple):
            _add_list(group, flag, "TEXT" if field.name == "missing" else "COLUMN", text)
        elif isinstance(field.default, bool):
            group.add_argument(flag, action="store_true", help=text)
        else:
            group.add_argument(flag, type=int if field.type == int | None else str, help=text)


def _add_list(parser: Any, flag: str, metavar: str, text: str) -> None:
    parser.add_argument(
        flag, action="append", default=[], metavar=metavar, help=f"{text}; repeatable"
    )


def _examples(lines: list[str]) -> str:
    return "\n  tafa ".join(["examples:", *lines])
