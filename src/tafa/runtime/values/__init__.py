"""Reads one value of a feature as its column was read, and encodes it for the model."""

from collections.abc import Sequence

from tafa.core import Features
from tafa.runtime.values.of_levels import LevelReading
from tafa.runtime.values.of_numbers import NumberReading
from tafa.runtime.values.reading import Reading, Remarks, Value
from tafa.runtime.values.spelling import Spelling

__all__ = ["LevelReading", "NumberReading", "Reading", "Remarks", "Spelling", "Value", "reading_of"]


def reading_of(
    features: Features, feature: int, spelling: Spelling, missing: Sequence[str]
) -> Reading:
    name = features.names[feature]
    if levels := features.levels[feature]:
        return LevelReading(name, missing, levels)
    assert features.knots is not None
    values = features.knots[features.starts[feature] : features.starts[feature + 1], 0]
    return NumberReading(name, missing, spelling, float(values.min()), float(values.max()))
