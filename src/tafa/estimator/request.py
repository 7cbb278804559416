"""What a user asks of a fit."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed

from tafa.core import Prices, TafaError
from tafa.data.cases.population import Population
from tafa.data.user.error_costs import cost_table
from tafa.data.user.names import price_parameters
from tafa.data.user.options import DEFAULTS, ReadOptions
from tafa.estimator.goal import checked
from tafa.estimator.recipes import recipe_of
from tafa.runtime.target import Target
from tafa.runtime.values.names import amount


class Request(NamedTuple):
    prices: Prices
    lam: Any = None
    budget: Any = None
    error_costs: Any = None
    scoring: Any = None
    max_rounds: Any = None
    method: Any = "auto"
    predictor: Any = "auto"
    effort: Any = 1.0
    informative_blanks: Any = False
    min_recall: Any = None
    seed: int = 0
    jobs: Any = None
    tell: Callable[[str], None] = lambda stage: None  # It is told of each stage as that begins.
    hints: ReadOptions = DEFAULTS  # for a file of costs of errors

    def check(self) -> None:
        checked(self.lam, self.budget)
        if not amount("effort", self.effort):
            raise TafaError("effort is 0; it must be more than that, and is 1 by default")
        if (rounds := self.max_rounds) is not None and not (_is_whole(rounds) and rounds >= 1):
            raise TafaError(f"max_rounds is {rounds!r}; it must be a whole number, 1 or more")
        if (jobs := self.jobs) is not None and not (_is_whole(jobs) and jobs):
            raise TafaError(f"n_jobs is {jobs!r}; it must be a number of cores, or -1 for all")
        if not isinstance(blanks := self.informative_blanks, Iterable | bool | np.bool_ | None):
            raise TafaError(f"informative_blanks is {blanks!r}; it must list columns, or be True")

    @property
    def rounds(self) -> int | None:
        """The limit on the rounds. A round for each feature is none."""
        is_limited = self.max_rounds and self.max_rounds < len(self.prices.price)
        return int(self.max_rounds) if is_limited else None

    def target(self, cases: Population) -> Target:
        target = Target.of(cases.y, cases.is_regression, cases.weights)
        if self.error_costs is None:
            return target
        costs, further = cost_table(self.error_costs, target.classes, self.hints)
        return target.costed(costs, further, cases.y, cases.weights)

    def spread(self, work: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        """Map in threads. Each item has its own random stream, so their number changes nothing."""
        return Parallel(self.jobs or 1, require="sharedmem")(map(delayed(work), items))

    def parameters(self, names: list[str], target: Target) -> dict[str, Any]:
        """Return the estimator's arguments that would repeat the fit, as plain values."""
        chosen = {"method": self.method, "predictor": self.predictor, "scoring": self.scoring}
        (lam, budget), blanks = checked(self.lam, self.budget), self.informative_blanks
        return {
            **{key: recipe_of(value) for key, value in chosen.items()},
            **price_parameters(names, self.prices),
            "lam": lam,
            "budget": budget,
            "error_costs": _plain_costs(target),
            "min_recall": self.min_recall
            and {str(k): float(v) for k, v in self.min_recall.items()},
            "max_rounds": self.max_rounds,
            "effort": float(self.effort),
            "informative_blanks": blanks if blanks is None or np.isscalar(blanks) else list(blanks),
            "random_state": self.seed,
        }


def _plain_costs(target: Target) -> Any:
    """Only a table with names can have further answers."""
    if target.error_costs is None or not target.further:
        return None if target.error_costs is None else target.error_costs.tolist()
    names, rows = list(map(str, target.answers)), target.error_costs.tolist()
    return {
        name: dict(zip(names, row, strict=True)) for name, row in zip(names, rows, strict=False)
    }


def _is_whole(value: Any) -> bool:
    return isinstance(value, int | np.integer)
