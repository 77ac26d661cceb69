"""What the model says of one state on the way from one design to another."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from superspine.base.arrays import Ints, joined, sorted_once
from superspine.design.design import Design
from superspine.network.network import Network
from superspine.network.selectors import select
from superspine.network.traffic import Traffic
from superspine.routing.engine import Engine, Routed


class Proof(NamedTuple):
    ring_gbps: float | None
    ring_as_built_gbps: float | None
    holds: bool
    cut_off: tuple[str, ...]
    traffic_scale: float | None
    traffic_scale_as_built: float | None


def proof_of(routed: Routed, traffic: Traffic, fabrics: Sequence[int]) -> Proof:
    """`fabrics` are those that must stay joined."""
    network, built = routed.network, routed.carry(traffic)
    ring = network.ring.among(fabrics)
    joined_up = routed.joined_among(fabrics) if len(fabrics) > 1 else fabrics
    cut_off = network.fabric_names(at for at in fabrics if at not in joined_up)
    return Proof(
        ring_gbps=routed.exact.carry(ring).gbps_left,
        ring_as_built_gbps=routed.carry(ring).gbps_left,
        holds=built.holds and not cut_off,
        cut_off=cut_off,
        traffic_scale=routed.exact.carry(traffic).scale,
        traffic_scale_as_built=built.scale,
    )


class Prover:
    """The traffic of the fabrics that stay, in one of the two designs, with some cables absent."""

    def __init__(self, design: Design, running: Traffic, old: Network, staying: list[str]) -> None:
        self.network = design.network
        names = [fabric.name for fabric in self.network.fabrics]
        place = {at: names.index(f.name) for at, f in enumerate(old.fabrics) if f.name in staying}
        entries = [
            replace(entry, fabrics=tuple(place[at] for at in entry.fabrics))
            for entry in running.among(place).entries
        ]
        self.traffic, self.fabrics = Traffic(tuple(entries)), list(place.values())
        self.healthy = Engine(self.network).healthy

    def _state(self, absent: Ints, out: Sequence[str]) -> Routed:
        cables = joined([absent, select(self.network, out).cables])
        return self.healthy.after(sorted_once(cables))

    def prove(self, absent: Ints, out: Sequence[str] = ()) -> Proof:
        """What is drained counts as out of service. So the proof holds with any of its cables in
        or out, as BGP takes no drained path while it has another."""
        return proof_of(self._state(absent, out), self.traffic, self.fabrics)

    def prove_each(self, absent: Ints, switches: Sequence[str], last: Sequence[str]) -> Proof:
        """Every state with only the first few of the switches out, and that with `last` out.

        Returns the worst if any does not hold, and else the last.
        """
        worst = self._state(absent, last)
        lowest, out = min(worst.carry(self.traffic).scale or 0, 1), absent
        for name in switches[:-1]:
            out = sorted_once(joined([out, select(self.network, [f"device:{name}"]).cables]))
            state = self.healthy.after(out)
            scale = state.carry(self.traffic).scale
            if scale is not None and scale < lowest:
                worst, lowest = state, scale
        return proof_of(worst, self.traffic, self.fabrics)
