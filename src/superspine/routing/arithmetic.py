"""How a router's own arithmetic departs from exact weights."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from superspine.design.arrays import Floats

Speaker = tuple[int, int]
"""Switches that advertise alike: (fabric, row), or (-1, site) for a BAG layer."""

BAG = -1
UNLIMITED = 2**30


@dataclass(frozen=True)
class Rule:
    """How a switch turns its multipaths into a next-hop group."""

    rounding: Literal["exact", "share-of-sum", "share-of-largest"] = "exact"
    steps: int = 0
    """The weight of the sum or of the largest, before rounding down."""
    max_paths: int = UNLIMITED


@dataclass(frozen=True)
class Scale:
    """Advertise a sum as a whole number from 1 to `levels`, reaching `levels` at `full`."""

    full: int
    levels: int

    def apply(self, total: Floats) -> Floats:
        return np.asarray(
            np.clip((total * self.levels * 2 + self.full) // (2 * self.full), 1, self.levels)
        )

    def least_total(self, level: int) -> int:
        return -(-(2 * level - 1) * self.full // (2 * self.levels))


@dataclass(frozen=True)
class Arithmetic:
    bag: Rule = Rule()
    fabric: Rule = Rule()
    scales: dict[tuple[Speaker, int], Scale] = field(default_factory=dict)
    """By who advertises, and the fabric whose prefix it is."""

    def advertised(self, speaker: Speaker, fabric: int, total: Floats) -> Floats:
        scale = self.scales.get((speaker, fabric))
        return total if scale is None else scale.apply(total)


EXACT = Arithmetic()
