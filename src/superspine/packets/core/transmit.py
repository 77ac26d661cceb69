"""Putting the next packet on a link."""

from superspine.base.jit import inlined
from superspine.packets.core.events import schedule
from superspine.packets.core.layout import SENT, Sim
from superspine.packets.core.nic import next_data
from superspine.packets.core.ports import dequeue, mark


@inlined
def transmit(sim: Sim, link: int) -> None:
    """The two classes take turns. At a host, replies go before data."""
    state, own, at = sim.state[0], sim.links[link], -1
    if own.busy:
        return
    for step in range(1 + state.has_lossy):
        lossy = own.turn ^ step
        queue = sim.queues[2 * link + lossy]
        if not queue.paused:
            if queue.head >= 0:
                at = dequeue(sim, queue)
                if not own.from_host:
                    mark(sim, sim.nodes[own.source], sim.packets[at], queue.bytes)
            elif own.from_host:
                at = next_data(sim, queue, own.ps_per_byte)
        if at >= 0:
            own.turn = (lossy ^ 1) & state.has_lossy
            break
    if at < 0:
        return
    packet, fifo = sim.packets[at], 0
    own.busy, packet.link = 1, link
    if packet.size == own.data_size:
        fifo = own.data_fifo
    elif packet.size == state.ack_size:
        fifo = own.ack_fifo
    schedule(sim, at, SENT, fifo, int(packet.size * own.ps_per_byte + 0.999))
