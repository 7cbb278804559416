"""The later version of TAFA (arXiv 2508.18380v2): a network names the template, and both learn.

It starts from the templates that tafa searched. The choice and the templates are hard in the
forward pass and soft in the backward one, so the loss plus λ × the cost has a gradient in both.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from tafa.core import Agent, Array, Bill, Look, Method, Rows, Setup, State, setting
from tafa.evaluation.rollout import acquire
from tafa.evaluation.validation import BestOnValidation
from tafa.networks import torch_tools
from tafa.networks.torch_tools import AdamW, one_cycle, tensor, to_numpy, torch
from tafa.templates.student import StudentPolicy
from tafa.trainers.soft_masks import SoftPredictor, gumbel_noise
from tafa.trainers.teachers import as_teacher
from tafa.trainers.training import round_progress

MEMBER_LOGIT = 3.0  # of a searched template's members, and minus that of the others
TEMPERATURE, ENTROPY_WEIGHT = 2.0, 0.001
WARM_ENTROPY = 0.1, 0.002  # the weight of the entropy in the warm start, at first and at the end
ROLLED_ROWS = 3000  # in each round
PAST_THE_CAP = 1.0  # in nats, the charge for naming a template that cannot be paid for


@dataclass(frozen=True)
class TafaActor(Method):
    teacher: str = "main"  # the variant of tafa whose templates it starts from
    width: int = setting(128, minimum=1)  # of the actor's two hidden layers
    rows: int = setting(12_000, minimum=1)  # training rows that it learns from
    warm_steps: int = setting(800, minimum=1)  # towards the templates that cost each row least
    steps: int = setting(400, minimum=0)  # through the predictor
    batch: int = setting(128, minimum=1)
    warm_rate: float = setting(0.005, exclusiveMinimum=0)
    rate: float = setting(0.001, exclusiveMinimum=0)  # of the actor and the predictor
    template_rate: float = setting(0.1, exclusiveMinimum=0)
    optimize_templates: bool = True  # they stay fixed under a cap, which the loss knows nothing of
    rounds: int = setting(4, minimum=1)  # of each phase; each has new rollouts
    check_rows: int = setting(2000, minimum=1)

    look = Look("#33BBEE", "8", place=5)
    assumes_log_loss = True

    def taught_by(self) -> tuple[str, str]:
        return "tafa", self.teacher

    @torch_tools.isolated()
    def fit(self, setup: Setup, shared: Agent, lam: float) -> Agent:
        teacher, rng = as_teacher(shared), setup.rng("actor")
        torch_tools.seed_torch(rng)
        given = replace(setup, predictor=shared.predictor)
        learner = Learner(self, given, teacher.templates, teacher.first, lam)
        learner.warm_start(rng)
        warm = Agent(learner.policy(), shared.predictor)
        best = BestOnValidation(setup.problem, self.check_rows, lam, warm)
        for refined in learner.refine(rng):
            setup.record("choices", offer="refinement", adopted=best.offer(refined))
        return best.agent


class Learner:
    def __init__(
        self, settings: TafaActor, setup: Setup, templates: Array, first: int, lam: float
    ) -> None:
        self.settings, self.setup, self.first, self.lam = settings, setup, first, lam
        self.problem, self.device = setup.problem, torch_tools.torch_device(setup.device)
        self.rows = self.problem.train.sample(settings.rows, setup.rng("rows"))
        sizes = [self.problem.features.n_inputs, settings.width, settings.width, len(templates)]
        self.actor = torch_tools.mlp(sizes).to(self.device)
        logits = np.where(templates, MEMBER_LOGIT, -MEMBER_LOGIT)
        self.logits = tensor(logits, self.device).requires_grad_()
        self.pinned = np.arange(len(self.problem.features)) == first

    def policy(self) -> StudentPolicy:
        problem, network = self.problem, torch_tools.to_network(self.actor)
        return StudentPolicy(problem.features, problem.prices, self.first, self.templates, network)

    @property
    def templates(self) -> Array:
        return (to_numpy(self.logits) > 0) | self.pinned

    def warm_start(self, rng: np.random.Generator) -> None:
        """Minimise the expected loss of the template named, plus λ × what it still costs."""
        settings, optimiser = self.settings, AdamW(self.actor.parameters(), weight_decay=0.1)
        templates = self.templates
        losses = self.setup.predictor.subset_losses(self.rows, templates).T
        for index in range(settings.rounds):
            for cases, held, progress in self._batches(index, settings.warm_steps, rng):
                logs = self._logits(self.rows[cases], held).log_softmax(dim=1)
                dues, fines = self._dues(held, templates)
                totals = tensor(losses[cases] + self.lam * dues + fines, self.device)
                weight = WARM_ENTROPY[0] ** (1 - progress) * WARM_ENTROPY[1] ** progress
                loss = (logs.exp() * (totals + weight * logs)).sum(dim=1).mean()
                optimiser.descend(loss, settings.warm_rate * one_cycle(progress))

    def refine(self, rng: np.random.Generator) -> Iterator[Agent]:
        """The agent after each round."""
        settings, predictor = self.settings, SoftPredictor(self.setup)
        networks = AdamW([*self.actor.parameters(), *predictor.network.parameters()])
        templates = AdamW([self.logits])
        may_change = settings.optimize_templates and self.problem.prices.cap == np.inf
        for index in range(settings.rounds if settings.steps else 0):
            for cases, held, progress in self._batches(index, settings.steps, rng):
                loss = self._loss(predictor, self.rows[cases], held, rng)
                networks.descend(loss, settings.rate * one_cycle(progress))
                templates.step(may_change * settings.template_rate * one_cycle(progress))
            yield Agent(self.policy(), predictor.export())

    def _loss(
        self, predictor: SoftPredictor, rows: Rows, held: Array, rng: np.random.Generator
    ) -> torch.Tensor:
        def put(array: Array) -> torch.Tensor:
            return tensor(array, self.device)

        logs = self._logits(rows, held).log_softmax(dim=1)
        noisy = (logs + put(gumbel_noise(logs.shape, rng))) / TEMPERATURE
        choice = _straight_through(noisy == noisy.amax(dim=1, keepdim=True), noisy.softmax(dim=1))
        soft = choice @ torch.where(put(self.pinned), 1, self.logits.sigmoid())
        wanted = _straight_through(soft > 0.5, soft) * put(~held)
        prices = self.problem.prices
        panels = (wanted[:, :, None] * put(prices.members)).amax(dim=1)
        fees = panels * put(~(held @ prices.members) * prices.fee)
        cost = wanted @ put(prices.price) + fees.sum(dim=1)
        fines = put(self._dues(held, self.templates)[1])
        rest = (choice * fines + ENTROPY_WEIGHT * logs.exp() * logs).sum(dim=1)
        return predictor.loss(rows, (wanted + put(held))[:, None]) + (self.lam * cost + rest).mean()

    def _logits(self, rows: Rows, held: Array) -> torch.Tensor:
        inputs = State.reveal(self.problem.features, rows.x, held).inputs()
        return self.actor(tensor(inputs, self.device))

    def _dues(self, held: Array, templates: Array) -> tuple[Array, Array]:
        """(states, templates): what each would still cost, and the fine if that passes the cap."""
        prices = self.problem.prices
        unpaid, panels = ~held * prices.price, ~(held @ prices.members) * prices.fee
        dues = unpaid @ templates.T + panels @ (templates @ prices.members).T
        return dues, PAST_THE_CAP * (dues + prices.cost(held)[:, None] > prices.limit)

    def _batches(
        self, index: int, steps: int, rng: np.random.Generator
    ) -> Iterator[tuple[Array, Array, float]]:
        """One round of states from the actor's own rollouts: their rows, masks and the progress."""
        numbers, seen = np.sort(self.rows.pick(ROLLED_ROWS, rng)), []

        def note(running: Array, state: State, bill: Bill) -> None:
            if self.first < 0 or state.bought.any():
                seen.append((numbers[running], state.bought))

        acquire(self.policy(), self.problem, self.rows.x[numbers], observer=note)
        if not seen:  # the cap leaves it no choice to make
            return
        cases, held = map(np.concatenate, zip(*seen, strict=True))
        for progress in round_progress(index, self.settings.rounds, steps):
            states = rng.integers(len(cases), size=self.settings.batch)
            yield cases[states], held[states], progress


def _straight_through(hard: torch.Tensor, soft: torch.Tensor) -> torch.Tensor:
    """The value of `hard`, with the gradient of `soft`."""
    return hard + (soft - soft.detach())


METHOD = TafaActor
