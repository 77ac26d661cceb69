"""RoCE at the hosts: sending, acknowledging and sending again."""

from superspine.base.jit import JitRow, compiled, inlined
from superspine.packets.core import dcqcn
from superspine.packets.core.events import allocate, release, set_timer
from superspine.packets.core.layout import ACK, CNP, DATA, NACK, PACE, START, TIMEOUT, Sim
from superspine.packets.core.ports import enqueue

# InfiniBand's most.
RETRIES = 7


@inlined
def make_ready(sim: Sim, number: int) -> None:
    """Put a flow last among those that take turns on its NIC."""
    flow = sim.flows[number]
    if flow.listed or flow.done or flow.next_seq >= flow.packets:
        return
    queue = sim.queues[2 * sim.hosts[flow.src].uplink + flow.lossy]
    flow.listed, flow.next = 1, -1
    if queue.waiting_head < 0:
        queue.waiting_head = number
    else:
        sim.flows[queue.waiting_tail].next = number
    queue.waiting_tail = number


@inlined
def next_data(sim: Sim, queue: JitRow, ps_per_byte: float) -> int:
    state = sim.state[0]
    while queue.waiting_head >= 0:
        number = queue.waiting_head
        flow = sim.flows[number]
        queue.waiting_head = flow.next
        flow.listed = 0
        if flow.done or flow.next_seq >= flow.packets:
            continue
        if flow.send_at > state.now:
            flow.listed = 1
            set_timer(sim, PACE, number, flow.send_at)
            continue
        at = _data_packet(sim, number)
        if flow.rate < 1:
            dcqcn.recover(flow, state.now)
            flow.send_at = state.now + int(sim.packets[at].size * ps_per_byte / flow.rate)
        make_ready(sim, number)
        return at
    return -1


@inlined
def _data_packet(sim: Sim, number: int) -> int:
    state, flow, at = sim.state[0], sim.flows[number], allocate(sim)
    packet = sim.packets[at]
    payload = min(state.payload, flow.bytes - flow.next_seq * state.payload)
    packet.kind, packet.flow, packet.seq, packet.dst = DATA, number, flow.next_seq, flow.dst
    packet.size, packet.lossy, packet.marked = payload + state.header, flow.lossy, 0
    packet.ingress = -1
    state.sent_bytes += payload
    state.retransmitted_packets += flow.next_seq < flow.highest
    if flow.next_seq == flow.acked:
        flow.progress_at = state.now
    flow.next_seq += 1
    flow.highest = max(flow.highest, flow.next_seq)
    if not flow.timed:
        flow.timed = 1
        set_timer(sim, TIMEOUT, number, state.now + state.timeout_ps)
    return at


@inlined
def _reply(sim: Sim, number: int, kind: int) -> None:
    state, flow, at = sim.state[0], sim.flows[number], allocate(sim)
    packet = sim.packets[at]
    packet.kind, packet.flow, packet.seq, packet.dst = kind, number, flow.expected, flow.src
    packet.size, packet.lossy = state.ack_size, state.control_lossy | flow.lossy
    packet.ingress = -1
    state.control_bytes += state.ack_size
    enqueue(sim, sim.hosts[flow.dst].uplink, at)


@inlined
def receive(sim: Sim, at: int) -> None:
    packet, state = sim.packets[at], sim.state[0]
    number, kind, seq, marked = packet.flow, packet.kind, packet.seq, packet.marked
    payload, flow = packet.size - state.header, sim.flows[number]
    release(sim, at)
    if kind != DATA:
        _hear(sim, number, kind, seq)
        return
    if marked and state.now >= flow.notified_at:
        flow.notified_at = state.now + dcqcn.CNP_GAP_PS
        state.cnps += 1
        _reply(sim, number, CNP)
    if seq != flow.expected or state.reorders:
        _receive_any(sim, number, seq, payload)
        return
    flow.expected += 1
    flow.nacked = 0
    _accept(sim, number, payload)


@inlined
def _accept(sim: Sim, number: int, payload: int) -> None:
    state, flow = sim.state[0], sim.flows[number]
    state.delivered_bytes += payload
    flow.unacked += 1
    if flow.unacked >= state.ack_every or flow.expected == flow.packets:
        flow.unacked = 0
        _reply(sim, number, ACK)
    if flow.expected == flow.packets and flow.after_received >= 0:
        _let_start(sim, flow.after_received)


@compiled
def _receive_any(sim: Sim, number: int, seq: int, payload: int) -> None:
    """A NIC that reorders cannot tell a gap from a loss, so it leaves those to the time-out."""
    state, flow = sim.state[0], sim.flows[number]
    if seq < flow.expected or (state.reorders and sim.received[flow.marks + seq]):
        state.discarded_bytes += payload
        _reply(sim, number, ACK)
    elif state.reorders:
        sim.received[flow.marks + seq] = 1
        state.reordered_packets += seq > flow.expected
        state.most_reorder_packets = max(state.most_reorder_packets, seq - flow.expected)
        while flow.expected < flow.packets and sim.received[flow.marks + flow.expected]:
            flow.expected += 1
        _accept(sim, number, payload)
    else:
        state.discarded_bytes += payload
        # One NACK for each time that the sender has gone back and the gap is still there.
        if not flow.nacked or seq <= flow.last_seq:
            _reply(sim, number, NACK)
        flow.nacked, flow.last_seq = 1, seq


@inlined
def _hear(sim: Sim, number: int, kind: int, seq: int) -> None:
    state, flow = sim.state[0], sim.flows[number]
    if flow.done:
        return
    if kind == CNP:
        dcqcn.slow_down(flow, state.now)
        return
    if seq > flow.acked:
        flow.acked, flow.progress_at, flow.retries = seq, state.now, 0
        flow.next_seq = max(flow.next_seq, seq)
    if kind == NACK:
        flow.next_seq = flow.acked
        make_ready(sim, number)
    elif flow.acked == flow.packets:
        flow.done, flow.finish_at = 1, state.now
        state.unfinished -= 1
        if flow.after_sent >= 0:
            _hand_over(flow, sim.flows[flow.after_sent])
            _let_start(sim, flow.after_sent)


@inlined
def _hand_over(flow: JitRow, later: JitRow) -> None:
    """The steps of a collective share a connection, and so its rate."""
    later.rate, later.target, later.alpha = flow.rate, flow.target, flow.alpha
    later.cut_at, later.grown_at, later.stage = flow.cut_at, flow.grown_at, flow.stage


@compiled
def _let_start(sim: Sim, number: int) -> None:
    flow = sim.flows[number]
    flow.waits -= 1
    if not flow.waits:
        flow.start_at = sim.state[0].now
        set_timer(sim, START, number, flow.start_at)


@compiled
def time_out(sim: Sim, number: int) -> None:
    state, flow = sim.state[0], sim.flows[number]
    if flow.done:
        return
    if state.now < flow.progress_at + state.timeout_ps:
        set_timer(sim, TIMEOUT, number, flow.progress_at + state.timeout_ps)
        return
    flow.timed = 0
    if flow.next_seq == flow.acked:
        return
    state.timeouts += 1
    flow.retries += 1
    flow.next_seq = flow.acked
    if flow.retries > RETRIES:
        flow.done = 1
        state.unfinished -= 1
    make_ready(sim, number)
