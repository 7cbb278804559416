"""The planner: one network that knows what each purchase is worth, later ones included, at any λ.

It is this project's own method. docs/planner.md explains it.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from tafa.core import (
    Agent,
    Array,
    Look,
    Method,
    Predictor,
    Problem,
    Rows,
    Setup,
    TableFacts,
    setting,
    storable,
)
from tafa.core.sampling import CHECK_ROWS, Sampler, with_blanks
from tafa.evaluation.rollout import validation_reward
from tafa.methods.planner.free_buying import FreeBuying
from tafa.methods.planner.learner import Learner, targets_of
from tafa.methods.planner.openings import best_fixed_set, with_opening
from tafa.methods.planner.policy import PlannerPolicy, Rule
from tafa.methods.planner.rules import choose_rules, mean_reward
from tafa.methods.planner.value_network import ValueNetwork
from tafa.methods.planner.walks import Exploration, walk
from tafa.networks import torch_tools
from tafa.predictors.tuning import Tuner
from tafa.templates.forward import nested_sets, nested_within
from tafa.trainers.training import Training, round_progress

CHARGES = 0.003, 0.4  # in nats: the dearest feature at the least λ, and the cheapest at the largest
WALKING = Rule(foresight=0.1, hope=1, caution=1)  # what training follows
FOCUS_REACH = 2  # the factor by which λ varies about a focus
TUNING_WALKS = 100_000
STATIC_ROWS, STATIC_TUNING_STEPS = 6000, 3000
BLANKED_ROWS = 0.3  # copies with more blanks, from which it learns to buy substitutes
# The joint phase: its walks in a step and its rate, as multiples of the first phase's; its random
# purchases at the end; and the weight of its answers.
JOINT_BATCH, JOINT_RATE, JOINT_STRAY, JOINT_ANSWERS = 2.4, 0.8, 0.01, 0.5


class Sizes(NamedTuple):
    width: int
    second_width: int
    steps: int
    tuning_steps: int
    joint_steps: int
    tries: int
    deep_tries: int
    weight_decay: float
    imitation: float


MANY_FEATURES = 64
NARROW = Sizes(128, 128, 5000, 9000, 0, 12, 2, 0.08, 0.5)
WIDE = Sizes(256, 128, 8000, 8000, 12_000, 3, 1, 0.02, 0.1)


@storable("prepared-planner")
@dataclass(frozen=True, eq=False)
class Prepared(Agent):
    """The agent for every λ, with the fixed sets that `fit` may fall back to."""

    fixed_sets: dict[str, Any] | None = None


@dataclass(frozen=True)
class Planner(Method):
    """A setting that is None follows from the size of the table."""

    width: int | None = setting(None, minimum=1)  # of the first layer
    second_width: int | None = setting(None, minimum=1)
    horizon: int = setting(40, minimum=1, maximum=30_000)  # purchases in a case, at most
    steps: int | None = setting(None, minimum=1)
    batch: int = setting(40, minimum=1)  # walks in a step
    rate: float = setting(0.02, exclusiveMinimum=0)  # the peak, at a first layer of 128
    weight_decay: float | None = setting(None, minimum=0)
    tries: int | None = setting(None, minimum=1)  # purchases whose gain is learnt in each state
    deep_tries: int | None = setting(None, minimum=1)  # of these, those whose prospect is too
    stray: float = setting(0.1, minimum=0, maximum=1)  # random purchases in a walk
    trace: float = setting(0.7, minimum=0, maximum=1)  # 0 bootstraps; 1 uses the walk's own return
    imitation: float | None = setting(None, minimum=0)  # the weight of copying the predictor
    look_ahead: bool = True  # without it, prospects are learnt but never used
    tuning_steps: int | None = setting(None, minimum=0)  # of the predictor; 0 keeps it frozen
    # With these, the network goes on to learn its own answers, in place of the last tuning.
    joint_steps: int | None = setting(None, minimum=0)
    rounds: int = setting(4, minimum=1)  # after each, the predictor is tuned
    check_rows: int = setting(3000, minimum=1)  # validation rows that choose the rules
    focus: float | None = setting(None, exclusiveMinimum=0)  # train only for λ near this one
    overrun: float = setting(0.95, minimum=0, maximum=1)  # the most chance to walk on past a stop
    knots: int = setting(24, minimum=2)  # of the curve through which the network sees each number
    openings: int = setting(8, minimum=0)  # first purchases that are tried at each λ
    fall_back: bool = True  # to the best fixed set, where validation rows prefer that

    look = Look("#EE7733", "*", place=3)
    quick_settings = {"openings": 0}
    fit_only_settings = ("openings",)

    @torch_tools.isolated()
    def prepare(self, setup: Setup) -> Agent:
        sizes = self.sizes(setup.problem)
        fixed_sets = self._fixed_sets(setup) if self.fall_back else None
        problem = setup.problem
        if problem.features.has_blanks:
            train = with_blanks(problem.features, problem.train, BLANKED_ROWS, setup.rng("blanks"))
            setup = replace(setup, problem=(problem := replace(problem, train=train)))
        torch_tools.seed_torch(setup.rng("planner"))
        horizon = min(self.horizon, len(problem.features))
        lams = problem.prices.lam_range(*CHARGES)
        if self.focus:
            lams = [self.focus / FOCUS_REACH, self.focus * FOCUS_REACH]
        is_joint = sizes.joint_steps and setup.predictor.should_tune(sizes.tuning_steps)
        # The joint phase turns the network into a `MaskedMLP`, which has no curves.
        knots, device = 0 if is_joint else self.knots, torch_tools.torch_device(setup.device)
        learner = Learner(problem, sizes[:2], lams, horizon, knots, device)
        valid = problem.valid[: self.check_rows]
        net, predictor = self._learn(setup, learner, sizes.tuning_steps // (1 if is_joint else 3))
        if is_joint:
            joint, answers = self._learn_jointly(setup, learner)
            before = mean_reward(net, predictor, valid, WALKING)
            if mean_reward(joint, answers, valid, WALKING) > before:
                net, predictor = joint, answers
        else:
            steps, rng = sizes.tuning_steps * 2 // 3, setup.rng("answering")
            predictor = _tuned(setup, net, predictor, steps, rng, own_rows=True)
        policy = choose_rules(net, predictor, valid, self.look_ahead)
        return Prepared(policy, predictor, fixed_sets=fixed_sets)

    def under_cap(self, setup: Setup, shared: Prepared) -> Prepared:
        """The network stays as it is. Its `fit` finds the order that does best within the cap."""
        assert isinstance(shared.policy, PlannerPolicy)
        prices, sets = setup.problem.prices, shared.fixed_sets
        sets = sets and (nested_within(sets, prices) or self._fixed_sets(setup))
        policy = replace(shared.policy, worth=replace(shared.policy.worth, prices=prices))
        return replace(shared, policy=policy, fixed_sets=sets)

    def fit(self, setup: Setup, shared: Agent, lam: float) -> Agent:
        assert isinstance(shared.policy, PlannerPolicy)
        sets = shared.fixed_sets if isinstance(shared, Prepared) else None
        policy = shared.policy.at(lam)
        if lam:
            agents = self._stopping(setup, policy, shared.predictor, sets)
        else:
            agents = self._buying_freely(setup, policy, shared.predictor, sets)
        if len(agents) == 1:
            return agents[0]
        return max(agents, key=lambda each: validation_reward(each, setup.problem, lam))

    def for_table(self, table: TableFacts) -> dict[str, Any]:
        return {
            "steps": 1200,
            "tuning_steps": 2000,
            "joint_steps": 0,
            "rounds": 3,
            "check_rows": 1500,
        }

    def sizes(self, problem: Problem) -> Sizes:
        sizes = WIDE if len(problem.features) > MANY_FEATURES else NARROW
        given = {name: getattr(self, name) for name in Sizes._fields}
        return sizes._replace(**{name: size for name, size in given.items() if size is not None})

    def _stopping(
        self, setup: Setup, policy: PlannerPolicy, own: Predictor, sets: dict[str, Any] | None
    ) -> list[Agent]:
        """The agent for a λ above 0, and any fixed set that it may fall back to."""
        agent = Agent(policy, own)
        if self.look_ahead:
            agent = with_opening(setup.problem, agent, self.openings, self.check_rows)
        return [agent, Agent(best_fixed_set(policy, sets), sets["predictor"])] if sets else [agent]

    def _buying_freely(
        self, setup: Setup, start: PlannerPolicy, own: Predictor, sets: dict[str, Any] | None
    ) -> list[Agent]:
        """The same for λ = 0. Without a cap every order ends alike, so no fixed set is offered."""
        problem, predictors = setup.problem, [own, setup.predictor]
        predictors += [sets["predictor"]] if sets else []
        free = FreeBuying(problem, problem.valid[: self.check_rows], predictors)
        policy = free.ranking(start, self.openings, self.look_ahead)
        if not sets or problem.prices.cap == np.inf:
            return [free.answered(policy)]
        options = free.after_fixed_start(policy, sets["order"]), best_fixed_set(start, sets)
        return [free.answered(each) for each in options]

    def _fixed_sets(self, setup: Setup) -> dict[str, Any]:
        """Those of `static` with its default settings, up to the horizon."""
        steps = min(STATIC_TUNING_STEPS, self.sizes(setup.problem).tuning_steps)
        return nested_sets(setup, self.horizon, STATIC_ROWS, steps)

    def _learn(
        self, setup: Setup, learner: Learner, tuning_steps: int
    ) -> tuple[ValueNetwork, Predictor]:
        """The network, and the predictor that its gains came from."""
        sizes, valid = self.sizes(setup.problem), setup.problem.valid[: self.check_rows]
        optimiser = torch_tools.AdamW(learner.networks.parameters(), sizes.weight_decay)
        rounds, deep = min(self.rounds, sizes.steps), min(sizes.deep_tries, sizes.tries)
        exploration = Exploration(sizes.tries, deep, self.stray, self.overrun, known=0.05)
        training = Training(setup, "planning", learner.networks, [optimiser], rounds)
        predictor = training.memory.get("predictor", setup.predictor)
        for index, rng in training:
            if index:
                steps = tuning_steps // (rounds - 1)
                predictor = _tuned(setup, learner.export(), predictor, steps, rng, own_rows=False)
                training.memory["predictor"] = predictor
            for progress in round_progress(index, rounds, sizes.steps):
                self._step(learner, optimiser, predictor, exploration, progress, rng)
            training.check()
            training.report(reward=mean_reward(learner.export(), predictor, valid, WALKING))
        return learner.export(), predictor

    def _learn_jointly(self, setup: Setup, learner: Learner) -> tuple[ValueNetwork, Predictor]:
        """Train the answers with the policy, so both specialise in the features that it buys."""
        steps, valid = self.sizes(setup.problem).joint_steps, setup.problem.valid[: self.check_rows]
        batch, rate = round(JOINT_BATCH * self.batch), JOINT_RATE * self.rate
        joint = replace(self, batch=batch, rate=rate, imitation=JOINT_ANSWERS)
        decay = self.sizes(setup.problem).weight_decay
        optimiser = torch_tools.AdamW(learner.networks.parameters(), decay)
        rounds = min(self.rounds, steps)
        training = Training(setup, "joint", learner.networks, [optimiser], rounds)
        for index, rng in training:
            for progress in round_progress(index, rounds, steps):
                stray = self.stray ** (1 - progress) * JOINT_STRAY**progress
                exploration = Exploration(1, 1, stray, self.overrun, known=0.05)
                joint._step(learner, optimiser, None, exploration, progress, rng)
            training.check()
            net = learner.export()
            training.report(reward=mean_reward(net, learner.predictor(net), valid, WALKING))
        return learner.export(), learner.predictor(learner.export())

    def _step(
        self,
        learner: Learner,
        optimiser: torch_tools.AdamW,
        predictor: Predictor | None,
        exploration: Exploration,
        progress: float,
        rng: np.random.Generator,
    ) -> None:
        """One update on a batch of walks. With no predictor, the network's own answers are used."""
        net, train = learner.export(), learner.problem.train
        rows = train.batch(self.batch, rng)
        lams = _draw_lams(net, self.batch, rng)
        walks = walk(net, rows.x, lams, WALKING, exploration, rng)
        if np.isfinite(walks.price).any():
            teacher = predictor or learner.predictor(net)
            targets = targets_of(
                net, teacher, rows, lams, walks, self.trace, is_own=predictor is None
            )
            imitation = self.sizes(learner.problem).imitation
            loss = learner.loss(targets, net.position(targets.lams), imitation)
            peak = self.rate * min(1, 128 / (len(net.by_lam) - net.beliefs))
            optimiser.descend(loss, peak * torch_tools.one_cycle(progress))


