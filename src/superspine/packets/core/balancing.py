"""Which of its next hops a switch sends a packet to."""

import numpy as np

from superspine.base.jit import JitRow, compiled, inlined
from superspine.packets.core.events import fraction, mix
from superspine.packets.core.layout import DATA, DLB, ECMP, FLOWLET, Sim

# Assumed: DLB takes queues that are within so much of each other as equally good.
BAND_BYTES = 8192
GOLDEN = 0x9E3779B9


@inlined
def choose(sim: Sim, node: int, group_number: int, packet: JitRow) -> int:
    state, group = sim.state[0], sim.groups[group_number]
    if group.size == 1:
        return int(sim.members[group.first].link)
    if state.balancing == DLB:
        return least_loaded(sim, group_number, packet.lossy)
    # Each switch has a salt of its own, and replies hash apart from their data.
    salt = np.uint64(2 * node + (packet.kind != DATA))
    bits = mix(sim.flows[packet.flow].entropy + salt)
    if state.balancing == FLOWLET:
        return _by_flowlet(sim, group_number, packet.lossy, bits)
    if state.balancing == ECMP:
        return int(sim.members[group.first + int(fraction(bits) * group.size)].link)
    return int(sim.members[_by_weight(sim, group, fraction(bits))].link)


@inlined
def _by_weight(sim: Sim, group: JitRow, point: float) -> int:
    if not group.uneven:
        return int(group.first + int(point * group.size))
    low, high = int(group.first), int(group.first + group.size - 1)
    while low < high:
        middle = (low + high) // 2
        if sim.members[middle].upto > point:
            high = middle
        else:
            low = middle + 1
    return low


@inlined
def _load_bytes(sim: Sim, link: int, lossy: int) -> int:
    queue = sim.queues[2 * link + lossy]
    return int(queue.asked + max(queue.bytes, queue.promised) + queue.paused * 2 * BAND_BYTES)


@compiled
def least_loaded(sim: Sim, group_number: int, lossy: int) -> int:
    """Spray by weight, and turn aside from a queue that is clearly longer than another."""
    group = sim.groups[group_number]
    # A golden-ratio sequence covers the weights more evenly than random draws would.
    group.turn += GOLDEN
    first = _by_weight(sim, group, float(group.turn >> 9) / 2.0**23)
    best, member = first, sim.members[first]
    least = (_load_bytes(sim, member.link, lossy) - BAND_BYTES) / member.share
    for step in range(1, group.size if least > 0 else 0):
        at = group.first + (first - group.first + step) % group.size
        load = _load_bytes(sim, sim.members[at].link, lossy) / sim.members[at].share
        if load < least:
            best, least = at, load
            if not load:
                break
    return int(sim.members[best].link)


@compiled
def _by_flowlet(sim: Sim, group_number: int, lossy: int, bits: np.uint64) -> int:
    """A flow keeps its path until it has been quiet for the gap. Flows can share an entry."""
    state, entry = sim.state[0], sim.flowlets[np.int64(bits >> np.uint64(1)) % len(sim.flowlets)]
    if entry.group != group_number + 1 or state.now - entry.seen_at > state.flowlet_ps:
        entry.group, entry.link = group_number + 1, least_loaded(sim, group_number, lossy)
    entry.seen_at = state.now
    return int(entry.link)
