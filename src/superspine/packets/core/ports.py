"""A port's queues, and the shared buffer and PFC behind them."""

from superspine.base.jit import JitRow, compiled, inlined
from superspine.packets.core import layout as c
from superspine.packets.core.events import allocate, append, chance, release, schedule, set_timer
from superspine.packets.core.layout import Sim

# Under a dynamic threshold, a port resumes this far below it.
RESUME_GAP_BYTES = 18_432


@inlined
def enqueue(sim: Sim, link: int, at: int) -> None:
    packet = sim.packets[at]
    queue = sim.queues[2 * link + packet.lossy]
    queue.head = append(sim, queue.head, queue.tail, at)
    queue.tail = at
    queue.bytes += packet.size
    queue.peak = max(queue.peak, queue.bytes)


@inlined
def dequeue(sim: Sim, queue: JitRow) -> int:
    at = int(queue.head)
    queue.head = sim.packets[at].next
    queue.bytes -= sim.packets[at].size
    return at


@inlined
def mark(sim: Sim, node: JitRow, packet: JitRow, depth_bytes: int) -> None:
    """ECN by RED."""
    if sim.state[0].dcqcn and packet.kind == c.DATA and depth_bytes > node.ecn_min:
        ramp = (depth_bytes - node.ecn_min) / max(node.ecn_max - node.ecn_min, 1)
        if not packet.marked and (ramp > 1 or chance(sim) < ramp * sim.state[0].ecn_probability):
            packet.marked = 1
            sim.state[0].ecn_marks += 1


@compiled
def drop(sim: Sim, at: int, cause: int) -> None:
    sim.drops[cause] += 1
    if sim.packets[at].kind == c.DATA:
        sim.state[0].dropped_bytes += sim.packets[at].size - sim.state[0].header
    release(sim, at)


@compiled
def _signal(sim: Sim, link: int, event: int) -> None:
    own, token = sim.links[link], allocate(sim)
    own.pausing = event == c.PAUSE
    sim.packets[token].link = link
    delay_ps = sim.fifo_ps[own.wire_fifo] + sim.state[0].response_ps
    schedule(sim, token, event, own.pause_fifo, delay_ps)


@inlined
def admit(sim: Sim, link: int, at: int, queued_bytes: int) -> bool:
    """Take a packet into the shared buffer, or into its port's headroom, or drop it."""
    packet, own = sim.packets[at], sim.links[link]
    node, size = sim.nodes[own.target], packet.size
    free = node.shared - node.used
    packet.ingress = link
    if packet.lossy:
        if size > free or queued_bytes + size > sim.state[0].lossy_alpha * free:
            drop(sim, at, c.LOSSY_FULL)
            return False
        node.used += size
    elif own.held + size <= own.xoff and own.held + size <= node.alpha * free and size <= free:
        node.used += size
        own.held += size
    elif not _into_headroom(sim, link, at):
        return False
    own.peak = max(own.peak, own.held)
    node.peak = max(node.peak, node.used)
    return True


@compiled
def _into_headroom(sim: Sim, link: int, at: int) -> bool:
    own, size = sim.links[link], sim.packets[at].size
    node = sim.nodes[own.target]
    exhausted = size > node.shared - node.used
    if exhausted and not own.pausing and not sim.state[0].pause_on_full:
        drop(sim, at, c.NO_SHARED)
        return False
    if own.headroom_used + size > own.headroom:
        # A port that holds nothing would never get the departure that lets it resume.
        if own.held and not own.pausing:
            _signal(sim, link, c.PAUSE)
        drop(sim, at, c.NO_HEADROOM)
        return False
    own.held += size
    own.headroom_used += size
    if not own.pausing:
        _signal(sim, link, c.PAUSE)
    return True


@inlined
def leave_buffer(sim: Sim, packet: JitRow) -> None:
    """Headroom empties first, so that a port never resumes without all of it."""
    link, size = packet.ingress, packet.size
    own = sim.links[link]
    node = sim.nodes[own.target]
    packet.ingress = -1
    if packet.lossy:
        node.used -= size
        return
    from_headroom = min(own.headroom_used, size)
    own.headroom_used -= from_headroom
    own.held -= size
    node.used -= size - from_headroom
    if own.pausing and not own.headroom_used:
        dynamic = node.alpha * (node.shared - node.used) - RESUME_GAP_BYTES
        if not own.held or (own.held < own.xon and own.held < dynamic):
            _signal(sim, link, c.RESUME)


@compiled
def set_paused(sim: Sim, link: int, paused: bool) -> None:
    state, queue = sim.state[0], sim.queues[2 * link]
    if paused == queue.paused:
        return
    queue.paused = paused
    state.paused += 1 if paused else -1
    if not paused:
        queue.paused_ps += state.now - queue.paused_at
        return
    state.pauses += 1
    queue.paused_at = state.now
    if state.watchdog_ps < c.NEVER and not queue.watched and not sim.links[link].from_host:
        queue.watched = 1
        set_timer(sim, c.WATCHDOG, link, state.now + state.watchdog_ps)


@compiled
def watch(sim: Sim, link: int) -> None:
    """A queue that has been paused too long drops all that it has, and gets, for a while."""
    state, queue = sim.state[0], sim.queues[2 * link]
    queue.watched = queue.paused
    if not queue.paused:
        return
    if state.now < queue.paused_at + state.watchdog_ps:
        set_timer(sim, c.WATCHDOG, link, queue.paused_at + state.watchdog_ps)
        return
    set_timer(sim, c.WATCHDOG, link, state.now + max(state.restore_ps, state.watchdog_ps))
    if queue.head < 0:
        return
    state.watchdog_trips += 1
    queue.flush_until = state.now + state.restore_ps
    while queue.head >= 0:
        at = dequeue(sim, queue)
        if sim.packets[at].ingress >= 0:
            leave_buffer(sim, sim.packets[at])
        elif sim.voq_column[link] >= 0:
            queue.promised -= sim.packets[at].size
        drop(sim, at, c.FLUSHED)
