"""The inside of a fabric: rows of switches, and the tiers of links between them."""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import ClassVar, Literal

import numpy as np

from superspine.base.arrays import Ints, even_shares
from superspine.spec.fabric_types import FabricType, Prefix
from superspine.spec.fields import Edit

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
class Grid:
    """A site's BAG switches, numbered `plane * per_plane + index`."""

    planes: int
    per_plane: int

    @property
    def count(self) -> int:
        return self.planes * self.per_plane

    def row(self, model: str = "") -> Row:
        return Row("bag", self.planes, self.per_plane, model, "bag-{group}-{index}", "plane")

    def dealt(self, turn: Ints) -> Ints:
        """Who takes the `turn`-th of anything, if each plane gets one before any gets two."""
        index, plane = np.divmod(turn % self.count, self.planes)
        return np.asarray(plane * self.per_plane + index)

    def striped(self, parts: int) -> Ints:
        """Each switch's hall or feed, from 1: even within each plane, and over the site."""
        turn = np.arange(self.count)
        part = np.empty(self.count, np.int64)
        part[self.dealt(turn)] = (turn + turn // math.lcm(self.planes, parts)) % parts + 1
        return part


@dataclass(frozen=True)
class BorderSwitch:
    name: str
    number: int
    """From 0. With a lock, one that was removed leaves its number unused."""
    asn: int
    ports: tuple[str, ...]
    plane: int
    """In its hall, from 0."""
    prefixes: tuple[Prefix, ...]
    """All that it advertises."""


@dataclass(frozen=True, eq=False)
class Shape(ABC):
    """All that differs by kind of fabric. `design/kinds.py` has a subclass for each kind."""

    row_count: ClassVar[int]
    scheduled: ClassVar[bool] = False
    """Whether its inner links carry scheduled cells, in place of Ethernet."""
    opaque: ClassVar[bool] = False
    """Whether it was built by others, and is known only by its border switches."""
    sprays: ClassVar[bool] = False
    """Whether its switches are taken to balance packet by packet, with DLB."""
    tops_serve_planes: ClassVar[bool] = False
    """Whether top switch k of each group is wired to BAG plane k alone."""
    fixed_rows: ClassVar[dict[int, str]] = {}
    """The rows whose group size sets where neighbours' ports start, each with its key."""

    spec: FabricType
    rows: tuple[Row, ...]
    """From the leaves to the row that faces the BAG layer."""
    tiers: tuple[Tier, ...]
    leaf_gpus: Ints
    gpu_gbps: float
    uplink_gbps: int
    inner_length_m: float = 0
    rails: int = 1
    rack_gpus: int | None = None
    borders: tuple[BorderSwitch, ...] = ()
    prefixes: tuple[Prefix, ...] = ()
    """Those that it has already, and so does not take from the region's pools."""

    @abstractmethod
    def count_uplinks(self, grid: Grid) -> int: ...

    @abstractmethod
    def smallest(self, uplinks_per_top: int) -> dict[str, Edit]:
        """The keys that shrink its type to two of everything, for the lab."""

    def facing_tops(self, grid: Grid) -> int:
        """How many of its top switches can have uplinks."""
        return self.tops.count

    def uplink_ends(self, total: int, grid: Grid) -> tuple[Ints, Ints]:
        """Each uplink's top switch and BAG switch."""
        tops = np.repeat(np.arange(self.tops.count), even_shares(total, self.tops.count))
        return tops, grid.dealt(np.arange(total))

    def bag_partners(self, top: int, grid: Grid) -> Ints:
        """The BAG switches that a new uplink of that top switch may go to."""
        return grid.dealt(np.arange(grid.count))

    def inner_end(self, tier: Tier) -> int:
        """The tier's end that is nearer the GPUs. In a DSF's edge pod that is the upper one."""
        return int(self.rows.index(tier.lower) > self.rows.index(tier.upper))

    @cached_property
    def sides(self) -> Ints:
        """For each top switch, a number that it shares with those that can stand in for it."""
        looks = [(border.plane, frozenset(border.prefixes)) for border in self.borders]
        distinct = list(dict.fromkeys(looks))
        return np.array([distinct.index(look) for look in looks] or [0] * self.tops.count)

    def advertisers(self, families: Collection[int]) -> dict[tuple[int, ...], list[Prefix]]:
        """An existing fabric's routed prefixes, by the borders that advertise them."""
        found: dict[tuple[int, ...], list[Prefix]] = {}
        for prefix in self.prefixes:
            if prefix.version in families:
                borders = [at for at, own in enumerate(self.borders) if prefix in own.prefixes]
                found.setdefault(tuple(borders), []).append(prefix)
        return found

    @property
    def one_router(self) -> bool:
        """Whether BGP sees only its top switches, with one router behind them."""
        return self.scheduled or self.opaque

    def names(self, owner: str, row: Row) -> list[str]:
        return [border.name for border in self.borders] or row.names(owner)

    @property
    def leaves(self) -> Row:
        return self.rows[0]

    @property
    def tops(self) -> Row:
        return self.rows[-1]

    @cached_property
    def gpus(self) -> int:
        return int(self.leaf_gpus.sum())

    @property
    def switches(self) -> int:
        return sum(row.count for row in self.rows)

    def first(self, row: Row) -> int:
        """The position of the row's first switch among the fabric's."""
        return sum(before.count for before in self.rows[: self.rows.index(row)])
