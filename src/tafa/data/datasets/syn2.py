"""Syn2 of the SEFA paper: a product of two features, or a sum of four unlike terms."""

from dataclasses import dataclass

from tafa.data.datasets.syn import A, C, Syn


@dataclass(frozen=True)
class Syn2(Syn):
    branches = A, C


DATASET = Syn2