def _tuned(
    setup: Setup,
    net: ValueNetwork,
    predictor: Predictor,
    steps: int,
    rng: np.random.Generator,
    own_rows: bool,
) -> Predictor:
    """The predictor, tuned to the sets of features that the policy visits.

    With `own_rows`, each set is paired with the row that led to it, and the predictor learns that
    the choice of features hints at the class. That improves its answers. But it then mistakes any
    unusual purchase for information, so such a predictor must not be used to value purchases.
    """
    if not predictor.should_tune(steps):
        return predictor

    def visits(rows: Rows, count: int, exploration: Exploration) -> Sampler:
        numbers = np.resize(rows.pick(count, rng), count)
        walks = walk(net, rows.x[numbers], _draw_lams(net, count, rng), WALKING, exploration, rng)
        ends = walks.ends

        def draw(rng: np.random.Generator, size: int) -> tuple[Rows, Array]:
            states = rng.integers(len(walks.walk), size=size)
            states[::2] = ends[rng.integers(len(ends), size=len(states[::2]))]
            cases = numbers[walks.walk[states]] if own_rows else rows.draw(size, rng)
            return rows.unweighted[cases], walks.masks(states)

        return draw

    tuner, count = Tuner(setup, predictor), min(TUNING_WALKS, (32 if own_rows else 4) * steps)
    train = visits(tuner.train, count, Exploration(stray=0.15, overrun=0.6, known=0.05))
    valid = visits(tuner.valid, min(count, CHECK_ROWS), Exploration(overrun=0.4))
    return tuner.tuned(train, valid(rng, CHECK_ROWS), steps, rng, thorough=True)


def _draw_lams(net: ValueNetwork, count: int, rng: np.random.Generator) -> Array:
    low, high = np.log(net.lam_range)
    return np.exp(rng.uniform(low, high, count))


METHOD = Planner
