"""Finds, creates and fits a method by name."""

from typing import Any

from tafa.core import Agent, Method, Problem, Setup, TafaError
from tafa.core.plugins import Catalogue

METHODS = Catalogue[Method]("method", "tafa.methods", Method)

method_class = METHODS.find


def builtin_names() -> tuple[str, ...]:
    return tuple(METHODS.builtin)


def create(name: str, module: str | None = None, **settings: Any) -> Method:
    """`module` is the import path of a method from outside this package."""
    return method_class(name, module)(**settings)


def fit(method: Method, setup: Setup, lam: float) -> Agent:
    """Both steps of a method at once, for a single λ."""
    check_support(method, setup.problem)
    return method.fit(setup, method.prepare(setup), lam)


def check_support(method: Method, problem: Problem) -> None:
    if reason := method.refusal(problem.needs):
        raise TafaError(f"cannot fit {METHODS.name_of(method)}: {reason}")
