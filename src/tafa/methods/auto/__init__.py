"""The default: a network that looks ahead, with a blend for the answers. See docs/default.md.

`Auto.learn` does the work that serves every λ. On each fold it surveys the table, trains two
networks (training.py), and adds linear models and trees (members.py). A `Chooser` then picks a
rule and a blend for one λ or budget, on the rows that the folds held out (choosing.py).
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from tafa.core import Agent, Look, Method, Problem, Rows, Setup, setting
from tafa.core.sampling import random_stream
from tafa.data.folds import Split
from tafa.methods.auto.choosing import Chooser
from tafa.methods.auto.members import Fold, fit_fold
from tafa.methods.auto.pooling import pooled
from tafa.methods.auto.prepared import Prepared
from tafa.methods.auto.sizes import Sizes
from tafa.predictors.survey import survey

Map: TypeAlias = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


@dataclass(frozen=True)
class Auto(Method):
    effort: float = setting(1.0, exclusiveMinimum=0)  # a factor on the steps of training

    supports = Method.supports | {"rounds", "further_answers", "requires"}
    look = Look("#CC3311", "o", place=2)
    fit_only_settings = ()

    def prepare(self, setup: Setup) -> Prepared:
        problem = setup.problem
        rows = Rows.join(problem.train, problem.valid)
        split = Split.of(rows, problem.task, setup.rng("split"), may_cross=True)
        folds = [replace(problem, train=rows[x.train], valid=rows[x.held]) for x in split.folds]
        return self.learn(folds, setup.seed)

    def learn(self, folds: list[Problem], seed: int, spread: Map = map) -> Prepared:
        """Learn from each fold of one table. `spread` may work on several folds at once."""
        surveys = list(spread(survey, folds))
        sizes = Sizes.of(folds, surveys, self.effort)

        def fit(number: int) -> Fold:
            rng = random_stream(seed, "auto", number)
            return fit_fold(folds[number], surveys[number], sizes, rng)

        fitted = list(spread(fit, range(len(folds))))
        return Prepared(fitted, pooled([fold.member for fold in fitted]))

    def under_cap(self, setup: Setup, shared: Prepared) -> Prepared:
        """The networks stay as they are, and `fit` finds the rule that does best within the cap."""
        return shared.capped(setup.problem.prices.cap)

    def fit(self, setup: Setup, shared: Prepared, lam: float) -> Agent:
        best, _ = Chooser(shared, lam).choose(thorough=True)
        return best.agent


METHOD = Auto
