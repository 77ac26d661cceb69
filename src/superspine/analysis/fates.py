"""What becomes of each entry of the traffic in one state."""

from dataclasses import dataclass

from superspine.analysis.bottlenecks import (
    Bottleneck,
    describe,
    edge_names,
    most_particular,
    pairs_on,
)
from superspine.base.findings import listed
from superspine.base.units import show_gbps
from superspine.routing.carried import rounded
from superspine.routing.engine import Routed
from superspine.routing.sharing import Share, share_out
from superspine.spec.traffic import Edge, Entry


@dataclass(frozen=True)
class Fate:
    kind: str
    fabrics: tuple[str, ...]
    needed_gbps: float
    delivered_gbps: float
    """With exact weights."""
    delivered_as_built_gbps: float
    """The rest of these fields go by this."""
    lost: tuple[str, ...]
    """The fabrics that it cannot reach. With any, it gets nothing."""
    dropped: bool
    gpus_cut_off: int
    """In its fabrics."""
    bottleneck: Bottleneck | None
    """The links that stop it; or, if it gets its need, the fullest that it uses."""
    bottleneck_load: float | None
    worst_pattern: tuple[str, ...]
    """For a hose: the pairs that, each at its full rate, put the most on that bottleneck."""
    step_time_s: float | None = None
    """For a job, at the rate that it gets. None if it stalls."""
    step_time_at_need_s: float | None = None

    @property
    def trouble(self) -> str | None:
        """Words that follow its name, unless it gets its need."""
        if self.lost:
            return f"loses {listed(self.lost)}"
        if self.dropped:
            return "stalls, as some of its traffic is dropped"
        if self.delivered_as_built_gbps < self.needed_gbps:
            return (
                f"gets {show_gbps(self.delivered_as_built_gbps)} of {show_gbps(self.needed_gbps)}"
            )
        return None


def find_fates(routed: Routed) -> dict[str, Fate]:
    built, exact = share_out(routed.carried), share_out(routed.exact.carried)
    return {entry.name: _fate(routed, entry, built[entry], exact[entry]) for entry in built}


def sent_pairs(routed: Routed) -> dict[Entry, list[Edge]]:
    """One pattern for each entry that has all its fabrics. For a hose, that is its worst."""
    carried, sent = routed.carried, {}
    for entry, share in share_out(carried).items():
        if entry.pairs() and not carried.lost(entry):
            sent[entry] = entry.pairs()
            if entry.kind == "hose":
                sent[entry] = _worst_pattern(routed, entry, share)
    return sent


def _worst_pattern(routed: Routed, hose: Entry, share: Share) -> list[Edge]:
    if share.fullest is None:
        # It stalls, and the worst pattern is then any pair that is dropped.
        parts = routed.carried.parts[hose].items()
        dropped = [edge for edge, part in parts if edge and part.drops]
        return dropped[:1]
    arcs = most_particular(routed, share.fullest.links)[0]
    return pairs_on(routed.carried, hose, arcs, share.fullest.links[arcs])


def troubles(fates: dict[str, Fate]) -> list[str]:
    return [f"{name} {fate.trouble}" for name, fate in fates.items() if fate.trouble]


def _delivered_gbps(entry: Entry, share: Share) -> float:
    return entry.gbps if share.level >= 1 else rounded(entry.gbps * share.level)


def _fate(routed: Routed, entry: Entry, built: Share, exact: Share) -> Fate:
    network, carried = routed.network, routed.carried
    bottleneck = None
    if built.fullest:
        arcs = most_particular(routed, built.fullest.links)[0]
        bottleneck = describe(routed, arcs, built.fullest.links[arcs])
    pattern = _worst_pattern(routed, entry, built) if entry.kind == "hose" else []
    gpus = sum(network.fabrics[at].shape.gpus for at in entry.fabrics)
    return Fate(
        kind="job" if entry.job else entry.kind,
        fabrics=network.fabric_names(entry.fabrics),
        needed_gbps=entry.gbps,
        delivered_gbps=_delivered_gbps(entry, exact),
        delivered_as_built_gbps=_delivered_gbps(entry, built),
        lost=network.fabric_names(carried.lost(entry)),
        dropped=carried.drops_some(entry),
        gpus_cut_off=gpus - sum(routed.endpoints[at].live_gpus for at in carried.members[entry]),
        bottleneck=bottleneck,
        bottleneck_load=round(built.fullest.load, 6) if built.fullest else None,
        worst_pattern=edge_names(routed, pattern),
    )
