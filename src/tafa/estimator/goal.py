"""What a user wants of a policy."""

from dataclasses import dataclass
from typing import Any, Self

from tafa.core import TafaError
from tafa.runtime.report import Finding
from tafa.runtime.target import Target
from tafa.runtime.values.names import amount

MOSTLY_UNSPENT = 0.5  # of a budget


@dataclass(frozen=True)
class Goal:
    """The best reward at `lam`, within the `budget`.

    With neither it is *open*: the cheapest policy that is about as good as buying everything.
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

    def aim(self, lam: float) -> Finding:
        """Say what a goal that is not open asked for. `lam` is in the user's units."""
        if self.budget is not None:
            code = "least_total_within" if self.in_money else "least_loss_within"
            return Finding(code, {"budget": self.budget})
        return Finding("least_total" if self.in_money and round(lam, 9) == 1 else "best_reward")

    def findings(self, cost: float) -> list[Finding]:
        """Say what a user would not expect of a policy with this mean cost."""
        found = [] if cost else [Finding("buys_nothing")]
        if self.budget and cost < MOSTLY_UNSPENT * self.budget:
            found.append(Finding("unspent", {"cost": cost, "budget": self.budget}))
        return found


def checked(lam: Any, budget: Any) -> tuple[float | None, float | None]:
    if lam is not None and budget is not None:
        raise TafaError("give lam or budget, not both")
    return (
        None if lam is None else amount("lam", lam),
        None if budget is None else amount("budget", budget),
    )
