"""One live case: the policy asks, and the user measures."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from tafa.core import STOP, Array, TafaError
from tafa.evaluation.episodes import LiveEpisode
from tafa.runtime import reasons
from tafa.runtime.case_record import Record
from tafa.runtime.values import Remarks, Value
from tafa.runtime.values.encoding import encode_value

if TYPE_CHECKING:
    from tafa.runtime.model import Model


class Case:
    """An estimator's `start` makes one. Cases share nothing, so each thread can have its own."""

    _wanted: list[int] | None  # the policy's order, once it has been asked
    _predictions: Array | None

    def __init__(
        self,
        model: Model,
        known: Mapping[Any, Any] | None = None,
        unavailable: Sequence[Any] = (),
        remarks: Remarks | None = None,
    ) -> None:
        """Doubts about values are warnings, unless `remarks` is there to collect them."""
        self._model, self._remarks, known = model, remarks, dict({} if known is None else known)
        model.check_known(known)
        numbers = {model.columns.number_of(name): value for name, value in known.items()}
        values = {j: model.columns.read(j, numbers[j], remarks) for j in sorted(numbers)}
        lacked = [] if unavailable is None else model.marked(unavailable)
        self._load(Record(values, {}, [], 0, [each for each in lacked if each not in values]))

    @classmethod
    def resumed(cls, model: Model, text: str | bytes) -> Self:
        case = cls(model)
        case._load(Record.from_json(text, model))
        return case

    def to_json(self) -> str:
        """Return all that the model's `resume` needs to go on with this case."""
        return self._record.to_json(self._model)

    def next_feature(self) -> str | None:
        """Return the name of what to measure next, or None when the policy is done."""
        return self._model.features.names[order[0]] if (order := self._order()) else None

    def next_round(self) -> list[str]:
        """Return the names to order now, less the results that are in. At the end it is empty."""
        return [self._model.features.names[each] for each in self._order()]

    def has(self, name: Any) -> bool:
        """Return whether the feature was known from the start, or has been paid for."""
        return bool(self._episode.state.bought[0, self._model.columns.number_of(name)])

    def price(self, name: Any) -> float:
        """Return what the feature would add to the cost now, with any panel fee still due."""
        prices = self._model.prices.next_price(self._episode.bill.paid)
        return float(prices[0, self._model.columns.number_of(name)])

    def observe(self, name: Any, value: Any) -> None:
        """Pay for a feature and record it. None or NaN means that it came back empty.

        After an error nothing is paid or recorded.
        """
        model, feature = self._model, self._model.columns.number_of(name)
        if self.has(name):
            raise TafaError(f"'{name}' is already part of this case; `correct` changes its value")
        if feature in self._record.unavailable:
            raise TafaError(f"'{name}' is unavailable for this case")
        if model.prices.requires is not None and feature not in self._order():
            for other in (
                model.prices.requires[feature] & ~self._episode.state.bought[0]
            ).nonzero()[0]:
                raise TafaError(f"'{name}' requires '{model.features.names[other]}' first")
        if self._episode.bill.offers[0, feature] == float("inf"):
            raise TafaError(f"'{name}' would take the cost past {model.prices.cap:g}")
        self._record_result(feature, model.columns.read(feature, value, self._remarks))

    def rule_out(self, name: Any) -> None:
        """Say that the case cannot have a test. It is not charged, and the policy turns elsewhere.

        The rest of a round that has begun stays ordered, except for what requires that test.
        """
        record, feature = self._record, self._model.columns.number_of(name)
        if self.has(name):
            raise TafaError(f"'{name}' is already part of this case, so it cannot be ruled out")
        requires = self._model.prices.requires
        for other in (
            () if requires is None else filter(requires[:, feature].__getitem__, record.results)
        ):
            waiting = self._model.features.names[other]
            raise TafaError(
                f"'{name}' cannot be ruled out, since '{waiting}' requires it and is in"
            )
        record.unavailable = sorted({*record.unavailable, feature})
        self._load(record)
        record.pending = [
            x for x in record.pending if self._episode.bill.offers[0, x] < float("inf")
        ]

    def correct(self, name: Any, value: Any) -> None:
        """Replace a value that the case has. Nothing more is paid, and nothing is refunded."""
        record, feature = self._record, self._model.columns.number_of(name)
        if not self.has(name):
            raise TafaError(f"'{name}' is not part of this case yet, so it cannot be corrected")
        values = record.known if feature in record.known else record.results
        values[feature] = self._model.columns.read(feature, value, self._remarks)
        self._load(record)

    def finish(self, measure: Callable[[str], Any]) -> Self:
        """Call `measure(name)` for each feature that the policy asks for, and return the case.

        An exception gets this case as its `case` attribute, so that it can be finished later.
        """
        try:
            while (name := self.next_feature()) is not None:
                self.observe(name, measure(_key_for(measure, name)))
        except BaseException as error:
            error.__dict__["case"] = self
            raise
        return self

    @property
    def prediction(self) -> Any:
        """The answer, from what is known so far."""
        return self._model.target.answer(self._predict()).tolist()[0]

    @property
    def probabilities(self) -> Array | None:
        """Those of the classes, in the order of `classes_`. It is None for a regression."""
        return self._predict()[0].astype(float) if self._model.target.classes else None

    def interval(self, coverage: float = 0.9) -> tuple[float, float]:
        """For a regression, return the range that should hold the truth for this share."""
        low, high = self._model.intervals(self._predict(), coverage)[0].tolist()
        return low, high

    @property
    def reason(self) -> str:
        """Why it asks for the next tests, or why it has stopped."""
        model, predictions = self._model, self._predict()
        if order := self._order():
            return reasons.for_asking(model, self._episode, predictions, order)
        return reasons.for_stopping(model, self._episode, predictions, self._record.rounds)

    @property
    def cost(self) -> float:
        """The bill so far."""
        return float(self._model.prices.cost(self._episode.bill.paid)[0])

    @property
    def features(self) -> list[str]:
        """What has been paid for, in order."""
        return [self._model.features.names[each] for each in self._record.results]

    @property
    def rounds(self) -> int:
        """The number of orders of which a result has come in."""
        return self._record.rounds

    def __repr__(self) -> str:
        return f"Case(prediction={self.prediction!r}, cost={self.cost:g}, features={self.features})"

    def _record_result(self, feature: int, value: Value) -> None:
        record, order = self._record, self._order()
        self._episode.buy(feature, encode_value(self._model.features, feature, value))
        record.results[feature] = value
        if feature in order:
            record.rounds += not record.pending
            record.pending = order
        offers = self._episode.bill.offers[0]
        record.pending = [each for each in record.pending if offers[each] < float("inf")]
        self._wanted = self._predictions = None

    def _load(self, record: Record) -> None:
        model = self._model
        self._record, self._episode = record, LiveEpisode(model.features, model.prices)
        for feature, value in record.known.items():
            self._episode.reveal(feature, encode_value(model.features, feature, value))
        for feature, value in record.results.items():
            self._episode.buy(feature, encode_value(model.features, feature, value))
        if record.unavailable:
            self._episode.rule_out(record.unavailable)
        self._wanted = self._predictions = None

    def _order(self) -> list[int]:
        if self._wanted is None:
            self._wanted = self._record.pending or self._new_order()
        return self._wanted

    def _new_order(self) -> list[int]:
        episode, policy, limit = self._episode, self._model.agent.policy, self._model.max_rounds
        if limit:
            left = limit - self._record.rounds
            return episode.next_order(policy, left) if left > 0 else []
        return [] if (feature := episode.next_feature(policy)) == STOP else [feature]

    def _predict(self) -> Array:
        if self._predictions is None:
            model = self._model
            self._predictions = model.target.bounded(
                model.agent.predictor.predict(self._episode.state)
            )
        return self._predictions


def _key_for(measure: Callable[..., Any], name: str) -> Any:
    """Names are text. If `measure` looks them up in a row, its label may be 2020, or 0 for x0."""
    row: Any = getattr(measure, "__self__", None)
    if not (hasattr(row, "keys") and hasattr(row, "__contains__")) or name in row:
        return name
    return next((key for key in row.keys() if name in (str(key), f"x{key}")), name)  # noqa: SIM118
