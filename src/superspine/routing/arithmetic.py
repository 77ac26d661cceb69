"""How a router's own arithmetic departs from exact weights."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from superspine.base.arrays import Floats
from superspine.spec.catalog.platforms import Rounding

Speaker = tuple[Literal["bag", "down", "up"], int, int]
"""Switches that advertise alike. One of:
- "bag", a site, and the site that the route was heard from, or its own;
- "down", a fabric, and a row that passes remote routes down;
- "up", a fabric, and 0: its top switches, for its aggregate.
"""

UNLIMITED = 2**30
# One unit of link bandwidth is 1 Mb/s.
UPLINK_UNITS = 8


@dataclass(frozen=True)
class Rule:
    """How a switch turns its multipaths into a next-hop group."""

    rounding: Rounding = "exact"
    steps: int = 0
    """The weight of the sum or of the largest, before rounding down."""
    max_paths: int = UNLIMITED


@dataclass(frozen=True)
class Scale:
    """Advertise a sum divided by `divisor`, to six binary digits, from 1 up to `most`."""

    divisor: int
    most: int

    @cached_property
    def bands(self) -> list[tuple[int, int]]:
        """Each band's least sum, and what is advertised for it."""
        bands, value = [(0, 1)], 1
        while (following := value + max(1, (1 << value.bit_length()) // 64)) <= self.most:
            bands.append((((value + following) * self.divisor + 1) // 2, following))
            value = following
        return bands

    def apply(self, total: Floats) -> Floats:
        least, values = np.array(self.bands, np.float64).T
        return np.asarray(values[least.searchsorted(total, side="right") - 1])


@dataclass(frozen=True)
class Arithmetic:
    bag: Rule = Rule()
    fabric: Rule = Rule()
    core: Rule = Rule()
    """A DSF as one router."""
    scales: dict[Speaker, Scale] = field(default_factory=dict)
    uplink_units: int = 1
    """What a top switch advertises on one uplink. More than 1 leaves digits for dividing."""

    def advertised(self, speaker: Speaker, total: Floats) -> Floats:
        scale = self.scales.get(speaker)
        return total if scale is None else scale.apply(total)


EXACT = Arithmetic()
