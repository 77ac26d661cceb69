"""What the engine needs to know of the inside of a fabric, whatever its kind."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from superspine.base.arrays import Bools, Floats, Ints
from superspine.network.network import Trunk
from superspine.routing.bgp import Arcs, Choice, Hearing, Routes, ones
from superspine.routing.scaling import Scale
from superspine.routing.tiers import TOP, TierPolicy


@dataclass(frozen=True, eq=False)
class Drop:
    """Traffic that is lost."""

    devices: Ints
    leaves: Ints | None
    """The leaves it was for, or its prefixes' borders; None for the whole of the target fabric."""
    share: float
    """Of what its source sends to its target."""
    behind_aggregate: bool
    """Whether an aggregate drew it there; if not, the devices have no route at all."""
    attractors: Ints | None = None
    """The BAG switches that followed the aggregate."""


@dataclass(eq=False)
class EdgeLoads:
    """The loads and drops of 1 Gb/s from one fabric to another, or of a part of its way."""

    loads: dict[Arcs, Floats] = field(default_factory=dict)
    """The share of one link's full speed, for each arc."""
    drops: list[Drop] = field(default_factory=list)

    def add(self, arcs: Arcs, load: Floats) -> None:
        self.loads[arcs] = self.loads[arcs] + load if arcs in self.loads else load

    def include(self, part: "EdgeLoads") -> None:
        for arcs, load in part.loads.items():
            self.add(arcs, load)
        self.drops += part.drops


@dataclass(frozen=True, eq=False)
class FlowGraph:
    """Capacities for max-flow. Leaves are the first nodes, and top switches the last."""

    size: int
    leaves: int
    a: Ints
    b: Ints
    gbps: Floats


@dataclass(frozen=True, eq=False)
class OneRouter:
    """The router that a DSF or an existing fabric appears as, behind its top switches."""

    arcs: Arcs
    """From it to each top switch."""
    heard: Choice
    """What the top switches make of its routes."""


def one_router(bgp: TierPolicy, fabric: int, live: Bools, undrained: Bools) -> OneRouter:
    tops, counts = np.arange(len(live)), (live.astype(np.int64), undrained.astype(np.int64))
    arcs = Arcs(np.zeros_like(tops), tops, 1, len(tops), tops, *counts, ones(len(tops)), 0)
    heard = bgp.in_fabric(fabric, TOP).choose(arcs.reversed(), bgp.origin(fabric, 1, 0))
    return OneRouter(arcs, heard)


@dataclass(frozen=True, eq=False)
class Step:
    """Switches of a fabric that hear another fabric's prefix from those above them."""

    hearing: Hearing
    arcs: Arcs
    scale: Scale | None
    """Of what those above advertise."""
    trunk: Trunk | None
    """The links that the arcs stand for, if they are known."""

    def choose(self, above: Choice) -> Choice:
        return self.hearing.choose(self.arcs, above.scaled(self.scale))


class Interior(Protocol):
    """Leaves that routing cannot tell apart form one class."""

    classes: list[Ints]
    """Each class's leaves, as devices."""
    aggregate: Routes
    """What the top switches advertise for the aggregate."""
    specifics: list[Routes]
    """The same for one leaf of each class."""
    steps: list[Step]
    """From below the top switches down to where traffic starts."""

    @property
    def core(self) -> OneRouter | None: ...

    def attached(self, has_uplink: Bools) -> tuple[Bools, Bools]:
        """The classes with a physical path to an uplink, and the tops with one to a leaf."""

    def send(self, at_tops: Choice, shares: Floats, tally: EdgeLoads) -> Floats:
        """Carry each class's share of the traffic up; the flow that reaches each top."""

    def receive(self, flows: Floats, tally: EdgeLoads) -> None:
        """Carry the flow at each top down to the leaves. It has a row for each class."""

    def flow_graph(self) -> FlowGraph: ...
