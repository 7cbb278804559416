"""TAFA distilled into a small network that names a template (section 4.4)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tafa.core import (
    Agent,
    Array,
    Look,
    Setup,
    TafaError,
    setting,
)
from tafa.networks import torch_tools
from tafa.networks.torch_tools import tensor, torch
from tafa.templates.student import StudentPolicy
from tafa.trainers.dagger import Demonstrations, Student, dagger
from tafa.trainers.teachers import as_teacher


@dataclass(frozen=True)
class TafaStudent(Student):
    width: int = setting(64, minimum=1)  # of its two hidden layers
    steps: int = setting(400, minimum=1)  # gradient steps in each iteration
    batch: int = setting(128, minimum=1)
    rate: float = setting(0.01, exclusiveMinimum=0)
    # It learns softmax(−scores / temperature). At 0 that is the teacher's choice, as in the paper.
    temperature: float = setting(0.1, minimum=0)

    look = Look("#44AA99", "v", place=5)

    @torch_tools.isolated()
    def fit(self, setup: Setup, shared: Agent, lam: float) -> Agent:
        teacher, problem = as_teacher(shared), setup.problem
        device, rng = torch_tools.torch_device(setup.device), setup.rng("student")
        torch_tools.seed_torch(rng)
        sizes = [problem.features.n_inputs, self.width, self.width, len(teacher.templates)]
        module = torch_tools.mlp(sizes).to(device)
        optimiser = torch_tools.AdamW(module.parameters())

        def learn(shown: Demonstrations) -> StudentPolicy:
            """Each iteration goes on from the weights of the last."""
            for step in range(self.steps if len(shown) else 0):
                cases = rng.integers(len(shown), size=self.batch)
                targets = tensor(self._targets(shown, cases), device)
                logits = module(tensor(shown.inputs[cases], device))
                progress = (step + 1) / (self.steps + 1)
                rate = self.rate * torch_tools.one_cycle(progress)
                optimiser.descend(torch.nn.functional.cross_entropy(logits, targets), rate)
            network = torch_tools.to_network(module)
            if not all(np.isfinite(weight).all() for weight in network.weights):
                raise TafaError("the student diverged: a weight is not finite; lower its rate")
            return StudentPolicy(
                problem.features, problem.prices, teacher.first, teacher.templates, network
            )

        return Agent(
            dagger(setup, shared, lam, learn, self.iterations, self.rows), shared.predictor
        )

    def _targets(self, shown: Demonstrations, cases: Array) -> Array:
        if self.temperature == 0:
            return shown.templates[cases]
        scores = np.nan_to_num(shown.scores[cases], posinf=1e9)
        # The floor keeps exp away from denormal numbers, which are slow.
        odds = np.exp(np.maximum((scores.min(axis=1)[:, None] - scores) / self.temperature, -30))
        return odds / odds.sum(axis=1, keepdims=True)


METHOD = TafaStudent
