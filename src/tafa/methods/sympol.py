"""SYMPOL (Marton et al., 2025): a hard tree trained directly with PPO, by straight-through steps.

docs/methods.md lists the departures from the official code.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tafa.core import Agent, Look, Method, Problem, Setup, setting
from tafa.evaluation.first_feature import first_feature
from tafa.networks.torch_tools import AdamW, to_numpy, torch
from tafa.trainers import ppo
from tafa.trees.differentiable import complete_size, leaf_weights
from tafa.trees.policy import TreePolicy
from tafa.trees.pruning import prune
from tafa.trees.tree import complete_tree, ranking

INITIAL_SPREAD = 0.05


@dataclass(frozen=True)
class Sympol(ppo.PPOSettings, Method):
    max_leaves: int = setting(8, minimum=2)  # rounded down to a power of two
    leaf_rate_factor: float = setting(1.0, exclusiveMinimum=0)  # the leaves learn this much faster
    weight_decay: float = setting(1e-4, minimum=0)  # of the input scores and the leaves

    look = Look("#999933", "p", place=12)
    is_slow_per_lam = True

    def fit(self, setup: Setup, shared: None, lam: float) -> Agent:
        first = first_feature(setup, lam)
        actor = HardActor(setup.problem, first, self, setup.rng("sympol"))
        ppo.train(actor, setup, lam, first, self)
        return Agent(prune(actor.policy(), setup.problem), setup.predictor)


class HardActor(ppo.Actor):
    """Each node tests the input with its highest score against its threshold for that input."""

    weights: torch.nn.ParameterDict

    def __init__(
        self, problem: Problem, first: int, settings: Sympol, rng: np.random.Generator
    ) -> None:
        self.problem, self.first, self.settings = problem, first, settings
        features, leaves = problem.features, complete_size(settings.max_leaves)
        scores, thresholds = rng.normal(0, INITIAL_SPREAD, (2, leaves - 1, features.n_inputs))
        x, counts = problem.train.x, problem.train.counts[:, None]
        present = np.maximum((counts * ~np.isnan(x)).sum(axis=0), 1e-300)
        thresholds[:, : x.shape[1]] += np.nansum(counts * x, axis=0) / present
        thresholds[:, x.shape[1] :] += 0.5
        logits = rng.normal(0, INITIAL_SPREAD, (leaves, len(features) + 1))
        logits[:, -1] += settings.stop_bias
        start = {"scores": scores, "thresholds": thresholds, "leaves": logits}
        self.weights = torch.nn.ParameterDict(
            {name: torch.tensor(value, dtype=torch.float32) for name, value in start.items()}
        )

    def logits(self, inputs: torch.Tensor) -> torch.Tensor:
        scores, thresholds = self.weights["scores"], self.weights["thresholds"]
        tested = torch.zeros_like(scores).scatter_(1, scores.argmax(dim=1, keepdim=True), 1)
        if torch.is_grad_enabled():
            tested = _straight_through(tested, entmax_tangent(scores))
        margin = (tested * thresholds).sum(dim=1, keepdim=True) - tested @ inputs.T
        left = (margin >= 0).float()
        if torch.is_grad_enabled():
            left = _straight_through(left, 0.5 * torch.nn.functional.softsign(margin))
        return leaf_weights(left).T @ self.weights["leaves"]

    def optimisers(self) -> dict[AdamW, float]:
        decay = self.settings.weight_decay
        return {
            AdamW([self.weights["thresholds"]]): 1,
            AdamW([self.weights["scores"]], decay): 1,
            AdamW([self.weights["leaves"]], decay): self.settings.leaf_rate_factor,
        }

    def policy(self) -> TreePolicy:
        w = {name: to_numpy(value) for name, value in self.weights.items()}
        columns = w["scores"].argmax(axis=1)
        thresholds = w["thresholds"][np.arange(len(columns)), columns]
        leaves = [ranking(logits) for logits in w["leaves"]]
        tree = complete_tree(columns, thresholds, np.zeros(len(columns), bool), leaves)
        return TreePolicy(self.problem.features, self.problem.prices, self.first, [tree])


def entmax(scores: torch.Tensor) -> torch.Tensor:
    """entmax₁.₅ of each row: max(score / 2 − τ, 0)², with the τ that makes it sum to 1."""
    halves = (scores - scores.amax(dim=1, keepdim=True)) / 2
    ordered = halves.sort(dim=1, descending=True).values
    sizes = torch.arange(1, scores.shape[1] + 1, device=scores.device)
    mean, mean_square = ordered.cumsum(dim=1) / sizes, (ordered**2).cumsum(dim=1) / sizes
    taus = mean - (1 / sizes - mean_square + mean**2).clamp(min=0).sqrt()
    support = (taus <= ordered).sum(dim=1, keepdim=True).clamp(min=1)
    return (halves - taus.gather(1, support - 1)).clamp(min=0) ** 2


def entmax_tangent(scores: torch.Tensor) -> torch.Tensor:
    """A linear function of the scores that has the gradient of `entmax` there."""
    roots = entmax(scores.detach()).sqrt()
    mean = (roots * scores).sum(dim=1, keepdim=True) / roots.sum(dim=1, keepdim=True)
    return roots * (scores - mean)


def _straight_through(value: torch.Tensor, gradient_of: torch.Tensor) -> torch.Tensor:
    return value + (gradient_of - gradient_of.detach())


METHOD = Sympol
