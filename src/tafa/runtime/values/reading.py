"""What the readings of levels and of numbers share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from tafa.core import TafaError

Value: TypeAlias = float | str | None
Remarks: TypeAlias = dict[str, list[str]]  # by their code: "range", "bound" or "percent"


@dataclass(frozen=True, eq=False)
class Reading(ABC):
    name: str
    missing: Sequence[str]  # further markers of an empty value, each as TEXT or COLUMN=TEXT

    def value(self, given: Any, remarks: Remarks) -> Value:
        """Return the value, or None if it is empty, and add any doubt about it to `remarks`.

        An error has a `code`, and the `fields` feature and cause.
        """
        try:
            return self._read(given, remarks)
        except TafaError as error:
            raise error.at(f"column '{self.name}'", feature=self.name, cause=str(error)) from None

    @property
    @abstractmethod
    def hint(self) -> str:
        """The levels or the range, for a prompt."""

    @abstractmethod
    def _read(self, given: Any, remarks: Remarks) -> Value: ...
