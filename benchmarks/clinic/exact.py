"""Small problems whose best policy can be worked out exactly."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations, product

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtri


@dataclass(frozen=True, eq=False)
class Exact:
    """Each test says yes or no."""

    joint: np.ndarray  # the chance of each result of each test, and last of each class
    prices: list[float]
    error_costs: np.ndarray  # true × answered; a column past the classes is that of referring
    requires: tuple[tuple[int, int], ...] = ()  # a test, and one that it must wait for
    unavailable: tuple[int, ...] = ()  # The fit is not told of these.

    @property
    def answers(self) -> list:
        return [*range(len(self.error_costs)), "refer"][: self.error_costs.shape[1]]

    @property
    def settings(self) -> dict:
        """The arguments that tell an estimator of it."""
        return {
            "prices": self.prices,
            "error_costs": pd.DataFrame(self.error_costs, columns=self.answers),
            "requires": {test: [other] for test, other in self.requires},
        }

    @property
    def results(self) -> np.ndarray:
        return np.array(list(product((0, 1), repeat=len(self.prices))))

    def sample(self, rows: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        cells = rng.choice(self.joint.size, rows, p=self.joint.ravel())
        *x, y = np.unravel_index(cells, self.joint.shape)
        return np.column_stack(x), y

    def expected_total(self, model) -> float:
        """Tests plus errors, with no sampling noise."""
        found = model.acquire(self.results, unavailable=self.unavailable)
        chances = self.joint.reshape(len(self.results), -1)
        errors = self.error_costs[:, list(map(self.answers.index, found["prediction"]))].T
        return float((chances * (errors + found["cost"].to_numpy()[:, None])).sum())

    def optimum(self, max_rounds: int | None) -> float:
        """By dynamic programming over every order that could be placed."""

        @cache
        def least(seen: tuple[int | None, ...], rounds: int) -> float:
            """The total from here on, times the chance of getting here."""
            cells = self.joint[tuple(slice(None) if each is None else each for each in seen)]
            classes = cells.reshape(-1, cells.shape[-1]).sum(axis=0)
            options, left = (
                [(classes @ self.error_costs).min()],
                [j for j, x in enumerate(seen) if x is None and j not in self.unavailable],
            )
            for order in _orders(left, rounds, max_rounds):
                if any(a in order and seen[b] is None and b not in order for a, b in self.requires):
                    continue
                total = classes.sum() * sum(self.prices[j] for j in order)
                for results in product((0, 1), repeat=len(order)):
                    new = dict(zip(order, results, strict=True))
                    total += least(tuple(new.get(j, x) for j, x in enumerate(seen)), rounds - 1)
                options.append(total)
            return min(options)

        return float(least((None,) * len(self.prices), max_rounds or len(self.prices)))


@dataclass(frozen=True, eq=False)
class Measured:
    """Each test is a unit normal, which the rarer class shifts. So only the log odds matter."""

    share: float
    shifts: list[float]
    prices: list[float]
    error_costs: np.ndarray

    def sample(self, rows: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        y = (rng.random(rows) < self.share).astype(int)
        return rng.normal(np.outer(y, self.shifts)), y

    def expected_total(self, model) -> float:
        """Errors are weighed by the true chances, which leaves little noise."""
        x = self.sample(100_000, np.random.default_rng(1))[0]
        chance = expit(logit(self.share) + (x - np.divide(self.shifts, 2)) @ self.shifts)
        found = model.acquire(x)
        errors = self.error_costs[:, found["prediction"]]
        return float(np.mean((1 - chance) * errors[0] + chance * errors[1] + found["cost"]))

    def optimum(self, max_rounds: int | None) -> float:
        odds, noise = np.linspace(-20, 20, 801), ndtri((np.arange(400) + 0.5) / 400)
        chances = np.column_stack([expit(-odds), expit(odds)])

        @cache
        def least(left: frozenset[int], rounds: int) -> np.ndarray:
            options = [(chances @ self.error_costs).min(axis=1)]
            for order in _orders(left, rounds, max_rounds):
                spread = np.linalg.norm(np.take(self.shifts, order))
                ahead = least(left - set(order), rounds - 1)
                moves = (odds[:, None] + spread * noise + sign * spread**2 / 2 for sign in (-1, 1))
                by_class = np.transpose(
                    [np.interp(each, odds, ahead).mean(axis=1) for each in moves]
                )
                options.append(np.take(self.prices, order).sum() + (chances * by_class).sum(axis=1))
            return np.min(options, axis=0)

        count = len(self.prices)
        return float(
            np.interp(logit(self.share), odds, least(frozenset(range(count)), max_rounds or count))
        )


def _orders(left, rounds: int, max_rounds: int | None) -> list[tuple[int, ...]]:
    sizes = range(1, len(left) + 1 if max_rounds else 2) if rounds else ()
    return [each for size in sizes for each in combinations(left, size)]


def _problem(prices: list[float], error_costs, chance: Callable[[np.ndarray], np.ndarray]) -> Exact:
    """`chance` takes one case's results, and gives their chance together with each class."""
    joint = np.array([chance(np.array(each)) for each in product((0, 1), repeat=len(prices))])
    return Exact(
        joint.reshape(*[2] * len(prices), -1) / joint.sum(), prices, np.array(error_costs, float)
    )


