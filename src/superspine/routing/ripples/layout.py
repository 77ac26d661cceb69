"""The flat tables that the compiled code works on.

A *link* is a bundle in one *direction*, and a direction's links lie switch by switch. A *node* is
one switch's route to one *prefix*, and a *layer* has a node for each switch of a row. A *block*
says that a layer hears an earlier one over a direction, and has a *port* for each node. A port's
links make *runs*, in which all carry alike; most ports have only one. Inside a fabric, one node
stands for all the switches that are like it.

Whatever starts with `base` holds the state before the failure that is being tried.
"""

from typing import NamedTuple

import numpy as np

from superspine.base.arrays import Bools, Floats, Ints
from superspine.routing.kernels import Records


def _record(floats: str, ints: str) -> np.dtype[np.void]:
    fields = [(name, "f8") for name in floats.split()] + [(name, "i8") for name in ints.split()]
    return np.dtype(fields)


# `first_switch` is its place in `first_link`, and `first_sender` its place in `first_hearer`.
# Its blocks are `users[first_user:stop_user]`.
DIRECTION = _record(
    floats="load_per_gbps base_peak",
    ints="first_switch switches first_sender first_user stop_user touched",
)
# Each of its flows is `factor` times the sum of the base flow and its change.
PREFIX = _record(floats="factor", ints="first_layer stop_layer touched")
# `entering_gbps` starts at each node. If `worst_rank` is not 0, a node with a worse rank might
# have no route, or take a detour that is not laid out. No failure changes a layer that is `given`.
LAYER = _record(
    floats="entering_gbps",
    ints="prefix first_node nodes first_block stop_block worst_rank given rerouted reflowed",
)
# Most fields say how its links are heard, and what a node advertises if its best path is here. A
# scale is a row of `bands`, or -1. `link_bytes` is a link's worth under the bottleneck rule.
BLOCK = _record(
    floats="each_bytes fixed_bytes divisor link_bytes",
    ints="layer above direction first_port rounding steps most_paths division_scale onward_scale",
)
NODE = _record(floats="value base_value", ints="rank base_rank")
# `state` has the cables that are live, times LIVE, and those that are also not drained.
LINK = np.dtype([(name, "i4") for name in ("state", "direction", "receiver")])
LIVE = 1 << 16
PORT = np.dtype([("first_run", "i4"), ("base_first_run", "i4")])
# It ends after `stop` of its port's links. Of its node's flow, each cable in use has `share`, and
# each link has `part`.
RUN = _record(floats="share part", ints="stop")
# A node's marks. The last is for those that hear it.
WAITS, REWEIGHTED, IS_NEWS = 1, 2, 4


class Graph(NamedTuple):
    directions: Records
    prefixes: Records
    layers: Records
    blocks: Records
    nodes: Records
    links: Records
    users: Ints
    first_link: Ints
    senders: Ints
    """For each link."""
    twins: Ints
    """Beside `first_link`: the first switch that hears the same senders in the same order."""
    first_hearer: Ints
    hearers: Ints
    """The switches that hear each sender."""
    bands: Floats
    """For each scale: the least sum of each band, and what is advertised for it."""
    base_flow: Floats
    change: Floats
    marks: Ints
    """These three are for each node."""
    ports: Records
    most: Floats
    base_most: Floats
    """For each port, the largest share in its runs."""
    runs: Records
    runs_used: Ints
    """By the base, and in all."""
    heard: Records
    stops: Ints
    bounds: Floats
    sums: Floats
    """These four are room to work in."""


class Failures(NamedTuple):
    """Failure `i` has the cables `start[i]:start[i + 1]`."""

    start: Ints
    links: Ints
    """Each cable's two."""
    drained: Bools
