"""Syn1 of the SEFA paper: a product of two features, or a sum of four squares."""

from dataclasses import dataclass

from tafa.data.datasets.syn import A, B, Syn


@dataclass(frozen=True)
class Syn1(Syn):
    branches = A, B


DATASET = Syn1
