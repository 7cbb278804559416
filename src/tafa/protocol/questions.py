"""The questions that a flowchart may ask, with round numbers, and the best one for some rows."""

from collections.abc import Callable, Sequence

import numpy as np

from tafa.core import Array, Features
from tafa.runtime.flowchart import Question
from tafa.runtime.values.spelling import UNITS, Spelling

BOUNDS = 22  # of a column, at most
EMPTY = BOUNDS + 1  # the bin of a blank
CLOCK_STEPS = np.array([0.001, 1, 10, 60, 300, 900, 3600, 6 * 3600, 24 * 3600])  # in seconds


class Questions:
    def __init__(
        self,
        features: Features,
        x: Array,
        weights: Array,
        allowed: Array,
        least: int,
        spellings: Sequence[Spelling],
    ) -> None:
        """Only the `allowed` features are asked about, and each side must keep `least` rows."""
        self.x, self.weights, self.least = x, weights, least
        self.columns = np.flatnonzero(np.isin(features.owner, allowed))
        self.owner = features.owner[self.columns]
        self._bounds = np.full((len(self.columns), BOUNDS + 1), np.inf)
        self._bins = np.empty((len(self.columns), len(x)), np.int8)
        for place, column in enumerate(self.columns.tolist()):
            seconds = UNITS.get(spellings[self.owner[place]].kind) if spellings else None
            bounds = _round_bounds(features, column, x[:, column], seconds)
            self._bounds[place, : len(bounds)] = bounds
            bins = np.searchsorted(np.float32(features.encoded(column, bounds)), x[:, column])
            self._bins[place] = np.where(np.isnan(x[:, column]), EMPTY, bins)

    def best(
        self,
        rows: Array,
        targets: Array,
        loss: Callable[[Array, Array], Array],
        among: list[int] | None = None,
    ) -> tuple[Array, Array, Callable[[int], Question]]:
        """Each column's least loss; the sums of all the rows; and a column's best question.

        `loss` takes the sums of the low side and of the high. *Sums* are the weighted ones of the
        targets, and then that of the weights. Where no row is blank, a blank joins the larger side.
        """
        places = np.flatnonzero(np.isin(self.owner, among)) if among else np.arange(len(self.owner))
        count, width = len(places), EMPTY + 1
        bins = (self._bins[places][:, rows] + width * np.arange(count)[:, None]).ravel()
        own = self.weights[rows]
        weights = [np.tile(each, count) for each in (*targets[rows].T * own, own)]
        sums = [np.bincount(bins, each, count * width) for each in (*weights, None)]
        by_bin = np.stack(sums, axis=-1).reshape(count, width, -1)
        below, blanks = by_bin[:, :EMPTY].cumsum(axis=1), by_bin[:, EMPTY:]
        sides = np.hstack([below, below + blanks])
        whole, low, sizes = by_bin[0, :, :-1].sum(axis=0), sides[..., :-1], sides[..., -1]
        is_allowed = np.minimum(sizes, len(rows) - sizes) >= self.least
        losses = np.where(is_allowed, loss(low, whole - low), np.inf)

        def question(number: int) -> Question:
            empty_is_low, bound = divmod(int(losses[number].argmin()), EMPTY)
            if not blanks[number, 0, -1]:
                empty_is_low = 2 * low[number, bound, -1] > whole[-1]
            column, bounds = self.columns[places[number]], self._bounds[places[number]]
            return Question(int(column), float(bounds[bound]), bool(empty_is_low))

        return losses.min(axis=1), whole, question


def _round_bounds(features: Features, column: int, encoded: Array, seconds: int | None) -> Array:
    """Near some quantiles, each rounded up as far as keeps it below the next.

    A date, a time or a duration is rounded as on a clock, and `seconds` is its unit.
    """
    values = np.sort(encoded[~np.isnan(encoded)])
    if not len(values):
        return np.empty(0)
    if len(levels := np.unique(values)) > BOUNDS + 1:
        shares = (1 - np.cos(np.linspace(0, np.pi, BOUNDS + 3)[1:-1])) / 2
        levels = np.unique(values[(shares * len(values)).astype(int)])
    originals = np.unique(features.original(column, levels))
    if seconds:
        moments = originals * seconds
        steps = CLOCK_STEPS[np.searchsorted(CLOCK_STEPS[1:], 1.01 * np.diff(moments))]
        return np.ceil(moments[:-1] / steps - 1e-2) * steps / seconds
    digits = -np.floor(np.log10(np.diff(originals)) + 1e-3).astype(int)
    scales = 10.0**digits
    bounds = np.ceil(originals[:-1] * scales - 1e-2) / scales
    return np.array(
        [round(x, n) + 0.0 for x, n in zip(bounds.tolist(), digits.tolist(), strict=True)]
    )
