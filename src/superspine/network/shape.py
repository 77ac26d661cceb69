"""The inside of a fabric: rows of switches, and the tiers of links between them."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Literal

import numpy as np

from superspine.base.arrays import Ints

Role = Literal["rtsw", "ftsw", "stsw", "ctsw", "rdsw", "fdsw", "sdsw", "edsw", "bag", "border"]


@dataclass(frozen=True)
class Row:
    """Like switches in `groups` groups of `size`, such as the leaves of each pod."""

    role: Role
    groups: int
    size: int
    model: str
    label: str
    """A switch's name after the fabric's, with `{group}` and `{index}` to fill in."""
    group_is: Literal["pod", "plane"] | None = None

    @property
    def count(self) -> int:
        return self.groups * self.size

    def names(self, owner: str) -> list[str]:
        positions = product(range(1, self.groups + 1), range(1, self.size + 1))
        return [f"{owner}-{self.label.format(group=g, index=i)}" for g, i in positions]


@dataclass(frozen=True)
class Tier:
    """A bundle of `links` from each lower switch to each of its upper neighbours."""

    lower: Row
    upper: Row
    neighbours: Literal["own-group", "own-plane", "all"]
    links: int
    gbps: int

    @property
    def fan_up(self) -> int:
        return self.upper.size

    @property
    def bundles(self) -> int:
        return self.lower.count * self.fan_up

    @property
    def fan_down(self) -> int:
        return self.bundles // self.upper.count

    @cached_property
    def ends(self) -> tuple[Ints, Ints]:
        """Each bundle's lower and upper switch, as positions in their rows."""
        lower, upper = np.divmod(np.arange(self.bundles), self.fan_up)
        group, index = np.divmod(lower, self.lower.size)
        if self.neighbours == "own-group":
            upper += group * self.upper.size
        elif self.neighbours == "own-plane":
            upper += index * self.upper.size
        return lower, upper


@dataclass(frozen=True)
class BorderSwitch:
    name: str
    number: int
    """From 0. With a lock, one that was removed leaves its number unused."""
    asn: int
    ports: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Shape:
    kind: str
    rows: tuple[Row, ...]
    """From the leaves to the row that faces the BAG layer."""
    tiers: tuple[Tier, ...]
    leaf_gpus: Ints
    gpu_gbps: float
    uplink_gbps: int
    borders: tuple[BorderSwitch, ...] = ()
    """All that is known of an existing fabric."""

    @property
    def one_router(self) -> bool:
        """Whether BGP sees only its top switches, with one router behind them."""
        return self.kind in ("dsf", "existing")

    def names(self, owner: str, row: Row) -> list[str]:
        return [border.name for border in self.borders] or row.names(owner)

    @property
    def leaves(self) -> Row:
        return self.rows[0]

    @property
    def tops(self) -> Row:
        return self.rows[-1]

    @property
    def gpus(self) -> int:
        return int(self.leaf_gpus.sum())

    @property
    def switches(self) -> int:
        return sum(row.count for row in self.rows)

    def first(self, row: Row) -> int:
        """The position of the row's first switch among the fabric's."""
        return sum(before.count for before in self.rows[: self.rows.index(row)])
