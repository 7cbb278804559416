"""Errors that a user can act on, shown without a traceback."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any

SHOWN = 6


class TafaError(ValueError):
    """Its message names the file, column or key at fault, and the cause.

    `code` says which kind of error it is, and `fields` hold its details, for a program to act on.
    """

    def __init__(self, message: object = "", code: str = "invalid", **fields: Any) -> None:
        super().__init__(message)
        self.code, self.fields = code, fields
        self.places: tuple[str, ...] = ()  # with which its message starts

    def at(self, place: object, **fields: Any) -> "TafaError":
        """Return a copy whose message starts with the file, line or key that it is about."""
        placed = TafaError(f"{place}: {self}", self.code, **self.fields | fields)
        placed.places = (str(place), *self.places)
        return placed


def unknown(what: str, name: object, valid: Iterable[str]) -> str:
    """Describe an unknown name, with the nearest valid one if that is near, or else with some."""
    by_lower = {str(each).lower(): each for each in valid}
    if nearest := get_close_matches(str(name).lower(), by_lower, n=1, cutoff=0.5):
        return f"unknown {what} '{name}'; did you mean '{by_lower[nearest[0]]}'?"
    choices = [f"'{each}'" for each in by_lower.values()]
    listed = ", ".join(choices[:SHOWN]) + ", ..." * (len(choices) > SHOWN)
    return f"unknown {what} '{name}'; {f'it can be {listed}' if listed else 'none is allowed here'}"


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Start every error's message with the file or key that it is about."""
    try:
        yield
    except TafaError as error:
        raise error.at(place) from error.__cause__
