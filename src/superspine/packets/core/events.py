"""The event list, the pool of packets, and random numbers.

Events with one delay fall due in the order that they were made. So each common delay has a plain
FIFO, and only odd delays need the heap.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from superspine.base.jit import JitRow, compiled, inlined
from superspine.packets.core.layout import ARRIVE, CELL, NEVER, SENT, START, Sim
from superspine.packets.core.prefetch import prefetch

# Places in a FIFO between two stages of fetching.
LOOK_AHEAD = 4


@inlined
def allocate(sim: Sim) -> int:
    state = sim.state[0]
    at = int(state.free)
    state.free = sim.packets[at].next
    state.spare -= 1
    return at


@inlined
def release(sim: Sim, at: int) -> None:
    state = sim.state[0]
    sim.packets[at].next = state.free
    state.free = at
    state.spare += 1


@inlined
def append(sim: Sim, head: int, tail: int, at: int) -> int:
    """Put a packet last in a list; the list's head."""
    sim.packets[at].next = -1
    if head < 0:
        return at
    sim.packets[tail].next = at
    return head


@inlined
def schedule(sim: Sim, at: int, event: int, fifo: int, delay_ps: int) -> None:
    """`delay_ps` must be the FIFO's own, unless that is FIFO 0."""
    state, packet, own = sim.state[0], sim.packets[at], sim.fifos[fifo]
    packet.event = event
    packet.time = state.now + delay_ps
    state.moving += event < START
    if fifo == 0:
        _push(sim.state, sim.heap, at, packet.time)
        sim.due[0] = sim.heap[0].time
        return
    if own.head < 0:
        sim.due[fifo] = packet.time
    own.head = append(sim, own.head, own.tail, at)
    own.tail = at
    own.size += 1
    if own.size > LOOK_AHEAD:
        earlier = sim.packets[own.head if own.size == LOOK_AHEAD + 1 else own.behind]
        earlier.later, own.behind = at, earlier.next


@inlined
def set_timer(sim: Sim, event: int, subject: int, at_ps: int) -> None:
    """The subject is a flow, or for the watchdog a queue."""
    token = allocate(sim)
    sim.packets[token].flow = subject
    schedule(sim, token, event, 0, at_ps - sim.state[0].now)


@inlined
def take(sim: Sim, fifo: int) -> int:
    if fifo == 0:
        at = _pop(sim.state, sim.heap)
        sim.due[0] = sim.heap[0].time if sim.state[0].timers else NEVER
        return at
    own = sim.fifos[fifo]
    at = int(own.head)
    own.head = sim.packets[at].next
    own.size -= 1
    sim.due[fifo] = sim.packets[own.head].time if own.size else NEVER
    if own.size > 3 * LOOK_AHEAD:
        _fetch_ahead(sim, sim.packets[sim.packets[at].later])
    return at


@inlined
def _fetch_ahead(sim: Sim, soon: JitRow) -> None:
    """Waiting for memory is most of the work, so each of three stages asks for the next one's."""
    later = sim.packets[soon.later]
    prefetch(sim.packets, later.later)
    prefetch(sim.links, later.link)
    if later.event == SENT:
        prefetch(sim.queues, 2 * later.link)
        prefetch(sim.links, later.ingress)
    else:
        prefetch(sim.flows, later.flow)
    if soon.event == SENT:
        head = sim.queues[2 * soon.link].head
        if head >= 0:
            prefetch(sim.packets, head)
    elif soon.event == ARRIVE and soon.kind != CELL:
        column = sim.nodes[sim.hosts[soon.dst].leaf].column
        prefetch(sim.routes, sim.links[soon.link].target * sim.state[0].columns + column)


@inlined
def _before(a: JitRow, b: JitRow) -> bool:
    return bool(a.time < b.time or (a.time == b.time and a.order < b.order))


@compiled
def _push(states: NDArray[Any], heap: NDArray[Any], packet: int, time: int) -> None:
    state = states[0]
    at = state.timers
    state.timers += 1
    state.order += 1
    while at > 0 and heap[(at - 1) // 2].time > time:
        heap[at] = heap[(at - 1) // 2]
        at = (at - 1) // 2
    heap[at].time, heap[at].order, heap[at].packet = time, state.order, packet


@compiled
def _pop(states: NDArray[Any], heap: NDArray[Any]) -> int:
    state, first = states[0], int(heap[0].packet)
    state.timers -= 1
    last, at = state.timers, 0
    while 2 * at + 1 < last:
        child = 2 * at + 1
        child += child + 1 < last and _before(heap[child + 1], heap[child])
        if not _before(heap[child], heap[last]):
            break
        heap[at] = heap[child]
        at = child
    heap[at] = heap[last]
    return first


@inlined
def mix(value: np.uint64) -> np.uint64:
    """SplitMix64's finaliser."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@inlined
def fraction(bits: np.uint64) -> float:
    return float(bits >> np.uint64(41)) / 2.0**23


@inlined
def chance(sim: Sim) -> float:
    state = sim.state[0]
    state.random += np.uint64(0x9E3779B97F4A7C15)
    return fraction(mix(state.random))
