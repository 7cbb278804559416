"""Settings are the fields of a frozen dataclass, and are checked when it is constructed."""

from dataclasses import field, fields, replace
from typing import Any, ClassVar, Self


def setting(default: Any, **limits: Any) -> Any:
    """A dataclass field with limits in JSON Schema's words, such as `minimum=1` or `enum=[...]`."""
    return field(default=default, metadata=limits)


class Settings:
    __dataclass_fields__: ClassVar[dict[str, Any]]
    _given: set[str]

    def __new__(cls, *by_position: Any, **by_name: Any) -> Self:
        self = super().__new__(cls)
        positional = getattr(cls, "__match_args__", ())[: len(by_position)]
        object.__setattr__(self, "_given", {*positional, *by_name})
        return self

    def __init_subclass__(cls) -> None:
        # `dataclass` leaves alone the methods that a class has of its own.
        for name in {"__eq__", "__hash__", "__repr__"} - vars(cls).keys():
            setattr(cls, name, getattr(Settings, name))

    def __eq__(self, other: Any) -> bool:
        """A setting that was given is kept where one that was not may follow from the table."""
        return type(other) is type(self) and self._chosen == other._chosen

    def __hash__(self) -> int:
        return hash((type(self), *self._chosen.items()))

    def __repr__(self) -> str:
        chosen = ", ".join(f"{name}={value!r}" for name, value in self._chosen.items())
        return f"{type(self).__qualname__}({chosen})"

    @property
    def _chosen(self) -> dict[str, Any]:
        return {x.name: getattr(self, x.name) for x in fields(self) if x.name in self._given}

    def __post_init__(self) -> None:
        """Check the switches, and the settings that have limits."""
        changed = {
            each.name: getattr(self, each.name)
            for each in fields(self)
            if (each.metadata or isinstance(each.default, bool))
            and each.name in self._given
            and getattr(self, each.name) is not each.default
        }
        if changed:
            from tafa.core.validation import block_of, validated  # pydantic is slow to import

            kind: Any = type(self)
            for name, value in validated(block_of(kind), changed, kind.__name__).items():
                object.__setattr__(self, name, value)

    @property
    def given(self) -> set[str]:
        """The names of the settings that its constructor was given."""
        return self._given

    def with_defaults(self, defaults: dict[str, Any]) -> Self:
        """A copy that takes these values for the settings that its constructor was not given."""
        unset = {name: value for name, value in defaults.items() if name not in self._given}
        return self.with_settings(unset)

    def with_settings(self, settings: dict[str, Any]) -> Self:
        return replace(self, **settings) if settings else self
