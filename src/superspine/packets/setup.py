"""A scenario, read and made ready to run."""

import math
from dataclasses import dataclass
from functools import cached_property

from superspine.base.findings import Finding
from superspine.design.profiles import PAUSE_RESPONSE_S, WATCHDOG_DETECT_MS
from superspine.packets import shapes
from superspine.packets.traffic import Message, Traffic
from superspine.packets.wiring import Wiring
from superspine.spec.origin import Origin
from superspine.spec.scenario import Scenario
from superspine.spec.variants import Variant

USUAL_PAYLOAD_BYTES = 4096
# Assumed, from the benchmark on one core: for estimates only.
HOPS_PER_S = 5e6
MOST_HOPS = 2_000_000_000


@dataclass(frozen=True)
class Setup:
    """With the defaults that depend on the kind of network filled in."""

    scenario: Scenario
    origin: Origin
    wiring: Wiring
    messages: list[Message]
    payload_bytes: int = USUAL_PAYLOAD_BYTES
    balancing: str = "ecmp"
    control_lossy: bool = False
    response_s: float = PAUSE_RESPONSE_S
    watchdog_s: float = math.inf
    findings: tuple[Finding, ...] = ()

    def packets(self, message: Message) -> int:
        return -(-message.size_bytes // self.payload_bytes)

    @cached_property
    def hops(self) -> int:
        """About how many times a data packet, or a cell, will cross a link if none is lost."""
        wiring = self.wiring
        first = {
            (switch, leaf): wiring.links[hops[0][0]].target
            for (switch, hops), leaves in wiring.routes.items()
            for leaf in leaves
        }
        cells = self.payload_bytes / self.scenario.packet.cell_bytes
        total = 0.0
        for message in self.messages:
            switch, leaf = wiring.hosts[message.src].leaf, wiring.hosts[message.dst].leaf
            path = [switch]
            while (path[-1], leaf) in first and len(path) < len(wiring.switches):
                path.append(first[path[-1], leaf])
            crossings = sum(wiring.switches[at].dsf >= 0 for at in path)
            # A cell crosses about four links, but brings no ACK.
            total += self.packets(message) * (len(path) + 1 + crossings * 2 * cells)
        return round(total)


def prepare(variant: Variant, most_hops: float) -> Setup:
    scenario, origin = variant.scenario, variant.origin
    given = [key for key in ("fat_tree", "graph", "region") if getattr(scenario, key)]
    if len(given) != 1:
        message = "a scenario needs exactly one of fat_tree, graph and region"
        raise origin.refusal(tuple(given[1:2]), "bad-value", message, "Give one.")
    scheduled, pfc = scenario.balancing == "dsf", scenario.pfc
    payload_bytes, balancing, control = USUAL_PAYLOAD_BYTES, "ecmp", "lossless"
    response_s, watchdog_s, routed = PAUSE_RESPONSE_S, math.inf, None
    if scenario.fat_tree:
        wiring, response_s = shapes.fat_tree(scenario.fat_tree, origin, scheduled), 0
    elif scenario.graph:
        wiring = shapes.graph(scenario.graph, origin, scheduled)
    else:
        assert scenario.region is not None
        if scheduled:
            hint = "Its fabrics of kind dsf are scheduled anyway."
            raise origin.refusal(("balancing",), "bad-value", "a region cannot be all dsf", hint)
        # Only a region needs the design and the routing, which take a while to import.
        from superspine.packets.slices import load_slice

        wiring, routed = load_slice(scenario.region, origin)
        lossless = routed.network.region.lossless
        payload_bytes, balancing, control = lossless.payload_bytes, "dlb", lossless.control_queue
        watchdog_s = WATCHDOG_DETECT_MS / 1e3
    traffic = Traffic(scenario, origin, wiring, routed)
    setup = Setup(
        scenario,
        origin,
        wiring,
        traffic.messages,
        scenario.packet.payload_bytes or payload_bytes,
        scenario.balancing or balancing,
        (scenario.control_queue or control) == "lossy",
        response_s if pfc.response_s is None else pfc.response_s,
        pfc.watchdog_s or watchdog_s,
        tuple(traffic.findings),
    )
    _check_length(setup, most_hops)
    return setup


def _check_length(setup: Setup, most_hops: float) -> None:
    longest = max(map(setup.packets, setup.messages))
    if setup.hops > most_hops or longest >= 2**31:
        hours = setup.hops / HOPS_PER_S / 3600
        took = f"{hours:,.1f} hours" if hours >= 1 else f"{hours * 3600:,.0f} s"
        size = f"about {setup.hops:.2g} packet hops, which would take about {took}"
        message = f"this is {size}; the limit is {most_hops:.2g}"
        path = ("flows" if setup.scenario.flows else "traffic",)
        raise setup.origin.refusal(path, "limit", message, "Send less, or raise --max-hops.")
