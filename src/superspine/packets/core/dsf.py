"""A scheduled fabric. A packet waits at its first switch until the port that it will leave by
grants a credit, crosses as cells sprayed over every path, and leaves in order.

Assumed: requests and credits take the fabric's idle latency and no bandwidth, and a port keeps
two round trips of credits outstanding.
"""

from superspine.base.jit import compiled
from superspine.packets.core.balancing import least_loaded
from superspine.packets.core.events import allocate, append, release, schedule
from superspine.packets.core.layout import CELL, CREDIT, LOSSLESS, REQUEST, Sim
from superspine.packets.core.ports import enqueue, leave_buffer, mark
from superspine.packets.core.transmit import transmit


@compiled
def hold(sim: Sim, node: int, link: int, at: int) -> None:
    packet, own = sim.packets[at], sim.nodes[node]
    number = (own.edge * sim.state[0].dsf_queues + sim.voq_column[link]) * 2 + packet.lossy
    voq, token = sim.voqs[number], allocate(sim)
    mark(sim, own, packet, voq.bytes)
    voq.queue = 2 * link + packet.lossy
    voq.head = append(sim, voq.head, voq.tail, at)
    voq.tail = at
    voq.bytes += packet.size
    queue = sim.queues[voq.queue]
    queue.asked += packet.size
    queue.peak = max(queue.peak, queue.asked)
    sim.packets[token].flow, sim.packets[token].size = number, packet.size
    schedule(sim, token, REQUEST, own.credit_fifo, own.credit_ps)


@compiled
def _wait_for_turn(sim: Sim, number: int) -> None:
    queue = sim.queues[sim.voqs[number].queue]
    sim.voqs[number].next = -1
    if queue.waiting_head < 0:
        queue.waiting_head = number
    else:
        sim.voqs[queue.waiting_tail].next = number
    queue.waiting_tail = number


@compiled
def request(sim: Sim, token: int) -> None:
    number = sim.packets[token].flow
    voq = sim.voqs[number]
    if voq.asks_head < 0:
        _wait_for_turn(sim, number)
    voq.asks_head = append(sim, voq.asks_head, voq.asks_tail, token)
    voq.asks_tail = token
    grant(sim, voq.queue)


@compiled
def grant(sim: Sim, queue_number: int) -> None:
    """One packet's credit to each waiting VOQ in turn."""
    queue, link = sim.queues[queue_number], sim.links[queue_number // 2]
    node = sim.nodes[link.source]
    window_bytes = 4 * node.credit_ps / link.ps_per_byte + node.credit_bytes
    while queue.waiting_head >= 0 and queue.promised < window_bytes:
        number = queue.waiting_head
        voq = sim.voqs[number]
        queue.waiting_head = voq.next
        token = voq.asks_head
        voq.asks_head = sim.packets[token].next
        if voq.asks_head >= 0:
            _wait_for_turn(sim, number)
        queue.promised += sim.packets[token].size
        queue.asked -= sim.packets[token].size
        schedule(sim, token, CREDIT, node.credit_fifo, node.credit_ps)


@compiled
def spend(sim: Sim, token: int) -> None:
    number = sim.packets[token].flow
    release(sim, token)
    voq, cell_bytes = sim.voqs[number], sim.state[0].cell
    at = voq.head
    packet = sim.packets[at]
    voq.head = packet.next
    voq.bytes -= packet.size
    node, far = sim.links[packet.ingress].target, sim.links[voq.queue // 2].source
    leave_buffer(sim, packet)
    voq.out_head = append(sim, voq.out_head, voq.out_tail, at)
    voq.out_tail = at
    packet.cells = 0 if node == far else (packet.size + cell_bytes - 1) // cell_bytes
    if not packet.cells:
        _hand_on(sim, number)
        return
    for offset in range(0, packet.size, cell_bytes):
        new = allocate(sim)
        cell = sim.packets[new]
        cell.kind, cell.flow, cell.seq, cell.dst = CELL, number, at, sim.nodes[far].cell_column
        cell.size, cell.lossy, cell.ingress = min(cell_bytes, packet.size - offset), LOSSLESS, -1
        forward_cell(sim, node, new)


@compiled
def forward_cell(sim: Sim, node: int, at: int) -> None:
    cell = sim.packets[at]
    if sim.nodes[node].cell_column != cell.dst:
        link = least_loaded(sim, sim.routes[node * sim.state[0].columns + cell.dst], LOSSLESS)
        enqueue(sim, link, at)
        transmit(sim, link)
        return
    number = cell.flow
    sim.packets[cell.seq].cells -= 1
    release(sim, at)
    _hand_on(sim, number)


@compiled
def _hand_on(sim: Sim, number: int) -> None:
    voq = sim.voqs[number]
    while voq.out_head >= 0 and not sim.packets[voq.out_head].cells:
        at = voq.out_head
        voq.out_head = sim.packets[at].next
        enqueue(sim, voq.queue // 2, at)
    transmit(sim, voq.queue // 2)
