"""What a user wants of a policy, and the words for what a fit achieved."""

from dataclasses import dataclass
from typing import Any, Self

from tafa.core import TafaError
from tafa.core.text import money
from tafa.estimator.outcome import Outcome
from tafa.estimator.standard import Standard
from tafa.runtime.target import Target
from tafa.runtime.values.names import amount

MOSTLY_UNSPENT = 0.5


@dataclass(frozen=True)
class Goal:
    """The best reward at `lam`, within the `budget`.

    With neither, the cheapest policy that is about as good as buying everything.
    """

    lam: float | None = None  # in the units of the task's loss
    budget: float | None = None
    in_money: bool = False  # whether the loss is what errors cost

    @classmethod
    def of(cls, lam: Any, budget: Any, target: Target) -> Self:
        lam, budget = checked(lam, budget)
        if target.error_costs is None:
            return cls(lam, budget)
        return cls((1 if lam is None else lam) / target.loss_unit, budget, True)

    @property
    def is_open(self) -> bool:
        return self.lam is None and self.budget is None

    def aim(self, lam: float) -> str:
        """For a goal that is not open. `lam` is in the user's units."""
        within = "" if self.budget is None else f" at a mean cost of at most {self.budget:g}"
        if self.in_money and (within or round(lam, 9) == 1):
            return f"the least cost of tests plus errors found{within}"
        return f"the least loss found{within}" if within else "the best reward found at that λ"

    def purpose(self, lam: float, outcome: Outcome, standard: Standard) -> str:
        if not self.is_open:
            return self.aim(lam)
        if not standard.features_help:
            return "a low cost, since all the features together were not clearly better than none"
        if standard.is_met(outcome):
            return (
                "the cheapest policy found that was about as good as buying everything on "
                "validation rows"
            )
        return "the policy that came nearest to buying everything, though it falls short of that"

    def remarks(self, outcome: Outcome, standard: Standard, cost: float) -> list[str]:
        """What a user should know beside the figures. `cost` is the saved policy's mean cost."""
        verdict = standard.remark(outcome) if self.is_open else None
        return [*filter(None, [verdict]), *self.remarks_on(cost)]

    def remarks_on(self, cost: float) -> list[str]:
        remarks = [] if cost else ["It buys nothing that has a price."]
        if self.budget and cost < MOSTLY_UNSPENT * self.budget:
            remarks.append(
                f"Most of the budget is unspent: the mean cost is {money(cost)} of {self.budget:g}."
            )
        return remarks


def checked(lam: Any, budget: Any) -> tuple[float | None, float | None]:
    if lam is not None and budget is not None:
        raise TafaError("give lam or budget, not both")
    return (
        None if lam is None else amount("lam", lam),
        None if budget is None else amount("budget", budget),
    )
