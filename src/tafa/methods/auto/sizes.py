"""The rules by which the default sizes its work. They read only the shape of a table."""

from typing import Any, NamedTuple, Self

import numpy as np

from tafa.core import Problem
from tafa.predictors import boosting
from tafa.predictors.survey import Survey
from tafa.runtime.trees import prior

# The steps grow with the root of the rows, up to so many, and slowly with features and classes.
MOST_ROWS, USUAL_FEATURES, FEATURE_POWER, CLASS_POWER = 50_000, 12, 0.3, 0.15
# The λ that the value network is trained on, for a mean price of 1 and a usual loss.
LEAST_LAM, MOST_LAM = 0.002, 0.12
USUAL_LOSS = 0.5  # of a blind answer. With a rare class it is far less, and so is a sensible λ.
# The group lasso for so many rows. It grows as they get fewer, as the noise in a weight does.
SPARSITY, USUAL_ROWS = 0.5, 3500
DECAY_ROWS = 1000  # An unclear table of this size or less gets a weight decay of 1.

TREE_ROWS, HELD_ROWS = 40_000, 2000  # More would cost time, and hardly change a tree or a choice.
MOST_TREES, FEWEST_ROUNDS, MOST_ROUNDS = 1500, 20, 400  # A round has a tree for each class.
LEAST_PROGRESS = 0.0005  # in loss. On a clear table, trees would gain a little for ever.
DEEPEST = 10  # A live case takes a step for each level.
WIDE = 64  # With more columns, each tree sees a part of them, in coarser bins.
MOST_LINEAR_COLUMNS = 200  # The linear model's time grows with the cube of the columns.
LIGHT_RIDGE_ROWS, FEWEST_COPIES = 5000, 4  # With fewer copies, two linear models would be alike.


class Schedule(NamedTuple):
    """How one network is trained."""

    width: int  # of its two hidden layers
    steps: int
    batch: int
    rate: float
    weight_decay: float


# For one root of a row. A small table trains a network for each fold, so those are smaller.
GUIDE, SMALL_GUIDE = Schedule(128, 34, 256, 0.01, 1.0), Schedule(48, 20, 64, 0.01, 1.0)
VALUES, SMALL_VALUES = Schedule(96, 20, 256, 0.006, 0.1), Schedule(48, 10, 96, 0.006, 0.3)
PHASES, SMALL_PHASES, STEPS_PER_PHASE = 10, 5, 80  # A turn of fewer steps is mostly overhead.
# A clear table repays longer training. The few steps of a small one are more often too few.
CLARITY_POWER, SMALL_CLARITY_POWER = 0.2, 0.5


class Sizes(NamedTuple):
    """All the folds share these, so that their networks can be pooled."""

    is_small: bool  # whether the table has several folds, for lack of evidence
    guide: Schedule
    values: Schedule
    phases: int  # the turns that the two networks take
    sparsity: float  # the strength of the penalty on each feature's weights together
    lam_range: list[float]
    blind_loss: float  # of a case that has no features
    linear_copies: list[int]  # of the rows, for each linear model

    @classmethod
    def of(cls, folds: list[Problem], surveys: list[Survey], effort: float) -> Self:
        problem, rows = folds[0], min(folds[0].train.evidence, MOST_ROWS)
        clarity = float(np.mean([each.clarity for each in surveys]))
        work = effort * rows**0.5 * (len(surveys[0].kept) / USUAL_FEATURES) ** FEATURE_POWER
        work *= (max(problem.task.n_classes, 2) / 2) ** CLASS_POWER
        guide, values, phases = GUIDE, VALUES, PHASES
        if is_small := len(folds) > 1:
            guide, values, phases = SMALL_GUIDE, SMALL_VALUES, SMALL_PHASES
        work *= clarity ** (SMALL_CLARITY_POWER if is_small else CLARITY_POWER)
        phases = int(np.clip(work * guide.steps // STEPS_PER_PHASE, 2, phases))
        decay = guide.weight_decay * min(DECAY_ROWS / rows, 1) / clarity

        nothing = np.zeros(len(problem.features), bool)
        blind = max(float(problem.train.mean(prior(problem).losses(problem.train, nothing))), 1e-6)
        unit = min(blind / USUAL_LOSS, 1) / problem.prices.typical
        return cls(
            is_small,
            guide._replace(steps=int(work * guide.steps), weight_decay=decay),
            values._replace(steps=int(work * values.steps)),
            phases,
            SPARSITY * (USUAL_ROWS / rows) ** 0.5,
            [LEAST_LAM * unit, MOST_LAM * unit],
            blind,
            _linear_copies(problem),
        )


def _linear_copies(problem: Problem) -> list[int]:
    """A table with few rows gets a second linear model, with a far lighter ridge.

    The usual ridge wipes out the small differences between close columns, such as two lengths of
    one fish. Sometimes they are the whole signal, and the blend finds out when.
    """
    if len(problem.features.owner) > MOST_LINEAR_COLUMNS:
        return []
    copies = LIGHT_RIDGE_ROWS // len(problem.train)
    return [1, copies] if copies >= FEWEST_COPIES else [1]


def tree_options(problem: Problem, evidence: float, copies: float) -> dict[str, Any]:
    """Return the options of `boosting.grow`, for rows that are each shown `copies` times."""
    rounds = MOST_TREES // boosting.trees_per_round(problem.task)
    options: dict[str, Any] = {
        "rounds": int(np.clip(rounds, FEWEST_ROUNDS, MOST_ROUNDS)),
        "num_leaves": int(np.clip(evidence // 50, 8, 31)),
        "min_data_in_leaf": int(np.clip(evidence // 40, 2, 20) * copies),
        "max_depth": DEEPEST,
        "early_stopping_min_delta": LEAST_PROGRESS,
    }
    if len(problem.features.owner) > WIDE:
        options |= {"feature_fraction": 0.3, "max_bin": 31}
    return options
