"""The tables that the core works on.

A packet is always in exactly one list: a queue, a FIFO of pending events, or the free list. Timers,
PFC frames and credits are packets too.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

NEVER = 2**62
PS_PER_S = 10**12
LOSSLESS, LOSSY = 0, 1

# What a packet is.
DATA, ACK, NACK, CNP, CELL = range(5)
# What happens to it next. Those from START on are timers.
SENT, ARRIVE, PAUSE, RESUME, REQUEST, CREDIT, START, PACE, TIMEOUT, WATCHDOG = range(10)
# How a switch chooses among its next hops.
ECMP, WEIGHTED, FLOWLET, DLB = range(4)
DROP_CAUSES = ("headroom", "shared_buffer", "lossy_queue", "watchdog", "no_route")
NO_HEADROOM, NO_SHARED, LOSSY_FULL, FLUSHED, NO_ROUTE = range(5)
# Why the loop returned.
FINISHED, AT_TIME, NEEDS_ROOM, STALLED, SPENT = range(5)


def _record(**fields: str) -> np.dtype[Any]:
    """Each keyword is a NumPy type, with the names of the fields that have it."""
    return np.dtype(
        [(n, kind) for kind, names in fields.items() for n in names.split()], align=True
    )


# `dst` is a host, or a cell's column of the routes. `ingress` is the link it is counted against.
# In a FIFO, `later` is a packet a few places on.
PACKET = _record(
    i8="time",
    i4="next later flow seq dst link ingress",
    u2="size cells",
    u1="kind event lossy marked",
)
# One direction of a cable, with the PFC state of the port at its far end.
LINK = _record(
    f8="ps_per_byte",
    i8="held headroom_used xon xoff headroom peak",
    i4="source target data_size",
    u1="wire_fifo pause_fifo data_fifo ack_fifo busy turn pausing from_host to_host",
)
# Two for each link, lossless and lossy. `waiting` lists a host's flows, or a DSF port's VOQs.
# What every packet needs comes first, to share a cache line.
QUEUE = _record(
    i4="head tail waiting_head waiting_tail",
    u1="paused watched",
    i8="bytes peak asked flush_until promised paused_at paused_ps",
)
# `dsf` is the scheduled fabric that a switch is an edge of, and `edge` its number among all edges.
NODE = _record(
    f8="alpha",
    i8="shared used peak ecn_min ecn_max credit_bytes credit_ps",
    i4="column dsf edge cell_column",
    u1="credit_fifo",
)
HOST = _record(i4="leaf uplink")
GROUP = _record(i4="first size", u4="turn", u1="uneven")
# `upto` is the share of the group's weight up to and with this member.
MEMBER = _record(f4="share upto", i4="link")
# Packets that wait for a credit, their requests at the far end, and those that are crossing.
VOQ = _record(i8="bytes", i4="head tail asks_head asks_tail out_head out_tail next queue")
FLOWLET_ENTRY = _record(i8="seen_at", i4="link group")
FLOW = _record(
    f8="rate target alpha",
    i8="bytes start_at finish_at progress_at send_at cut_at grown_at notified_at marks",
    u8="entropy",
    i4="src dst packets next_seq highest acked expected last_seq unacked next waits"
    " after_sent after_received retries stage",
    u1="lossy listed timed nacked done",
)
# `behind` is the first of its packets that has no `later` yet.
FIFO = _record(i4="head tail behind size")
TIMER = _record(i8="time order", i4="packet")
# The run's result reports these under the same names.
COUNTERS = (
    "data_packet_hops sent_bytes delivered_bytes dropped_bytes discarded_bytes control_bytes"
    " retransmitted_packets timeouts reordered_packets most_reorder_packets pauses ecn_marks cnps"
    " watchdog_trips"
)

STATE = _record(
    f8="lossy_alpha ecn_probability",
    i8=f"{COUNTERS} version now order moving paused unfinished most_hops timeout_ps watchdog_ps"
    " restore_ps flowlet_ps response_ps",
    u8="seed random",
    i4="free spare timers payload header ack_size ack_every cell columns dsf_queues",
    u1="balancing dcqcn reorders control_lossy pause_on_full has_lossy told_stall",
)


class Sim(NamedTuple):
    state: NDArray[Any]
    drops: NDArray[np.int64]
    packets: NDArray[Any]
    heap: NDArray[Any]
    fifos: NDArray[Any]
    fifo_ps: NDArray[np.int64]
    due: NDArray[np.int64]
    """When each FIFO's first event is. FIFO 0 is the heap."""
    links: NDArray[Any]
    queues: NDArray[Any]
    nodes: NDArray[Any]
    hosts: NDArray[Any]
    routes: NDArray[np.int32]
    """A group for each switch and column."""
    groups: NDArray[Any]
    members: NDArray[Any]
    voqs: NDArray[Any]
    voq_column: NDArray[np.int32]
    """For each link that leaves a DSF, its number among those."""
    flowlets: NDArray[Any]
    flows: NDArray[Any]
    received: NDArray[np.uint8]
    """One mark for each packet of each flow, where NICs put packets back in order."""