def _independent(shares, positive_rates, prices, error_costs) -> Exact:
    """The tests are independent within a class. `positive_rates` has a row for each class."""
    rates = np.array(positive_rates)
    return _problem(
        prices, error_costs, lambda x: shares * np.where(x, rates, 1 - rates).prod(axis=1)
    )


def random_problem(seed: int) -> Exact:
    """Six tests, the better ones dearer, for two or three classes."""
    rng = np.random.default_rng(seed)
    classes = 2 + seed % 2
    rates = 1 / (1 + np.exp(-rng.normal(0, 1.7, (classes, 6))))
    prices = (rates.std(axis=0) * rng.uniform(5, 30, 6) + 0.5).round(1).tolist()
    shares = rng.dirichlet([12, *[4] * (classes - 1)])
    costs = (rng.uniform(20, 60, classes) / shares)[:, None] * (1 - np.eye(classes))
    return _independent(shares, rates, prices, costs.round())


def _either(risk: float) -> np.ndarray:
    return np.array([1 - risk, risk])


PROBLEMS = {
    # Cheap screens, a dear confirmation, and a useless test, for a rare disease.
    "screening": _independent(
        [0.9, 0.1],
        [[0.3, 0.2, 0.1, 0.02, 0.5], [0.9, 0.7, 0.75, 0.97, 0.5]],
        [2, 3, 8, 30, 1],
        [[0, 100], [1000, 0]],
    ),
    # The first test says nothing of the class, but tells which of two dear tests does.
    "switch": _problem(
        [1, 12, 12, 2], [[0, 100], [200, 0]], lambda x: _either(0.95 if x[1 + x[0]] else 0.03)
    ),
    # Two tests tell only together.
    "pair": _problem(
        [5, 5, 2, 2, 9],
        [[0, 100], [150, 0]],
        lambda x: _either(0.05 + 0.75 * (x[0] ^ x[1]) + 0.15 * x[2]),
    ),
    # The first test tells apart two classes that are treated alike.
    "irrelevant": _independent(
        [0.45, 0.4, 0.15],
        [[0.02, 0.2, 0.1, 0.3], [0.98, 0.2, 0.1, 0.3], [0.5, 0.8, 0.9, 0.7]],
        [4, 4, 12, 2],
        [[0, 0, 100], [0, 0, 100], [400, 400, 0]],
    ),
    "graded": Measured(
        0.15, [0.8, 1.2, 1.8, 2.8, 0], [1, 4, 10, 30, 1], np.array([[0, 100], [800, 0]])
    ),
    "alike": Measured(0.3, [1.2] * 5, [3] * 5, np.array([[0, 100], [300, 0]])),
    "lopsided": Measured(0.05, [1, 0.7, 3, 1.5], [1, 1, 40, 9], np.array([[0, 200], [2000, 0]])),
    **{f"random {seed}": random_problem(seed) for seed in range(6)},
}


def under_rules(problem: Exact) -> dict[str, Exact]:
    """Return the problem with referral, with a prerequisite, and with a test unavailable.

    Each rule is set where it bites: on the test whose loss raises the optimum most. Referring
    costs a little more than a case does on average, so it pays for the doubtful ones alone.
    """
    tests = range(len(problem.prices))
    harms = [replace(problem, unavailable=(test,)).optimum(None) for test in tests]
    idlest, *_, best = np.argsort(harms, kind="stable").tolist()
    referral = np.full(len(problem.error_costs), round(1.2 * problem.optimum(None)))
    return {
        "referral": replace(problem, error_costs=np.column_stack([problem.error_costs, referral])),
        "prerequisite": replace(problem, requires=((best, idlest),)),
        "unavailable": replace(problem, unavailable=(best,)),
    }
