"""Laying a setup out as the core's tables."""

import math
from functools import cache
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from superspine.base.units import show_bytes
from superspine.design.profiles import ECN_PERCENT, XOFF_GAP_BYTES
from superspine.packets.core import layout as c
from superspine.packets.core.layout import NEVER, PS_PER_S, Sim
from superspine.packets.setup import Setup
from superspine.packets.wiring import Link
from superspine.spec.scenario import Pfc, Threshold

BALANCING = {
    "ecmp": c.ECMP,
    "weighted": c.WEIGHTED,
    "flowlet": c.FLOWLET,
    "dlb": c.DLB,
    "dsf": c.ECMP,
}
FLOWLET_ENTRIES = 1 << 20
FIRST_PACKETS = 1 << 16
PACKETS_SET_ASIDE = 1 << 21
MOST_FIFOS = 250
MOST_VOQS = 20_000_000
# Retransmission may multiply the work by this much before a run is given up.
MOST_REPEATS = 50
_LIST_FIELDS = ("head", "waiting_head", "asks_head", "out_head")


def _table(kind: np.dtype[Any], size: int, **columns: Any) -> NDArray[Any]:
    table = np.zeros(size, kind)
    for name in set(_LIST_FIELDS).intersection(kind.names or ()):
        table[name] = -1
    for name, values in columns.items():
        table[name] = values
    return table


def _whole(value: float) -> int:
    return round(min(value, NEVER))


class _Fifos:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.numbers: dict[int, int] = {}

    def of(self, delay_ps: int) -> int:
        if delay_ps not in self.numbers and len(self.numbers) == MOST_FIFOS:
            message = f"the network has more than {MOST_FIFOS // 2} different lengths and speeds"
            raise self.setup.origin.refusal((), "limit", message, "Round some of them.")
        return self.numbers.setdefault(delay_ps, len(self.numbers) + 1)


def _thresholds(pfc: Pfc, link: Link) -> tuple[int, int, int]:
    """XON, XOFF and headroom of the port at the link's far end."""
    if link.profile is None:
        return NEVER, NEVER, 0

    def size(threshold: Threshold | None, otherwise: float) -> float:
        if threshold is None:
            return otherwise
        return threshold.size_bytes + threshold.round_trips * 2 * link.delay_s * link.gbps * 1e9 / 8

    xon = size(pfc.xon, max(size(pfc.xoff, link.profile.xoff_bytes) - XOFF_GAP_BYTES, 0))
    xoff = size(pfc.xoff, xon + XOFF_GAP_BYTES)
    return _whole(xon), _whole(xoff), _whole(size(pfc.headroom, link.profile.headroom_bytes))


def _links(setup: Setup, fifos: _Fifos) -> NDArray[Any]:
    packet, links = setup.scenario.packet, setup.wiring.links

    @cache
    def figures(link: Link, cells: bool) -> tuple[float, ...]:
        ps_per_byte, delay_ps = 8e3 / link.gbps, round(link.delay_s * PS_PER_S)
        size = packet.cell_bytes if cells else setup.payload_bytes + packet.header_bytes
        delays_ps = [delay_ps, delay_ps + round(setup.response_s * PS_PER_S)]
        delays_ps += [int(n * ps_per_byte + 0.999) for n in (size, packet.ack_bytes)]
        xon, xoff, headroom = _thresholds(setup.scenario.pfc, link)
        if xon > xoff:
            message = f"xon, {show_bytes(xon)}, is above xoff, {show_bytes(xoff)}"
            raise setup.origin.refusal(("pfc", "xon"), "bad-value", message, "Lower it.")
        return ps_per_byte, size, xon, xoff, headroom, *map(fifos.of, delays_ps)

    rows = [
        figures(Link(0, 0, *link[2:]), link.profile is None and link.target >= 0) for link in links
    ]
    names = "ps_per_byte data_size xon xoff headroom wire_fifo pause_fifo data_fifo ack_fifo"
    columns = dict(zip(names.split(), zip(*rows, strict=True), strict=True))
    table = _table(c.LINK, len(links), **columns)
    table["source"], table["target"] = np.array([link[:2] for link in links]).T
    table["from_host"], table["to_host"] = table["source"] < 0, table["target"] < 0
    return table


