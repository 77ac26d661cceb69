"""What each entry gets when they all run at once.

All grow from 0 in proportion to their needs. One stops at its limit, or when a link that it uses
is full, and the rest go on.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from superspine.base.arrays import Bools
from superspine.routing.bgp import Arcs
from superspine.routing.carried import Carried, LinkLoads, rounded
from superspine.routing.interior import EdgeLoads
from superspine.spec.traffic import Entry

SAME_LOAD = 1 - 1e-9


@dataclass(frozen=True, eq=False)
class Fullest:
    """Of the links that an entry uses."""

    load: float
    links: dict[Arcs, Bools]


@dataclass(frozen=True, eq=False)
class Share:
    level: float
    """What it gets, over its need."""
    fullest: Fullest | None = None
    """When it stopped; None if it sends nothing."""


def share_out(carried: Carried, limits: Mapping[Entry, float] | None = None) -> dict[Entry, Share]:
    """`limits` has the level at which each stops: by default 1, or 0 if it has lost a fabric."""
    if limits is None:
        limits = {entry: 0 if carried.lost(entry) else 1 for entry in carried.parts}
    shares, growing = {}, {}
    for entry, parts in carried.parts.items():
        if carried.drops_some(entry) or not limits[entry]:
            shares[entry] = Share(0)
        elif not parts:
            shares[entry] = Share(limits[entry])
        else:
            growing[entry] = carried.loads_of(entry)

    stopped = EdgeLoads()
    while growing:
        rising = EdgeLoads()
        for loads in growing.values():
            rising.include(EdgeLoads(loads))
        level = min(_room(rising.loads, stopped.loads), *(limits[entry] for entry in growing))
        now = {
            arcs: load * level + stopped.loads.get(arcs, 0) for arcs, load in rising.loads.items()
        }
        for entry, loads in list(growing.items()):
            fullest = _fullest(loads, now)
            if fullest.load >= SAME_LOAD or level >= limits[entry]:
                shares[entry] = Share(rounded(level), fullest)
                for arcs, load in growing.pop(entry).items():
                    stopped.add(arcs, load * level)
    return {entry: shares[entry] for entry in carried.parts}


def _room(rising: LinkLoads, stopped: LinkLoads) -> float:
    """The level at which the next link fills."""
    level = math.inf
    for arcs, load in rising.items():
        free = np.broadcast_to(1 - stopped.get(arcs, 0.0), load.shape)
        level = (free[load > 0] / load[load > 0]).min(initial=level)
    return float(level)


def _fullest(own: LinkLoads, total: LinkLoads) -> Fullest:
    used = {arcs: total[arcs] * (load > 0) for arcs, load in own.items()}
    peak = float(max(load.max() for load in used.values()))
    links = {arcs: load >= peak * SAME_LOAD for arcs, load in used.items()}
    return Fullest(peak, {arcs: full for arcs, full in links.items() if full.any()})
