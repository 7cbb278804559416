"""The cube data of Rückstieß et al.: three features reveal the class, and which three varies."""

import numpy as np

from tafa.data.table import Table

N_FEATURES, N_CLASSES, SIGMA = 20, 8, 0.3

# Class c sets the means of features c, c + 1 and c + 2 to its bits. NaN marks uniform noise.
MEANS = np.full((N_CLASSES, N_FEATURES), np.nan)
for _label in range(N_CLASSES):
    MEANS[_label, _label : _label + 3] = [(_label >> bit) & 1 for bit in range(3)]


def generate(rows: int, rng: np.random.Generator) -> Table:
    y = rng.integers(N_CLASSES, size=rows)
    means = MEANS[y]
    x = np.where(np.isnan(means), rng.random(means.shape), rng.normal(np.nan_to_num(means), SIGMA))
    return Table([f"x{j}" for j in range(N_FEATURES)], x, y, N_CLASSES, standardise=False)
