"""tafa-plus: TAFA's templates and neighbours, with repairs that validation rows choose among.

It is this project's own method. docs/tafa-plus.md explains it.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tafa.core import (
    Agent,
    Array,
    Look,
    Method,
    Predictor,
    Rows,
    Setup,
    TableFacts,
    Variant,
    setting,
)
from tafa.core.sampling import CHECK_ROWS, Sampler, half_and_half
from tafa.evaluation.first_feature import first_feature
from tafa.evaluation.rollout import acquire
from tafa.evaluation.validation import BestOnValidation, case_rewards, is_ahead
from tafa.methods.tafa_plus.policy import PlusPolicy
from tafa.predictors.tuning import Tuner
from tafa.templates.candidates import Space
from tafa.templates.fixed import prefixes
from tafa.templates.forward import best_prefix, nested_sets
from tafa.templates.greedy import greedy
from tafa.templates.policy import TemplatePolicy
from tafa.templates.search import Search

ANCHORS = np.array([0.01, 0.04, 0.14])  # the λ whose parents are pooled, times the mean price
FIRST_CHOICES = 3  # of forward selection's first picks, beside the problem's own
TRIAL = {"candidates": 256, "rounds": 2, "neighbour_rows": 6000}  # the search that tries each
SMALLER_LIBRARY = 16
MOST_TIES = 1000  # bounds the time of a decision
TEMPERATURE = 0.3
VISITED_ROWS = 4000  # training rows that the policy runs on, to find the sets to tune to
EVIDENCE = 1.0  # the standard errors that a change must gain


@dataclass(frozen=True)
class TafaPlus(Method):
    templates: int = setting(64, minimum=1)
    candidates: int = setting(1000, minimum=1)  # new ones per round
    rounds: int = setting(5, minimum=1)
    max_size: int = setting(32, minimum=1)  # of a template
    search_rows: int = setting(2500, minimum=1)
    neighbour_rows: int = setting(20_000, minimum=1)
    # Validation rows behind each choice. With 0, for tiny tables, every repair is applied.
    check_rows: int = setting(1500, minimum=0)
    shared_tuning_steps: int = setting(3000, minimum=0)  # of the predictor, for all λ
    tuning_steps: int = setting(800, minimum=0)  # and then for each

    # Repairs that always apply.
    seeded: bool = True  # start from forward selection, and mutate by adding and swapping too
    ties: bool = True  # count the neighbours that tie with the k-th
    vote: bool = True  # buy the feature that most good templates share
    # Repairs that validation rows may decline.
    choose_first: bool = True
    # The first k is used unless a later one is better.
    ks: tuple[int, ...] = setting((10, 40), minimum=1, minItems=1)
    own_stop: bool = True  # score stopping by the predictor's uncertainty
    class_mix: bool = True  # weigh each class's neighbours by its predicted probability
    fall_back: bool = True  # to forward selection's one subset

    look = Look("#0077BB", "h", place=2)
    assumes_log_loss = True
    fit_only_settings = "own_stop", "class_mix", "fall_back", "tuning_steps", "ks", "ties", "vote"

    def prepare(self, setup: Setup) -> dict[str, Any]:
        problem, steps, rng = setup.problem, self.shared_tuning_steps, setup.rng("tuning")
        nested = nested_sets(setup, self.max_size, self.search_rows, steps)
        lams = ANCHORS / problem.prices.typical
        first = self._first(setup, nested["order"], lams[1:])
        search, picks = self._search(setup, nested["order"], first, lams)
        library = search.cache.subsets[np.concatenate(picks)]
        tuner = Tuner(setup, setup.predictor)
        held_out = _paths(tuner.valid, library)(rng, CHECK_ROWS)
        tuned = tuner.tuned(_paths(tuner.train, library), held_out, steps, rng, thorough=True)
        return {
            "nested": nested,
            "first": first,
            "predictor": tuned,
            "subsets": search.cache.subsets,
            "losses": search.cache.losses,
            "weights": problem.train[search.rows].weights,
        }

    def fit(self, setup: Setup, shared: dict[str, Any], lam: float) -> Agent:
        problem = setup.problem
        charges = lam * problem.prices.cost(shared["subsets"])
        picks = greedy(shared["losses"], charges, self.templates, weights=shared.get("weights"))
        templates = shared["subsets"][picks]
        policy = self._policy(setup, shared["predictor"], templates, shared["first"], lam)
        if not self.check_rows:
            repairs = {"own_stop": self.own_stop, "class_mix": self.class_mix}
            return _agent(_changed(policy, k=self.ks[-1], **repairs))
        best = BestOnValidation(problem, self.check_rows, lam, _agent(policy))
        for changes in self._offers():
            changed = _changed(policy, **changes)
            if adopted := best.offer(_agent(changed), EVIDENCE):
                policy = changed
            setup.record("choices", offer=str(changes), adopted=adopted)
        if policy.predictor.should_tune(self.tuning_steps):
            adopted = best.offer(_agent(self._tuned(setup, policy)))
            setup.record("choices", offer="tuning", adopted=adopted)
        if self.fall_back:
            adopted = best.offer(best_prefix(shared["nested"], problem.prices, lam))
            setup.record("choices", offer="fall_back", adopted=adopted)
        return best.agent

    def for_table(self, table: TableFacts) -> dict[str, Any]:
        settings: dict[str, Any] = {"rounds": 3, "tuning_steps": 0, "fall_back": False}
        settings["choose_first"] = not table.budget_binds
        if not table.is_small:
            return settings | {"candidates": 600, "shared_tuning_steps": 1500}
        if table.is_linear:
            # A linear model's losses vary slowly, so many neighbours average out the noise.
            settings["ks"] = (int(np.clip(table.rows // 3, 10, 100)),)
        return settings | {"candidates": 200, "shared_tuning_steps": 0, "check_rows": 0}

    @classmethod
    def variants(cls, config: Mapping[str, Any]) -> dict[str, list[Variant]]:
        """The last tuning and the fall-back are off, as they would hide what a repair is worth."""
        lams, bare = config.get("repair_lams", []), {"tuning_steps": 0, "fall_back": False}
        switches = "seeded", "choose_first", "ties", "vote", "own_stop", "class_mix"
        off: dict[str, Any] = dict.fromkeys(switches, False) | {"ks": (10,)}
        without = [Variant(f"without-{name}", lams, bare | {name: off[name]}) for name in off]
        return {"repairs": [Variant("bare", lams, bare), *without]}

    def _offers(self) -> Iterator[dict[str, Any]]:
        """The changes to try on validation rows, in turn. Some pay only with a larger k."""
        both = {"own_stop": self.own_stop, "class_mix": self.class_mix}
        if self.own_stop:
            yield {"own_stop": True}
        for k in self.ks[1:]:
            yield {"k": k}
        if any(both.values()):
            yield {"k": self.ks[-1], **both}
        yield {"size": SMALLER_LIBRARY}

    def _first(self, setup: Setup, order: Array, lams: Array) -> int:
        given = first_feature(setup, lams[0])
        if not (self.choose_first and self.check_rows) or given < 0:
            return given
        smaller: Any = {name: min(size, getattr(self, name)) for name, size in TRIAL.items()}
        trial = replace(TafaPlus(**self.shared_settings() or {}), **smaller)
        best, rewards = given, trial._trial(setup, order, given, lams)
        for first in (each for each in order[:FIRST_CHOICES].tolist() if each != given):
            theirs = trial._trial(setup, order, first, lams)
            if is_ahead(theirs, rewards, EVIDENCE, setup.problem.valid[: self.check_rows].weights):
                best, rewards = first, theirs
        return best

    def _trial(self, setup: Setup, order: Array, first: int, lams: Array) -> Array:
        """Each validation case's reward, averaged over λ, when it starts with `first`."""
        search, picks = self._search(setup, order, first, lams)
        rewards = []
        for lam, numbers in zip(lams, picks, strict=True):
            policy = self._policy(setup, setup.predictor, search.cache.subsets[numbers], first, lam)
            rewards.append(case_rewards(_agent(policy), setup.problem, self.check_rows, lam))
        return np.mean(rewards, axis=0)

    def _search(
        self, setup: Setup, order: Array, first: int, lams: Array
    ) -> tuple[Search, list[Array]]:
        problem, rng = setup.problem, setup.rng("search")
        space = Space(problem.prices, first, self.max_size)
        rows = problem.train.some(self.search_rows, rng)
        capacity = min(self.candidates * self.rounds, 2 ** len(problem.features))
        search = Search(space, setup.predictor, problem.train, rows, capacity, rng)
        sizes = lams.tolist(), self.templates, self.candidates, self.rounds
        if not self.seeded:
            return search, search.run(*sizes)
        seeds = prefixes(order, len(problem.features)) | space.required
        return search, search.run(*sizes, rule="edit", seeds=seeds)

    def _policy(
        self, setup: Setup, predictor: Predictor, templates: Array, first: int, lam: float
    ) -> PlusPolicy:
        given = replace(setup, predictor=predictor)
        base = TemplatePolicy.of(given, lam, self.ks[0], first, templates, self.neighbour_rows)
        labels = setup.problem.train.y[base.rows]
        return PlusPolicy(base, predictor, labels, MOST_TIES * self.ties, TEMPERATURE * self.vote)

    def _tuned(self, setup: Setup, policy: PlusPolicy) -> PlusPolicy:
        """With the predictor tuned to its templates and to the sets that it ends with."""
        problem, rng, base = setup.problem, setup.rng("tuning"), policy.base
        tuner = Tuner(setup, policy.predictor)
        visitors, valid = tuner.train.sample(VISITED_ROWS, rng), tuner.valid[: self.check_rows]
        ends, valid_ends = (acquire(policy, problem, rows.x).bought for rows in (visitors, valid))
        subsets = np.vstack([ends, np.resize(base.templates, ends.shape)])
        train = half_and_half(tuner.train, subsets, visitors, ends)
        held_out = half_and_half(valid, subsets, valid, valid_ends)(rng, CHECK_ROWS)
        tuned = tuner.tuned(train, held_out, self.tuning_steps, rng)
        return replace(policy, predictor=tuned, base=base.scored_by(tuned, problem.train))


def _changed(
    policy: PlusPolicy, k: int | None = None, size: int | None = None, **repairs: Any
) -> PlusPolicy:
    """`size` keeps only the templates that greedy picked first."""
    base = policy.base
    base = replace(
        base, k=k or base.k, templates=base.templates[:size], losses=base.losses[:, :size]
    )
    return replace(policy, base=base, **repairs)


def _agent(policy: PlusPolicy) -> Agent:
    return Agent(policy, policy.predictor)


def _paths(rows: Rows, templates: Array) -> Sampler:
    """Any row with a template and, half of the time, a part of a second one."""

    def draw(rng: np.random.Generator, count: int) -> tuple[Rows, Array]:
        one, other = templates[rng.integers(len(templates), size=(2, count))]
        part = rng.random(other.shape, np.float32) < rng.uniform(-1, 1, (count, 1))
        return rows.batch(count, rng), one | other & part

    return draw


METHOD = TafaPlus
