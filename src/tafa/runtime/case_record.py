"""What a case has learnt and ordered so far, and its form as JSON."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

import numpy as np

from tafa.core import TafaError
from tafa.runtime.values import Value

if TYPE_CHECKING:
    from tafa.runtime.model import Model

FORMAT_VERSION = 2  # Format 1 had no unavailable tests.


@dataclass
class Record:
    known: dict[int, Value]
    results: dict[int, Value]  # in the order paid for
    pending: list[int]  # the rest of a round of which some result is in
    rounds: int = 0
    unavailable: list[int] = field(default_factory=list)

    def to_json(self, model: Model) -> str:
        """The results are a list, since some stores of JSON sort the keys of an object."""
        names = model.features.names
        content = {
            "tafa_case": FORMAT_VERSION,
            "model": model.identity,
            "known": {names[feature]: value for feature, value in self.known.items()},
            "results": [[names[feature], value] for feature, value in self.results.items()],
            "pending": [names[feature] for feature in self.pending],
            "rounds": self.rounds,
            "unavailable": [names[feature] for feature in self.unavailable],
        }
        return json.dumps(content, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str | bytes, model: Model) -> Self:
        try:
            content = json.loads(text)
            if (version := content["tafa_case"]) > FORMAT_VERSION:
                raise TafaError(f"the case has format {version}, which is too new: upgrade tafa")
            if content["model"] != model.identity:
                raise TafaError("the case was started with another model; resume it with that one")
            known, results = (
                {
                    (j := model.columns.number_of(name)): model.columns.readings[j].value(value, {})
                    for name, value in pairs
                }
                for pairs in (content["known"].items(), content["results"])
            )
            pending = list(map(model.columns.number_of, content["pending"]))
            lacked = list(map(model.columns.number_of, content.get("unavailable", ())))
            record = cls(dict(sorted(known.items())), results, pending, content["rounds"], lacked)
        except TafaError:
            raise
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
            raise TafaError("the text is damaged, or is not a case that `to_json` wrote") from error
        record._check(model)
        return record

    def _check(self, model: Model) -> None:
        features = [*self.known, *self.results, *self.pending, *self.unavailable]
        paid = np.isin(np.arange(len(model.features)), list(self.results))
        if len(set(features)) < len(features):
            raise TafaError("the case is damaged: it lists a feature twice")
        if self.rounds not in range(len(self.results) + 1):
            raise TafaError(f"the case is damaged: its number of rounds is {self.rounds!r}")
        if model.prices.cost(paid) > model.prices.limit:
            raise TafaError(f"the case is damaged: its cost is past {model.prices.cap:g}")
