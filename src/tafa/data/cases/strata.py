"""Divides cases by the values of a column, for an audit."""

import numpy as np
import pandas as pd

from tafa.core import Array, TafaError
from tafa.core.text import plain_number
from tafa.runtime.values.text import as_text

ALL, EMPTY = "all", "(empty)"
MOST_STRATA = 50  # More lines could not be read.
FEW_NUMBERS, QUANTILES = 12, 4  # A number with more values than that is cut at its quartiles.


def strata_of(by: pd.Series) -> dict[str, Array]:
    """Return the numbers of the rows that have each value."""
    if by.dtype.kind in "fiu" and by.nunique() > FEW_NUMBERS:
        edges = np.unique(by.quantile(np.arange(1, QUANTILES) / QUANTILES).to_numpy(float))
        bands = pd.Series(edges.searchsorted(by.to_numpy(float, na_value=np.nan)), by.index).where(
            by.notna()
        )
        ends = by.groupby(bands).agg(["min", "max"])
        names = [
            " to ".join(dict.fromkeys(plain_number(x, 15) for x in pair))
            for pair in ends.to_numpy(float)
        ]
        codes = ends.index.get_indexer(bands)
    else:
        codes, values = pd.factorize(by, sort=True)
        names = list(map(as_text, values))
    if len(names) > MOST_STRATA:
        raise TafaError(f"by has {len(names):,} values; the limit is {MOST_STRATA}")
    prefix = "by: " * (ALL in names)
    labels = {**dict(enumerate(names)), -1: EMPTY}
    return {prefix + name: np.flatnonzero(codes == n) for n, name in labels.items() if n in codes}
