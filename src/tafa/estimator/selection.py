"""Choosing the predictor, the method and λ."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from tafa.core import Prices, TafaError
from tafa.data.names import amount
from tafa.estimator.trials import Outcome, Trials
from tafa.evaluation.contest import is_ahead
from tafa.evaluation.rollout import rollout
from tafa.predictors.choice import candidates

# A policy is about as good as buying everything if its squared error is larger by no more than
# TOLERANCE of that error, and of what buying everything gains over buying nothing. NEGLIGIBLE of
# that gain, or one standard error, is always allowed.
TOLERANCE, NEGLIGIBLE = 0.14, 0.02
EVIDENCE = 0.5  # the standard errors by which a candidate must beat a simpler one
LAM_STEP, PRICE_SPREAD = 2, 1e9
HALVINGS = 9  # in the search for a budget's λ
# Each λ is a long fit of its own for these, so fewer are tried.
SLOW = ("jafa", "ddt", "sympol")


@dataclass(frozen=True)
class Goal:
    """With neither, the cheapest policy that is about as good as buying everything."""

    lam: float | None = None
    budget: float | None = None

    def __post_init__(self) -> None:
        if self.lam is not None and self.budget is not None:
            raise TafaError("give lam or budget, not both")
        for name in ("lam", "budget"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, amount(name, getattr(self, name)))


class Choice(NamedTuple):
    method: Any
    lam: float


def choose_predictor(trials: Trials) -> Trials:
    """`trials.predictor` may be 'auto'. The first candidate is the simplest."""
    kinds = candidates(trials.predictor, trials.problem(trials.rows))
    best, *others = (trials.with_predictor(kind) for kind in kinds)
    for other in others:
        if is_ahead(-other.random_subsets.loss, -best.random_subsets.loss, EVIDENCE):
            best = other
    return best


def choose_policy(trials: Trials, method: Any, goal: Goal, verbose: bool = False) -> Choice:
    methods = [method]
    if method == "auto":
        methods = ["static", "tafa-plus", *([] if trials.final.is_small else ["planner"])]
    best = None
    for each in progress(methods, "methods", verbose):
        lam = _lam_for(trials, each, goal, verbose)
        if lam is not None and (best is None or _is_better(trials, Choice(each, lam), best, goal)):
            best = Choice(each, lam)
    if best is None:
        raise TafaError(f"{method} always spends more than the budget of {goal.budget:g}")
    return best


def purpose(trials: Trials, choice: Choice, goal: Goal) -> str:
    """What the choice achieves, in words."""
    if goal.lam is not None:
        return "the best reward at that λ"
    if goal.budget is not None:
        return f"the least loss at a mean cost of at most {goal.budget:g}"
    if _is_good(trials, trials.outcome(*choice)):
        return "the cheapest policy that is about as good as buying everything"
    return "the policy that came nearest to buying everything, though it falls short of that"


def lam_grid(prices: Prices, method: Any) -> list[float]:
    """Descending: from where hardly anything is worth its price, to where nearly everything is."""
    low, high = prices.lam_range(0.001, 1, PRICE_SPREAD)
    count = 6 if method in SLOW else int(np.log(high / low) / np.log(LAM_STEP)) + 1
    return [float(f"{lam:.2g}") for lam in np.geomspace(high, low, count)]


def progress(items: Iterable[Any], what: str, verbose: bool) -> Iterable[Any]:
    """A bar, if errors go to a terminal."""
    return tqdm(items, what, leave=False, disable=None if verbose else True)


def _is_better(trials: Trials, choice: Choice, than: Choice, goal: Goal) -> bool:
    ours, theirs = trials.outcome(*choice), trials.outcome(*than)
    if goal.lam is not None or goal.budget is not None:
        return is_ahead(ours.rewards(goal.lam or 0), theirs.rewards(goal.lam or 0), EVIDENCE)
    if _is_good(trials, theirs):
        return _is_good(trials, ours) and ours.cost.mean() < theirs.cost.mean()
    return ours.squared_error.mean() < theirs.squared_error.mean() or _is_good(trials, ours)


def _is_good(trials: Trials, outcome: Outcome) -> bool:
    everything = trials.everything.squared_error
    error, gain = everything.mean(), trials.nothing.squared_error.mean() - everything.mean()
    excess = outcome.squared_error - everything
    if trials.final.is_small:
        # For a calibrated predictor the distance between the predictions has the same mean, and
        # needs no labels. Overfitting raises it as much as it lowers the other.
        excess = (excess + outcome.distance_from(trials.everything)) / 2
    noise = excess.std() / np.sqrt(len(excess))
    return bool(excess.mean() <= max(TOLERANCE * min(error, gain), NEGLIGIBLE * gain, noise))


def _lam_for(trials: Trials, method: Any, goal: Goal, verbose: bool) -> float | None:
    if goal.budget is not None:
        return _budget_lam(trials, method, goal.budget)
    return _cheapest_lam(trials, method, verbose) if goal.lam is None else goal.lam


def _cheapest_lam(trials: Trials, method: Any, verbose: bool) -> float:
    """The largest λ that is good enough or, if none is, the one that comes nearest."""

    def is_good(lam: float) -> bool:
        return _is_good(trials, trials.outcome(method, lam))

    errors: dict[float, float] = {}
    for lam in progress(lam_grid(trials.final.problem.prices, method), f"λ for {method}", verbose):
        if is_good(lam):
            return _bisect(is_good, lam, min(errors), 2) if errors else lam
        errors[lam] = trials.outcome(method, lam).squared_error.mean()
    return min(errors, key=errors.__getitem__)


def _budget_lam(trials: Trials, method: Any, budget: float) -> float | None:
    """The least λ found whose mean cost is within the budget."""
    shop, rows = trials.final, trials.typical_rows

    def fits(lam: float) -> bool:
        return rollout(shop.agent(method, lam), shop.problem, rows).cost.mean() <= budget + 1e-9

    low, high = shop.problem.prices.lam_range(0.0005, 20, PRICE_SPREAD)
    return _bisect(fits, high, low, 4 if method in SLOW else HALVINGS) if fits(high) else None


def _bisect(passes: Callable[[float], bool], good: float, bad: float, halvings: int) -> float:
    """The λ nearest to `bad` that is found to pass."""
    for _ in range(halvings):
        middle = float(f"{np.sqrt(good * bad):.3g}")
        good, bad = (middle, bad) if passes(middle) else (good, middle)
    return good
