"""Syn3 of the SEFA paper: a sum of four squares, or a sum of four unlike terms."""

from dataclasses import dataclass

from tafa.data.datasets.syn import B, C, Syn


@dataclass(frozen=True)
class Syn3(Syn):
    branches = B, C


DATASET = Syn3
