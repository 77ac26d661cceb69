"""What a run showed."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from superspine.base.findings import Finding, listed
from superspine.base.units import plural, show_bytes, show_us
from superspine.packets.assemble import headroom_by_switch
from superspine.packets.core.layout import COUNTERS, DROP_CAUSES, NEVER
from superspine.packets.driver import Ending
from superspine.packets.setup import Setup

BUSIEST_LINKS = 10
_DROP_HINTS = {
    "headroom": "More came in after a pause than the port's headroom holds.",
    "shared_buffer": "The shared buffer filled before the port paused. Try --set pfc.on_full=pause",
    "lossy_queue": "A lossy queue was over its share of the free buffer.",
    "watchdog": "The watchdog emptied a queue that was paused too long.",
    "no_route": "`superspine whatif` explains a blackhole.",
}


@dataclass(frozen=True)
class FlowTime:
    src: str
    dst: str
    size_bytes: int
    start_us: float | None
    fct_us: float | None
    pattern: int | None


@dataclass(frozen=True)
class PatternTime:
    kind: str
    flows: int
    time_us: float | None


@dataclass(frozen=True)
class BusyLink:
    link: str
    pause_us: float
    peak_queue_bytes: int
    peak_ingress_bytes: int


@dataclass(frozen=True)
class Moment:
    time_us: float
    delivered_gbps: float
    deepest_queue_bytes: int
    paused_links: int
    drops: int


@dataclass(frozen=True)
class PacketRun:
    last_finish_us: float | None
    drops: int
    drops_by_cause: dict[str, int]
    peak_ingress_bytes: int
    peak_queue_bytes: int
    peak_shared_bytes: int
    pause_us: float
    data_packet_hops: int
    sent_bytes: int
    delivered_bytes: int
    dropped_bytes: int
    discarded_bytes: int
    control_bytes: int
    retransmitted_packets: int
    timeouts: int
    reordered_packets: int
    most_reorder_packets: int
    pauses: int
    ecn_marks: int
    cnps: int
    watchdog_trips: int
    deadlock: tuple[str, ...]
    findings: tuple[Finding, ...]
    patterns: tuple[PatternTime, ...]
    busiest_links: tuple[BusyLink, ...]
    timeline: tuple[Moment, ...]
    flows: tuple[FlowTime, ...]

    @property
    def completion_times_us(self) -> list[float]:
        return sorted(flow.fct_us for flow in self.flows if flow.fct_us is not None)

    @property
    def unfinished(self) -> int:
        return sum(flow.fct_us is None for flow in self.flows)


def _us(time_ps: int) -> float:
    return int(time_ps) / 1e6


def describe(setup: Setup, ending: Ending) -> PacketRun:
    sim, state, name = ending.sim, ending.sim.state[0], setup.wiring.link_name
    lossless, ingress_bytes = sim.queues[::2], sim.links["peak"]
    paused_ps = lossless["paused_ps"] + lossless["paused"] * (state["now"] - lossless["paused_at"])
    peak_bytes = np.maximum(lossless["peak"], sim.queues["peak"][1::2])
    busiest = tuple(
        BusyLink(name(link), _us(paused_ps[link]), int(peak_bytes[link]), int(ingress_bytes[link]))
        for link in np.lexsort((-peak_bytes, -paused_ps))[:BUSIEST_LINKS].tolist()
    )
    finished = bool((sim.flows["finish_at"] >= 0).all())
    return PacketRun(
        last_finish_us=_us(sim.flows["finish_at"].max()) if finished else None,
        drops=int(sim.drops.sum()),
        drops_by_cause=dict(zip(DROP_CAUSES, sim.drops.tolist(), strict=True)),
        peak_ingress_bytes=int(ingress_bytes.max()),
        peak_queue_bytes=int(peak_bytes.max()),
        peak_shared_bytes=int(sim.nodes["peak"].max()),
        pause_us=_us(paused_ps.sum()),
        **{counter: int(state[counter]) for counter in COUNTERS.split()},
        deadlock=tuple(map(name, ending.deadlock)),
        findings=tuple(_findings(setup, ending)),
        patterns=tuple(_patterns(setup, ending)),
        busiest_links=busiest,
        timeline=tuple(_timeline(ending)),
        flows=tuple(_flows(setup, ending)),
    )


def _timeline(ending: Ending) -> Iterator[Moment]:
    for then, now in pairwise(ending.samples):
        gbps = 8e3 * (now.delivered_bytes - then.delivered_bytes) / (now.time_ps - then.time_ps)
        yield Moment(_us(now.time_ps), gbps, now.deepest_queue_bytes, now.paused_links, now.drops)


def _flows(setup: Setup, ending: Ending) -> Iterator[FlowTime]:
    times = ending.sim.flows[["start_at", "finish_at", "waits"]].tolist()
    for message, (start, finish, waits) in zip(setup.messages, times, strict=True):
        src, dst = setup.wiring.hosts[message.src].name, setup.wiring.hosts[message.dst].name
        start_us = None if waits else _us(start)
        fct_us = None if finish < 0 else _us(finish - start)
        yield FlowTime(src, dst, message.size_bytes, start_us, fct_us, message.pattern)


def _patterns(setup: Setup, ending: Ending) -> Iterator[PatternTime]:
    patterns = np.array([message.pattern for message in setup.messages])
    for at, pattern in enumerate(setup.scenario.traffic):
        finishes = ending.sim.flows["finish_at"][patterns == at]
        time_us = _us(finishes.max()) - pattern.start_s * 1e6 if finishes.min() >= 0 else None
        yield PatternTime(pattern.kind, len(finishes), time_us)


def _beyond_memory(setup: Setup, ending: Ending) -> Iterator[Finding]:
    """Each port is given the headroom that it asks for, whether or not the chip has it."""
    links, switches = ending.sim.links, setup.wiring.switches
    headroom = headroom_by_switch(links, len(switches))
    for switch, needed_bytes in zip(switches, headroom.tolist(), strict=True):
        if switch.holds_headroom and needed_bytes > switch.shared_bytes:
            given = f"{switch.name} was given {show_bytes(needed_bytes)} of headroom"
            has = show_bytes(switch.shared_bytes)
            message = f"{given}, and its chip has {has}, so a real one could drop"
            hint = "Use shorter links, a deep-buffer chip, or a smaller pfc.headroom."
            yield setup.origin.finding(("graph",), "buffer-overflow", message, hint)


def _findings(setup: Setup, ending: Ending) -> Iterator[Finding]:
    sim, finding = ending.sim, setup.origin.finding
    state = sim.state[0]
    yield from setup.findings
    if ending.deadlock:
        links = listed((setup.wiring.link_name(link) for link in ending.deadlock), 8)
        hint = "Paths that go down and then up again make such a ring of buffers."
        if state["watchdog_ps"] < NEVER:
            hint += " The watchdog broke it by dropping."
        message = f"PFC deadlock: each of {links} waits for the next"
        yield finding(("pfc",), "pfc-deadlock", message, hint)
    if unfinished := int((sim.flows["finish_at"] < 0).sum()):
        cause = "they are deadlocked" if ending.deadlock else "a sender used up its retries"
        flows, now = plural(unfinished, "flow"), show_us(_us(state["now"]))
        message = f"{flows} had not finished at {now}: {ending.gave_up or cause}"
        yield finding(("flows",), "unfinished", message)
    yield from _beyond_memory(setup, ending)
    for cause, count in zip(DROP_CAUSES, sim.drops.tolist(), strict=True):
        if count:
            message = f"{plural(count, 'packet')} dropped: {cause.replace('_', ' ')}"
            yield finding(("pfc",), "packets-dropped", message, _DROP_HINTS[cause], "warning")
