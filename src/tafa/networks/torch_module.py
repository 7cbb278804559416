"""A torch module that can be stored in a policy or a predictor. Importing this needs torch."""

from copy import copy
from dataclasses import dataclass, field
from typing import Self

from tafa.core import Array
from tafa.networks.torch_tools import to_numpy, torch


@dataclass(eq=False, repr=False)
class TorchModule(torch.nn.Module):
    """Subclass it as a storable dataclass, whose fields are all that `build` needs.

    A file then holds those fields and the weights, and no code. It is loaded onto the processor,
    in evaluation mode.
    """

    stored_weights: dict[str, Array] | None = field(default=None, kw_only=True, repr=False)

    def build(self) -> None:
        """Make the layers, as the constructor of any other module would."""
        raise NotImplementedError

    def __post_init__(self) -> None:
        super().__init__()
        weights, self.stored_weights = self.stored_weights, None
        # Loading must not move the random numbers of whoever loads.
        with torch.random.fork_rng(devices=[], enabled=weights is not None):
            self.build()
        if weights is not None:
            self.load_state_dict({name: torch.tensor(each) for name, each in weights.items()})
            self.eval()

    def for_storage(self) -> Self:
        stored = copy(self)
        stored.stored_weights = {name: to_numpy(each) for name, each in self.state_dict().items()}
        return stored
