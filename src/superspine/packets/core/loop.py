"""The event loop."""

from collections.abc import Callable
from pathlib import Path

from superspine.base.jit import NO_COUNTS, cached_jit, compiled, inlined, source_stamp
from superspine.packets.core import dsf, nic, ports
from superspine.packets.core import layout as c
from superspine.packets.core.balancing import choose
from superspine.packets.core.events import release, schedule, set_timer, take
from superspine.packets.core.layout import Sim
from superspine.packets.core.prefetch import prefetch
from superspine.packets.core.transmit import transmit

# More than any one event can allocate.
SPARE_PACKETS = 8192


@inlined
def _sent(sim: Sim, at: int) -> int:
    """Like the other handlers, it returns the link that may now have something to send."""
    packet = sim.packets[at]
    link = int(packet.link)
    own = sim.links[link]
    own.busy = 0
    sim.state[0].data_packet_hops += packet.kind == c.DATA
    if packet.ingress >= 0:
        ports.leave_buffer(sim, packet)
    elif not own.from_host and sim.voq_column[link] >= 0:
        sim.queues[2 * link + packet.lossy].promised -= packet.size
        dsf.grant(sim, 2 * link + packet.lossy)
    schedule(sim, at, c.ARRIVE, own.wire_fifo, sim.fifo_ps[own.wire_fifo])
    return link


@inlined
def _arrive(sim: Sim, at: int) -> int:
    state, packet = sim.state[0], sim.packets[at]
    own = sim.links[packet.link]
    if own.to_host:
        uplink = int(packet.link) ^ 1
        nic.receive(sim, at)
        return uplink
    if packet.kind == c.CELL:
        dsf.forward_cell(sim, own.target, at)
        return -1
    node, host = sim.nodes[own.target], sim.hosts[packet.dst]
    leaf = sim.nodes[host.leaf]
    link = int(host.uplink) ^ 1
    if own.target != host.leaf and (node.dsf < 0 or node.dsf != leaf.dsf):
        group = sim.routes[own.target * state.columns + leaf.column]
        link = choose(sim, own.target, group, packet) if group >= 0 else -1
    if link < 0 or (node.dsf >= 0 and not _has_cell_path(sim, own.target, link)):
        ports.drop(sim, at, c.NO_ROUTE)
        return -1
    queue = sim.queues[2 * link + packet.lossy]
    prefetch(sim.queues, 2 * link + packet.lossy)
    prefetch(sim.links, link)
    if state.watchdog_trips and state.now < queue.flush_until:
        ports.drop(sim, at, c.FLUSHED)
        return -1
    if not ports.admit(sim, packet.link, at, queue.bytes + queue.asked):
        return -1
    if node.dsf >= 0:
        dsf.hold(sim, own.target, link, at)
        return -1
    ports.enqueue(sim, link, at)
    return link


@compiled
def _has_cell_path(sim: Sim, node: int, link: int) -> bool:
    far = sim.links[link].source
    column = sim.nodes[far].cell_column
    return bool(far == node or sim.routes[node * sim.state[0].columns + column] >= 0)


@compiled
def _signal(sim: Sim, at: int) -> int:
    """Whatever is not a packet on a link."""
    event, subject, link = sim.packets[at].event, sim.packets[at].flow, int(sim.packets[at].link)
    if event == c.REQUEST:
        dsf.request(sim, at)
        return -1
    if event == c.CREDIT:
        dsf.spend(sim, at)
        return -1
    release(sim, at)
    if event in (c.PAUSE, c.RESUME):
        ports.set_paused(sim, link, event == c.PAUSE)
        return link
    if event == c.WATCHDOG:
        ports.watch(sim, subject)
        if sim.voq_column[subject] >= 0:
            dsf.grant(sim, 2 * subject)
        return -1
    if event == c.TIMEOUT:
        nic.time_out(sim, subject)
    else:
        sim.flows[subject].listed = 0
        nic.make_ready(sim, subject)
    return int(sim.hosts[sim.flows[subject].src].uplink)


@inlined
def _run(sim: Sim, until_ps: int) -> int:
    state = sim.state[0]
    while state.unfinished:
        fifo, time = 0, sim.due[0]
        for other in range(1, len(sim.due)):
            if sim.due[other] < time:
                fifo, time = other, sim.due[other]
        # With nothing on any wire, a pause can never be lifted.
        if not state.moving and state.paused and not state.told_stall and time > state.now:
            state.told_stall = 1
            return c.STALLED
        if time == c.NEVER:
            break
        if time > until_ps:
            return c.AT_TIME
        if state.spare < SPARE_PACKETS:
            return c.NEEDS_ROOM
        if state.data_packet_hops > state.most_hops:
            return c.SPENT
        state.now = time
        at = take(sim, fifo)
        event = sim.packets[at].event
        state.moving -= event < c.START
        if event == c.SENT:
            link = _sent(sim, at)
        elif event == c.ARRIVE:
            link = _arrive(sim, at)
        else:
            link = _signal(sim, at)
        if link >= 0:
            transmit(sim, link)
    return c.FINISHED


def _entry() -> Callable[[Sim, int], int]:
    version = source_stamp(Path(__file__).parent.glob("*.py"))

    def run(sim: Sim, until_ps: int) -> int:
        state = sim.state[0]
        if state.version != version:
            state.version = version
            for number in range(len(sim.flows)):
                if not sim.flows[number].waits:
                    set_timer(sim, c.START, number, sim.flows[number].start_at)
        return _run(sim, until_ps)

    return cached_jit(run, **NO_COUNTS)


run = _entry()
"""Start the flows if this is the first call, and go on to that time; why it returned."""
