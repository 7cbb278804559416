"""Finds a method by name. Its module exports the class as `METHOD`."""

import importlib
import pkgutil
from functools import cache
from typing import Any

import tafa.methods
from tafa.core import Agent, Method, Setup, TafaError
from tafa.core.errors import unknown


@cache
def builtin_names() -> tuple[str, ...]:
    modules = (module.name for module in pkgutil.iter_modules(tafa.methods.__path__))
    return tuple(sorted(name.replace("_", "-") for name in modules if name != "registry"))


def module_name(name: str, module: str | None = None) -> str:
    """`module` is the import path of a method from outside this package."""
    if module is None and name not in builtin_names():
        raise TafaError(unknown("method", name, builtin_names()))
    return module or f"tafa.methods.{name.replace('-', '_')}"


def method_class(name: str, module: str | None = None) -> type[Method]:
    path = module_name(name, module)
    try:
        found = getattr(importlib.import_module(path), "METHOD", None)
    except ImportError as error:
        raise TafaError(f"method '{name}': cannot import {path}: {error}") from error
    if not (isinstance(found, type) and issubclass(found, Method)):
        raise TafaError(f"method '{name}': {path} must set METHOD to a subclass of Method")
    return found


def create(name: str, module: str | None = None, **settings: Any) -> Method:
    return method_class(name, module)(**settings)


def fit(method: Method, setup: Setup, lam: float) -> Agent:
    """Both steps of a method at once, for a single λ."""
    return method.fit(setup, method.prepare(setup), lam)