def headroom_by_switch(links: NDArray[Any], switches: int) -> NDArray[Any]:
    finite = links[(links["headroom"] < NEVER) & (links["target"] >= 0)]
    return np.bincount(finite["target"], finite["headroom"], switches)


def _nodes(setup: Setup, links: NDArray[Any], fifos: _Fifos) -> NDArray[Any]:
    wiring, scenario, switches = setup.wiring, setup.scenario, setup.wiring.switches
    headroom = headroom_by_switch(links, len(switches))
    shared = [
        max(s.shared_bytes - h * s.holds_headroom, 0)
        for s, h in zip(switches, headroom, strict=True)
    ]
    if scenario.buffer.shared_bytes is not None:
        shared = [scenario.buffer.shared_bytes] * len(switches)
    ecn = scenario.ecn
    nodes = _table(
        c.NODE,
        len(switches),
        shared=list(map(_whole, shared)),
        alpha=float(NEVER) if scenario.buffer.alpha == "off" else scenario.buffer.alpha,
        ecn_min=[s.ecn_bytes[0] if ecn.min_bytes is None else ecn.min_bytes for s in switches],
        ecn_max=[s.ecn_bytes[1] if ecn.max_bytes is None else ecn.max_bytes for s in switches],
        dsf=[switch.dsf for switch in switches],
        cell_column=-1,
        credit_bytes=4 * (setup.payload_bytes + scenario.packet.header_bytes),
    )
    edges, leaves = np.flatnonzero(nodes["dsf"] >= 0), wiring.leaves
    nodes["column"][leaves] = range(len(leaves))
    nodes["edge"][edges] = range(len(edges))
    nodes["cell_column"][edges] = range(len(leaves), len(leaves) + len(edges))
    for dsf, delay_s in wiring.cell_delay_s.items():
        delay_ps, own = round(delay_s * PS_PER_S), nodes["dsf"] == dsf
        nodes["credit_ps"][own], nodes["credit_fifo"][own] = delay_ps, fifos.of(delay_ps)
    return nodes


def _routes(setup: Setup, nodes: NDArray[Any]) -> dict[str, NDArray[Any]]:
    wiring = setup.wiring
    columns = len(wiring.leaves) + int((nodes["dsf"] >= 0).sum())
    routes = np.full((len(nodes), columns), -1, np.int32)
    groups, members = list[tuple[int, int, int, bool]](), list[tuple[float, float, int]]()
    for table, column in ((wiring.routes, "column"), (wiring.cell_routes, "cell_column")):
        of_switch = nodes[column]
        for (switch, hops), reached in table.items():
            routes[switch, of_switch[reached]] = len(groups)
            links, weights = zip(*hops, strict=True)
            total = sum(weights)
            shares = [weight / total for weight in weights]
            # Groups that started in step would pick the same members at every tier.
            turn = len(groups) * 0x85EBCA6B % 2**32
            groups.append((len(members), len(hops), turn, len(set(weights)) > 1))
            members += zip(shares, accumulate(shares), links, strict=True)
    return {
        "routes": routes.ravel(),
        "groups": np.array(groups, c.GROUP),
        "members": np.array(members, c.MEMBER),
    }


def _flows(setup: Setup) -> NDArray[Any]:
    messages = setup.messages
    copied = ("src", "dst", "lossy", "waits", "after_sent", "after_received")
    flows = _table(c.FLOW, len(messages), **{n: [getattr(m, n) for m in messages] for n in copied})
    flows["bytes"] = [message.size_bytes for message in messages]
    flows["packets"] = [setup.packets(message) for message in messages]
    flows["marks"] = np.cumsum(flows["packets"], dtype=np.int64) - flows["packets"]
    flows["start_at"] = [round(message.start_s * PS_PER_S) for message in messages]
    draws = np.random.default_rng(setup.scenario.seed).integers(2**63, size=len(messages))
    flows["entropy"] = draws[[message.connection for message in messages]]
    flows["finish_at"] = -1
    flows["rate"] = flows["target"] = flows["alpha"] = 1
    return flows


