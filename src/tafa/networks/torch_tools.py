"""Building, feeding and exporting torch networks.

Import `torch` from here: it loads on first use, so a module can hold both its training and its
policy while the jobs that only decide never pay for the import, and need not have it installed.
"""

from __future__ import annotations

import importlib
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from tafa.core import Array, TafaError, Task
from tafa.networks.network import Network

if TYPE_CHECKING:
    import torch as torch
else:

    class _LazyTorch:
        def __getattr__(self, name):
            if name.startswith("__"):
                raise AttributeError(name)
            value = getattr(_import_torch(), name)
            setattr(self, name, value)
            return value

    torch = _LazyTorch()

_ONE_AT_A_TIME = threading.RLock()  # all threads draw from the same generator of torch


def _import_torch() -> Any:
    try:
        return importlib.import_module("torch")
    except ImportError as error:
        raise TafaError(
            f"this method or predictor is trained with torch, which cannot be imported ({error}). "
            'Run `pip install torch`, or `pip install ".[torch]"` in a clone of tafa',
            code="missing_package",
            package="torch",
        ) from error


def torch_device(name: str) -> torch.device:
    """`cpu`, `cuda`, `cuda:N`, `mps`, or `auto` for CUDA where there is one."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise TafaError(f"device '{name}' cannot be used: {str(error).splitlines()[0]}") from error


@contextmanager
def isolated() -> Iterator[None]:
    """Train inside this, on one thread. It leaves the caller's settings of torch as they were."""
    with _ONE_AT_A_TIME, torch.random.fork_rng(devices=[]):
        was_flushing, threads = sys.float_info.min / 2 == 0, torch.get_num_threads()
        # An optimiser's moments decay into denormal numbers, which slow a CPU tenfold.
        torch.set_flush_denormal(True)
        torch.set_num_threads(1)  # more would change the rounding, and these networks are small
        try:
            yield
        finally:
            torch.set_flush_denormal(was_flushing)
            torch.set_num_threads(threads)


def seed_torch(rng: np.random.Generator, device: str = "cpu") -> None:
    """An accelerator's generator is seeded only by a fit that asks for an accelerator."""
    (torch.default_generator if device == "cpu" else torch).manual_seed(int(rng.integers(2**62)))


def tensor(array: Array, device: torch.device) -> torch.Tensor:
    """Floats become float32; other types are kept."""
    dtype = np.float32 if array.dtype.kind == "f" else None
    return torch.from_numpy(np.require(array, dtype, ["C", "W"])).to(device)


def to_numpy(values: torch.Tensor) -> Array:
    return values.detach().cpu().numpy().copy()


def mlp(sizes: Sequence[int]) -> torch.nn.Sequential:
    """Dense layers with a ReLU between each two."""
    layers: list[torch.nn.Module] = []
    for inputs, outputs in pairwise(sizes):
        layers += [torch.nn.Linear(inputs, outputs), torch.nn.ReLU()]
    return torch.nn.Sequential(*layers[:-1])


def to_network(*modules: torch.nn.Module) -> Network:
    """Export the dense layers of the modules, one after the other."""
    layers = [m for module in modules for m in module.modules() if isinstance(m, torch.nn.Linear)]
    return Network(
        [to_numpy(layer.weight.T) for layer in layers], [to_numpy(layer.bias) for layer in layers]
    )


def from_network(network: Network) -> torch.nn.Sequential:
    module = mlp([len(network.weights[0]), *map(len, network.biases)])
    layers = [layer for layer in module if isinstance(layer, torch.nn.Linear)]
    with torch.no_grad():
        for layer, weight, bias in zip(layers, network.weights, network.biases, strict=True):
            layer.weight.copy_(torch.tensor(weight.T))
            layer.bias.copy_(torch.tensor(bias))
    return module


def clip_gradients(parameters: Iterable[Any], norm: float) -> None:
    """Torch's kernel for many tensors at once is much quicker, but some devices lack it."""
    listed = list(parameters)
    torch.nn.utils.clip_grad_norm_(listed, norm, foreach=listed[0].device.type in ("cpu", "cuda"))


class AdamW:
    """torch's fused step without its Optimizer class, whose imports cost every job two seconds."""

    def __init__(self, parameters: Iterable[Any], weight_decay: float = 0) -> None:
        self.parameters, self.weight_decay = list(parameters), weight_decay
        # For each parameter: the mean gradient, its mean square, and the steps taken.
        self.moments = [
            [torch.zeros_like(p), torch.zeros_like(p), p.new_zeros(())] for p in self.parameters
        ]

    def descend(self, loss: torch.Tensor, rate: float) -> None:
        loss.backward()
        self.step(rate)

    def step(self, rate: float) -> None:
        """Apply the gradients, and clear them."""
        from torch.optim.adamw import adamw

        parameters = [p for p in self.parameters if p.grad is not None]
        pairs = zip(self.parameters, self.moments, strict=True)
        moments = [moment for p, moment in pairs if p.grad is not None]
        means, squares, steps = ([moment[i] for moment in moments] for i in range(3))
        with torch.no_grad():
            adamw(
                parameters,
                [p.grad for p in parameters],
                means,
                squares,
                max_exp_avg_sqs=[],
                state_steps=steps,
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.999,
                lr=rate,
                weight_decay=self.weight_decay,
                eps=1e-8,
                maximize=False,
            )
        for parameter in parameters:
            parameter.grad = None


def task_loss(task: Task, raw: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    """`Task.loss` per row, from a network's raw outputs."""
    if task.is_regression:
        return (raw[:, 0] - y) ** 2
    return torch.nn.functional.cross_entropy(raw, y, reduction="none")


def training_loss(task: Task, raw: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    """The mean task loss. For regression a second term teaches the variance, not the mean."""
    loss = task_loss(task, raw, y)
    if task.is_regression:
        log_variance = raw[:, 1].clamp(-12, 12)
        loss = loss + 0.1 * (log_variance + loss.detach() * torch.exp(-log_variance))
    return loss.mean()


def one_cycle(progress: float) -> float:
    """A learning rate's factor: a short warm-up, then a straight line down to 0."""
    return min(progress / 0.05, (1 - progress) / 0.95)
