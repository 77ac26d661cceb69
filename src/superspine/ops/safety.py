"""Whether a drain is safe, given all that is down and drained already."""

from collections.abc import Sequence
from dataclasses import dataclass

from superspine.findings import listed
from superspine.ops.live import Live
from superspine.routing.engine import Routed
from superspine.units import show_gbps


@dataclass(frozen=True)
class Verdict:
    ring_gbps: float | None
    """The least, of the cases that were tried."""
    harm: str | None
    """None if it is safe."""


def judge(live: Live, drained: Sequence[str]) -> Verdict:
    """Of going from the routers that are drained now to those in `drained`.

    A drain is only a preference, so the ring must hold with the drained routers switched off too.
    """
    rings, harms = [], []
    for removed in (False, True) if set(drained) - set(live.drained) else (False,):
        pairs = zip(
            live.outcomes(live.drained, removed), live.outcomes(drained, removed), strict=True
        )
        for doubtful, (before, after) in enumerate(pairs):
            rings.append(after.ring_gbps)
            if harm := _harm(before, after):
                silent = f", if the silent {listed(live.silent)} are out of service"
                harms.append(harm + silent * doubtful)
    return Verdict(min(rings, key=lambda ring: ring or 0), harms[0] if harms else None)


def _harm(before: Routed, after: Routed) -> str | None:
    network = after.engine.network
    demand_gbps, ring_gbps = network.region.demand.ring_gbps, after.ring_gbps
    if lost := [network.fabrics[at].name for at in after.cut_off if at not in before.cut_off]:
        return f"it would cut off fabric {listed(lost)}, with no other path"
    if after.gpus_in_ring < before.gpus_in_ring:
        return f"it would leave {before.gpus_in_ring - after.gpus_in_ring:,} GPUs no other path"
    if after.drops_traffic:
        return "traffic would fall into a blackhole"
    # A ring that is short already may still be worked on, so long as it gets no shorter.
    if ring_gbps is not None and ring_gbps < min(demand_gbps, before.ring_gbps or 0):
        return (
            f"the ring would deliver {show_gbps(ring_gbps)}, "
            f"below the demand of {show_gbps(demand_gbps)}"
        )
    return None
