"""What has been revealed of a batch of cases."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tafa.core.objective import Array
from tafa.core.problem import Features


@dataclass(frozen=True, eq=False)
class State:
    """Hidden values are not in a state at all."""

    features: Features
    values: Array  # (cases, columns) float32; 0 unless present
    bought: Array  # (cases, features)
    present: Array  # (cases, features) bought, and did not come back empty
    rounds_left: int | None = None  # this one included, if tests are ordered in rounds
    unavailable: Array | None = None  # (cases, features) what a case cannot have

    @classmethod
    def reveal(cls, features: Features, x: Array, bought: Array) -> Self:
        """The state of the rows `x` after buying a set: one for all rows, or one per row."""
        present = bought & ~np.isnan(x[:, features.starts[:-1]])
        values = np.where(present[:, features.owner], x, np.float32(0))
        return cls(features, values, np.broadcast_to(bought, present.shape), present)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, cases: Array | slice) -> "State":
        arrays = self.values[cases], self.bought[cases], self.present[cases]
        unavailable = None if self.unavailable is None else self.unavailable[cases]
        return State(self.features, *arrays, self.rounds_left, unavailable)

    def with_blanks(self) -> Array:
        """The values laid out like `Rows.x`: NaN wherever a feature is not present."""
        return np.where(self.present[:, self.features.owner], self.values, np.float32(np.nan))

    def inputs(self) -> Array:
        """A model's view: the values, the bought mask and, if blanks occur, the present mask."""
        masks = [self.bought, self.present] if self.features.has_blanks else [self.bought]
        return np.concatenate([self.values, *masks], axis=1, dtype=np.float32)
