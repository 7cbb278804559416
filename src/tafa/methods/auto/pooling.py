"""The mean of the folds, which is what a model holds. So it has learnt from every row."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tafa.core import Array, Predictor
from tafa.methods.auto.members import Member
from tafa.methods.auto.rules import BY_ABSENCE
from tafa.networks.network import Network
from tafa.runtime.committee import Inputs
from tafa.runtime.linear import Gaussian
from tafa.runtime.trees import BoostedTrees


def pooled(members: list[Member]) -> Member:
    if len(members) == 1:
        return members[0]
    values = [member.values for member in members]
    inputs, places = _united([each.guide.inputs for each in values])
    answering = _stacked([each.guide.network for each in values], places, len(inputs.source))
    valuing = _stacked([each.network for each in values], places, len(inputs.source))
    guide = replace(values[0].guide, inputs=inputs, network=answering)
    others = zip(*(member.answers[1:] for member in members), strict=True)
    return Member(
        replace(values[0], guide=guide, network=valuing),
        [guide, *map(mean_of, others)],
        _most_typical([member.orders for member in members], len(inputs.features)),
    )


def mean_of(models: Sequence[Any]) -> Predictor:
    """Return the mean of some linear models, or of some boosted ones."""
    if not isinstance(models[0], Gaussian):
        return BoostedTrees.mean_of(list(models))
    names = "centre", "effects", "covariance", "baseline"
    means = {name: np.mean([getattr(each, name) for each in models], axis=0) for name in names}
    return replace(models[0], **means)


def _most_typical(orders: list[Array], features: int) -> Array:
    """Return the orders of the fold that agrees best with the others, above all on how to start.

    A vote would put two substitutes side by side, in a set that no fold has tried.
    """
    merits = np.zeros((len(orders), features))
    for merit, own in zip(merits, orders, strict=True):
        merit[own[BY_ABSENCE]] = 1 / np.arange(1, own.shape[1] + 1) ** 0.5
    return orders[(merits @ merits.sum(axis=0)).argmax()]


def _united(inputs: list[Inputs]) -> tuple[Inputs, list[Array]]:
    """Return all the inputs that some fold has, and where each fold's own stand among them."""
    tables = [np.column_stack([x.source, x.slope, x.low, x.high]) for x in inputs]
    united, places = np.unique(np.vstack(tables), axis=0, return_inverse=True)
    ends = np.cumsum([len(table) for table in tables])
    return Inputs.of(inputs[0].features, united), np.split(places.ravel(), ends[:-1])


def _stacked(networks: list[Network], places: list[Array], width: int) -> Network:
    """A member gives no weight to the inputs that only others have."""
    weights = []
    for network, own in zip(networks, places, strict=True):
        (first,), *later = network.weights
        spread = np.zeros((width, first.shape[1]), np.float32)
        spread[own] = first[: len(own)]
        weights.append([np.vstack([spread, first[len(own) :]])[None], *later])
    biases = [network.biases for network in networks]
    return Network(
        [np.concatenate(layer) for layer in zip(*weights, strict=True)],
        [np.concatenate(layer) for layer in zip(*biases, strict=True)],
    )
