"""The columns of the table that a model was fitted to, and how a new value of each is read."""

import warnings
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from tafa.core import Features, storable
from tafa.runtime.values import Reading, Remarks, Spelling, Value, reading_of
from tafa.runtime.values.names import number_of


@storable("columns")
@dataclass(frozen=True, eq=False)
class Columns:
    features: Features
    spellings: list[Spelling]
    are_named: bool = True  # If not, they are called x0, x1 and so on.
    # These three are known if the table came from a file.
    in_file: list[str] = field(default_factory=list)  # with those that are not features
    target: str = ""
    missing: list[str] = field(default_factory=list)  # further markers of an empty value
    questions: dict[str, str] = field(default_factory=dict)  # how a form asks for some features

    @cached_property
    def readings(self) -> list[Reading]:
        spellings = enumerate(self.spellings)
        return [reading_of(self.features, j, each, self.missing) for j, each in spellings]

    def number_of(self, name: Any) -> int:
        """Find a feature by its name in any letter case, or by its position."""
        exact = self._numbers.get(name) if isinstance(name, str) else None
        return number_of(name, self.features.names) if exact is None else exact

    def read(self, feature: int, value: Any, remarks: Remarks | None = None) -> Value:
        """Read the value of a live case. Add any doubt about it to `remarks`, or else warn."""
        if remarks is not None:
            return self.readings[feature].value(value, remarks)
        found = self.readings[feature].value(value, remarks := Remarks())
        for (remark,) in remarks.values():
            warnings.warn(remark, stacklevel=3)
        return found

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.features.names)}