def _state(setup: Setup, flows: NDArray[Any]) -> NDArray[Any]:
    scenario, packet = setup.scenario, setup.scenario.packet
    probability = scenario.ecn.probability
    restore_s = scenario.pfc.restore_s or (setup.watchdog_s if setup.watchdog_s < math.inf else 0)
    return _table(
        c.STATE,
        1,
        free=-1,
        unfinished=len(flows),
        most_hops=MOST_REPEATS * setup.hops + 10**7,
        random=scenario.seed,
        payload=setup.payload_bytes,
        header=packet.header_bytes,
        ack_size=packet.ack_bytes,
        ack_every=packet.ack_every,
        cell=packet.cell_bytes,
        balancing=BALANCING[setup.balancing],
        reorders=setup.balancing in ("flowlet", "dlb"),
        dcqcn=scenario.congestion_control == "dcqcn",
        ecn_probability=ECN_PERCENT / 100 if probability is None else probability,
        control_lossy=setup.control_lossy,
        has_lossy=setup.control_lossy or flows["lossy"].any(),
        lossy_alpha=scenario.buffer.lossy_alpha,
        pause_on_full=scenario.pfc.on_full == "pause",
        timeout_ps=_whole(scenario.timeout_s * PS_PER_S),
        watchdog_ps=_whole(setup.watchdog_s * PS_PER_S),
        restore_ps=min(_whole(restore_s * PS_PER_S), NEVER // 4),
        flowlet_ps=_whole(scenario.flowlet_gap_s * PS_PER_S),
        response_ps=round(setup.response_s * PS_PER_S),
    )


def assemble(setup: Setup) -> Sim:
    fifos, wiring = _Fifos(setup), setup.wiring
    links = _links(setup, fifos)
    nodes, flows = _nodes(setup, links, fifos), _flows(setup)
    state, routes = _state(setup, flows), _routes(setup, nodes)

    unprofiled = np.array([link.profile is None for link in wiring.links])
    carries_cells = unprofiled & (links["to_host"] == 0)
    leaves_dsf = (links["source"] >= 0) & (nodes["dsf"][links["source"]] >= 0) & ~carries_cells
    voqs = 2 * int(leaves_dsf.sum()) * int((nodes["dsf"] >= 0).sum())
    if voqs > MOST_VOQS:
        message = f"this needs {voqs:,} virtual output queues, and the limit is {MOST_VOQS:,}"
        raise setup.origin.refusal((), "limit", message, "Use fewer hosts.")
    state["dsf_queues"], state["columns"] = leaves_dsf.sum(), len(routes["routes"]) // len(nodes)
    hosts = [(host.leaf, host.uplink) for host in wiring.hosts]
    sim = Sim(
        state=state,
        drops=np.zeros(len(c.DROP_CAUSES), np.int64),
        packets=_table(c.PACKET, 0),
        heap=_table(c.TIMER, 0),
        fifos=_table(c.FIFO, len(fifos.numbers) + 1),
        fifo_ps=np.array([0, *fifos.numbers], np.int64),
        due=np.full(len(fifos.numbers) + 1, NEVER, np.int64),
        links=links,
        queues=_table(c.QUEUE, 2 * len(links)),
        nodes=nodes,
        hosts=np.array(hosts, c.HOST),
        voqs=_table(c.VOQ, voqs),
        voq_column=np.where(leaves_dsf, np.cumsum(leaves_dsf) - 1, -1).astype(np.int32),
        flowlets=_table(c.FLOWLET_ENTRY, FLOWLET_ENTRIES if setup.balancing == "flowlet" else 0),
        flows=flows,
        received=np.zeros(int(flows["packets"].sum()) if state["reorders"][0] else 0, np.uint8),
        **routes,
    )
    return with_room(sim, FIRST_PACKETS + len(flows))


def with_room(sim: Sim, more: int) -> Sim:
    """The same simulation with that many more packets on its free list."""
    first, state = len(sim.packets), sim.state[0]
    packets, heap = _longer(sim.packets, first + more), _longer(sim.heap, first + more)
    packets["next"][first:] = np.arange(first + 1, first + more + 1)
    packets["next"][-1] = state["free"]
    state["free"], state["spare"] = first, state["spare"] + more
    return sim._replace(packets=packets, heap=heap)


def _longer(table: NDArray[Any], size: int) -> NDArray[Any]:
    """Rows that are set aside cost nothing until they are used, so they are seldom copied."""
    whole = table.base
    if whole is None or len(whole) < size:
        whole = np.zeros(max(2 * size, PACKETS_SET_ASIDE), table.dtype)
        whole[: len(table)] = table
    return whole[:size]
