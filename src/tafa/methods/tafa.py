"""TAFA, from Huang, Dinh and Oliva, arXiv 2508.18380v1.

Search a library of templates, then let each case follow the one that suits its neighbours.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from tafa.core import (
    Agent,
    Array,
    Look,
    Method,
    Predictor,
    Setup,
    TableFacts,
    TafaError,
    Variant,
    setting,
)
from tafa.core.objective import reward
from tafa.core.sampling import CHECK_ROWS, half_and_half, over_subsets
from tafa.evaluation.first_feature import first_feature
from tafa.predictors.tuning import Tuner
from tafa.templates.cache import NO_PARENT, LossCache
from tafa.templates.candidates import Space
from tafa.templates.greedy import greedy
from tafa.templates.policy import TemplatePolicy
from tafa.templates.search import Search

BUDGET_ROUNDS = 3  # of mutation, in Fig. 3
VISITED_ROWS = 10_000  # training rows that the policy runs on, to find the masks to tune to
VISITS_PER_TEMPLATE = 4  # with `tuning_rows: any`, how much commoner those are than templates


@dataclass(frozen=True)
class Tafa(Method):
    templates: int = setting(64, minimum=1)  # T
    candidates: int = setting(2000, minimum=1)  # S, new candidates per round
    rounds: int = setting(3, minimum=1)  # R, the random round included
    mutation: str = setting("half", enum=["half", "one"])  # the paper's rule, or its code's
    # Of a later round's candidates, random draws that favour the parents' features, as in the code.
    fresh_share: float = setting(0.0, minimum=0, maximum=1)
    max_size: int | None = setting(None, minimum=1)  # of a random candidate
    search_rows: int | None = setting(6000, minimum=1)  # rows that candidates are scored on
    # The λ whose parents one shared search pools. With none, each λ searches alone.
    pooled_lams: tuple[float, ...] = setting((0.01, 0.06, 0.2), minimum=0)
    k: int = setting(10, minimum=1)
    neighbour_rows: int | None = setting(None, minimum=1)  # training rows that the policy holds
    tuning_steps: int = setting(600, minimum=0)  # 0 keeps the common predictor frozen
    # The rows on which a set that the policy ends with is learnt: the one that led to it, or any.
    # A long tuning needs `any`, or it learns those few pairs by heart.
    tuning_rows: str = setting("own", enum=["own", "any"])
    tune_every_round: bool = False

    look: ClassVar[Look] = Look("#332288", "o", place=1)
    shared_file = "loss_cache.parquet"
    fit_only_settings = "k", "neighbour_rows", "tuning_steps", "tuning_rows", "tune_every_round"
    price_scaled: ClassVar = {"pooled_lams": (0.005, 0.02, 0.08)}

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.tune_every_round and self.pooled_lams:
            raise TafaError("tune_every_round makes losses private to a λ: set pooled_lams to []")

    def shared_settings(self) -> dict[str, Any] | None:
        return super().shared_settings() if self.pooled_lams else None

    def prepare(self, setup: Setup) -> LossCache | None:
        return self._search(setup, self.pooled_lams)[0].cache if self.pooled_lams else None

    def save_shared(self, shared: LossCache, path: Path) -> None:
        shared.save(path)

    def load_shared(self, path: Path) -> LossCache:
        return LossCache.load(path)

    def fit(self, setup: Setup, shared: LossCache | None, lam: float) -> Agent:
        templates, predictor = self.select(setup, shared, lam)
        first = self._first(setup, self.pooled_lams or (lam,))
        given = replace(setup, predictor=predictor)
        policy = TemplatePolicy.of(given, lam, self.k, first, templates, self.neighbour_rows)
        if predictor.should_tune(self.tuning_steps):
            return self._tuned_if_better(setup, policy, predictor)
        return Agent(policy, predictor)

    def select(self, setup: Setup, cache: LossCache | None, lam: float) -> tuple[Array, Predictor]:
        """The templates for λ, and the predictor that the search ended with."""
        predictor, picks = setup.predictor, None
        if cache is None:
            search, (picks,) = self._search(setup, (lam,))
            cache, predictor = search.cache, search.predictor
        cost = setup.problem.prices.cost(cache.subsets)
        charges, rows = lam * cost, setup.problem.train[cache.rows]
        if picks is None:
            picks = greedy(cache.losses, charges, self.templates, weights=rows.weights)
        best = rows.mean(np.minimum.accumulate(cache.losses[picks] + charges[picks, None]))
        for rank, pick in enumerate(picks):
            parent = cache.parents[pick]
            inherited = cache.subsets[parent] & (parent != NO_PARENT)
            setup.record(
                "templates",
                rank=rank,
                features=np.flatnonzero(cache.subsets[pick]).tolist(),
                parent_features=np.flatnonzero(inherited).tolist(),
                cost=float(cost[pick]),
                round=int(cache.rounds[pick]),
                objective=float(best[rank]),
            )
        return cache.subsets[picks], predictor

    def for_table(self, table: TableFacts) -> dict[str, Any]:
        return {
            "candidates": 200 if table.is_small else 600,
            "pooled_lams": tuple(lam / table.problem.prices.typical for lam in self.pooled_lams),
            "tuning_steps": 0,
            "neighbour_rows": 20_000,
        }

    @classmethod
    def variants(cls, config: Mapping[str, Any]) -> dict[str, list[Variant]]:
        frozen = {"tuning_steps": 0, "tune_every_round": False}

        def both(name: str, lams: Any, budget: int, rounds: int, **sizes: Any) -> list[Variant]:
            """Plain search and mutation on one budget, with nothing else to blur them."""
            if budget < rounds:
                raise TafaError(f"search_sweep: a budget of {budget} cannot fill {rounds} rounds")
            bare = frozen | sizes | {"pooled_lams": (), "fresh_share": 0}
            return [
                Variant(name.format(search), lams, bare | {"candidates": budget // n, "rounds": n})
                for search, n in (("plain", 1), ("mutation", rounds))
            ]

        budgets, search = config.get("budget_sweep", {}), config.get("search_sweep")
        return {
            "budget": [
                variant
                for budget in budgets.get("budgets", [])
                for variant in both(f"budget-{{}}-{budget}", budgets["lams"], budget, BUDGET_ROUNDS)
            ],
            "search": both("search-{}", **search) if search else [],
            "pooling": [Variant("unpooled", config.get("unpooled_lams", []), {"pooled_lams": ()})],
            "leaves": [Variant("frozen", config.get("tree_lams", []), frozen)],
        }

    def _first(self, setup: Setup, lams: tuple[float, ...]) -> int:
        return first_feature(setup, float(np.median(lams)))

    def _search(self, setup: Setup, lams: tuple[float, ...]) -> tuple[Search, list[Array]]:
        problem, rng = setup.problem, setup.rng("search")

        def retune(predictor: Predictor, templates: Array) -> Predictor:
            tuner = Tuner(setup, predictor)
            held_out = over_subsets(tuner.valid, templates)(rng, CHECK_ROWS)
            train = over_subsets(tuner.train, templates)
            return tuner.tuned(train, held_out, self.tuning_steps, rng)

        search = Search(
            Space(problem.prices, self._first(setup, lams), self.max_size),
            setup.predictor,
            problem.train,
            problem.train.some(self.search_rows, rng),
            min(self.candidates * self.rounds, 2 ** len(problem.features)),
            rng,
        )
        picks = search.run(
            lams,
            self.templates,
            self.candidates,
            self.rounds,
            self.mutation,
            retune if self.tune_every_round else None,
            fresh_share=self.fresh_share,
        )
        return search, picks

    def _tuned_if_better(self, setup: Setup, policy: TemplatePolicy, frozen: Predictor) -> Agent:
        """The tuned predictor may give the answers, and also the neighbours' losses."""
        problem, valid = setup.problem, setup.problem.valid[:CHECK_ROWS]
        ends = {policy: policy.final_masks(valid.x)}
        tuned = self._tuned(setup, policy, frozen, ends[policy])
        if tuned is frozen:
            return Agent(policy, frozen)
        rescored = policy.scored_by(tuned, problem.train)
        ends[rescored] = rescored.final_masks(valid.x)

        def mean_reward(pair: tuple[TemplatePolicy, Predictor]) -> float:
            masks, predictor = ends[pair[0]], pair[1]
            losses = predictor.losses(valid, masks)
            return valid.mean(reward(losses, problem.prices.cost(masks), policy.lam))

        return Agent(*max((policy, frozen), (rescored, tuned), (policy, tuned), key=mean_reward))

    def _tuned(
        self, setup: Setup, policy: TemplatePolicy, start: Predictor, ends: Array
    ) -> Predictor:
        """To the templates and the sets that the policy ends with: on validation rows, `ends`."""
        tuner, rng, templates = Tuner(setup, start), setup.rng("tuning"), policy.templates
        train, valid = tuner.train, tuner.valid[: len(ends)]
        numbers = train.some(VISITED_ROWS, rng)
        visited = policy.final_masks(train.x[numbers], leave_out=numbers)
        if self.tuning_rows == "own":
            sampler = half_and_half(train, templates, train[numbers], visited)
            checker = half_and_half(valid, templates, valid, ends)
        else:
            if train.weights is not None:  # a set is as common as the rows that end with it
                visited = visited[train[numbers].draw(len(numbers), rng)]
            drawn = rng.integers(len(templates), size=len(visited) // VISITS_PER_TEMPLATE)
            sets = np.vstack([visited, templates[drawn]])
            sampler, checker = over_subsets(train, sets), over_subsets(valid, sets)
        held_out, thorough = checker(rng, CHECK_ROWS), self.tuning_rows == "any"
        return tuner.tuned(sampler, held_out, self.tuning_steps, rng, thorough)


METHOD = Tafa
