"""Numbers that stand for something else: 999 for an empty value, and the tiny zero of SAS."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from tafa.core import Array
from tafa.data.user.remarks import Remark, remark
from tafa.runtime.values.numbers import marked_empty

SAS_ZERO = 2.0**-260  # what pandas makes of a zero in an .xpt file; a spreadsheet may round it
NINES = [99.9, 99.99, 999.9, 999.99, 9999.9, *(10**digits - 1 for digits in range(2, 10))]
OTHERS = [9, *(int(x * n + end) for n in range(1, 6) for x, end in ("77", "88", "97", "98"))]
CODES = [-200, *(sign * code for code in NINES + OTHERS for sign in (1, -1))]


def settle_codes(columns: Mapping[str, Array], missing: Sequence[str] = ()) -> list[Remark]:
    """Empty the `missing` numbers and mend the zeros, in place, and point out likely codes."""
    found = defaultdict[tuple[str, float], list[str]](list)
    for name, values in columns.items():
        if (is_zero := abs(values - SAS_ZERO) < SAS_ZERO / 10).any():
            values[is_zero] = 0
            found["tiny_zero", SAS_ZERO].append(name)
        given = marked_empty(name, missing)
        is_code = np.isin(values, [*CODES, *given])
        rest = values[~is_code & ~np.isnan(values)]
        for code, count in zip(*np.unique(values[is_code], return_counts=True), strict=True):
            # A code lies beyond all else in its column, by a third of its own size.
            is_apart = code != 0 and (rest * np.sign(code) < abs(code) / 1.5).all()
            if code in marked_empty("", missing) and not is_apart:
                found["struck", float(code)].append(name)
            elif code not in given and is_apart and len(rest) and (count > 1 or abs(code) in NINES):
                found["empty_code", float(code)].append(name)
        values[np.isin(values, list(given))] = np.nan
    return [remark(code, number=number, columns=names) for (code, number), names in found.items()]
