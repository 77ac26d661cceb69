"""What a run showed, as the JSON that `simulate` prints."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from superspine.base.findings import Finding, listed
from superspine.base.units import plural, show_bytes, show_us
from superspine.packets.assemble import headroom_by_switch
from superspine.packets.core.layout import DROP_CAUSES, NEVER
from superspine.packets.driver import Ending
from superspine.packets.setup import Setup

BUSIEST_LINKS = 10
COUNTERS = {
    "data_packet_hops": "hops",
    "sent_bytes": "sent_bytes",
    "delivered_bytes": "delivered_bytes",
    "dropped_bytes": "dropped_bytes",
    "discarded_bytes": "discarded_bytes",
    "control_bytes": "control_bytes",
    "retransmitted_packets": "retransmitted",
    "timeouts": "timeouts",
    "reordered_packets": "reordered",
    "most_reorder_packets": "reorder_depth",
    "pauses": "pauses",
    "ecn_marks": "marked",
    "cnps": "cnps",
    "watchdog_trips": "watchdog_trips",
}
_DROP_HINTS = {
    "headroom": "More came in after a pause than the port's headroom holds.",
    "shared_buffer": "The shared buffer was full before the port paused; try pfc.on_full=pause.",
    "lossy_queue": "A lossy queue was over its share of the free buffer.",
    "watchdog": "The watchdog emptied a queue that was paused too long.",
    "no_route": "`superspine whatif` explains a blackhole.",
}


def _us(time_ps: Any) -> float:
    return int(time_ps) / 1e6


def describe(setup: Setup, ending: Ending) -> dict[str, Any]:
    sim, state, hosts = ending.sim, ending.sim.state[0], setup.wiring.hosts
    times = zip(
        *(sim.flows[name].tolist() for name in ("start_at", "finish_at", "waits")), strict=True
    )
    flows = [
        {
            "src": hosts[message.src].name,
            "dst": hosts[message.dst].name,
            "size_bytes": message.size_bytes,
            "start_us": None if waits else _us(start),
            "fct_us": None if finish < 0 else _us(finish - start),
            "pattern": message.pattern,
        }
        for message, (start, finish, waits) in zip(setup.messages, times, strict=True)
    ]
    lossless = sim.queues[::2]
    paused_ps = lossless["paused_ps"] + lossless["paused"] * (state["now"] - lossless["paused_at"])
    peak_bytes = np.maximum(lossless["peak"], sim.queues["peak"][1::2])
    busiest = np.lexsort((-peak_bytes, -paused_ps))[:BUSIEST_LINKS].tolist()
    finished = bool((sim.flows["finish_at"] >= 0).all())
    return {
        "last_finish_us": _us(sim.flows["finish_at"].max()) if finished else None,
        "drops": int(sim.drops.sum()),
        "drops_by_cause": dict(zip(DROP_CAUSES, sim.drops.tolist(), strict=True)),
        "peak_ingress_bytes": int(sim.links["peak"].max()),
        "peak_queue_bytes": int(peak_bytes.max()),
        "peak_shared_bytes": int(sim.nodes["peak"].max()),
        "pause_us": _us(paused_ps.sum()),
        **{key: int(state[field]) for key, field in COUNTERS.items()},
        "deadlock": [setup.wiring.link_name(link) for link in ending.deadlock],
        "findings": [finding.to_json() for finding in _findings(setup, ending)],
        "patterns": list(_patterns(setup, ending)),
        "busiest_links": [
            {
                "link": setup.wiring.link_name(link),
                "pause_us": _us(paused_ps[link]),
                "peak_queue_bytes": int(peak_bytes[link]),
                "peak_ingress_bytes": int(sim.links["peak"][link]),
            }
            for link in busiest
        ],
        "timeline": [
            {
                "time_us": _us(now.time_ps),
                "delivered_gbps": 8e3
                * (now.delivered_bytes - then.delivered_bytes)
                / (now.time_ps - then.time_ps),
                "deepest_queue_bytes": now.deepest_queue_bytes,
                "paused_links": now.paused_links,
                "drops": now.drops,
            }
            for then, now in pairwise(ending.samples)
        ],
        "flows": flows,
    }


def _patterns(setup: Setup, ending: Ending) -> Iterator[dict[str, Any]]:
    patterns = np.array([message.pattern for message in setup.messages])
    for at, pattern in enumerate(setup.scenario.traffic):
        finishes = ending.sim.flows["finish_at"][patterns == at]
        time_us = _us(finishes.max()) - pattern.start_s * 1e6 if finishes.min() >= 0 else None
        yield {"kind": pattern.kind, "flows": len(finishes), "time_us": time_us}


def _beyond_memory(setup: Setup, ending: Ending) -> Iterator[Finding]:
    """Each port is given the headroom that it asks for, whether or not the chip has it."""
    links, switches = ending.sim.links, setup.wiring.switches
    headroom = headroom_by_switch(links, len(switches))
    for switch, needed_bytes in zip(switches, headroom.tolist(), strict=True):
        if switch.holds_headroom and needed_bytes > switch.shared_bytes:
            message = (
                f"{switch.name} was given {show_bytes(needed_bytes)} of headroom, and its chip "
                f"has {show_bytes(switch.shared_bytes)}, so a real one could drop"
            )
            hint = "Use shorter links, a deep-buffer chip, or a smaller pfc.headroom."
            yield setup.document.finding(("graph",), "buffer-overflow", message, hint)


def _findings(setup: Setup, ending: Ending) -> Iterator[Finding]:
    sim, finding = ending.sim, setup.document.finding
    state = sim.state[0]
    if ending.deadlock:
        links = listed((setup.wiring.link_name(link) for link in ending.deadlock), 8)
        hint = "Paths that go down and then up again make such a ring of buffers."
        if state["watchdog_ps"] < NEVER:
            hint += " The watchdog broke it by dropping."
        yield finding(
            ("pfc",), "pfc-deadlock", f"PFC deadlock: each of {links} waits for the next", hint
        )
    if unfinished := int((sim.flows["finish_at"] < 0).sum()):
        cause = "they are deadlocked" if ending.deadlock else "a sender used up its retries"
        message = (
            f"{plural(unfinished, 'flow')} had not finished at {show_us(_us(state['now']))}: "
            f"{ending.gave_up or cause}"
        )
        yield finding(("flows",), "unfinished", message)
    yield from _beyond_memory(setup, ending)
    for cause, count in zip(DROP_CAUSES, sim.drops.tolist(), strict=True):
        if count:
            message = f"{plural(count, 'packet')} dropped: {cause.replace('_', ' ')}"
            yield finding(("pfc",), "packets-dropped", message, _DROP_HINTS[cause], "warning")
