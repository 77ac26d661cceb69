"""Clashes with existing fabrics, and what cannot be checked inside them."""

from collections.abc import Iterator
from itertools import combinations

from superspine.base.findings import Finding, listed
from superspine.design.design import Design
from superspine.network.network import Fabric
from superspine.spec.fabric_types import Existing, Prefix

UNKNOWN_INSIDE = (
    "its inner links and their failures, its buffers, PFC and optics, and its own routing policy"
)


def check_existing(design: Design) -> Iterator[Finding]:
    network, origin = design.network, design.network.origin
    halls = {f: f.shape.spec for f in network.fabrics if isinstance(f.shape.spec, Existing)}
    if not halls:
        return
    yield from _check_asns(design, halls)
    yield from _check_prefixes(design, halls)
    for fabric in halls:
        yield origin.finding(
            ("fabric_types", fabric.type),
            "not-checked",
            f"inside {fabric.name} nothing was checked: {UNKNOWN_INSIDE}",
            "Assumed: it is non-blocking, each border reaches all its GPUs and advertises its "
            "prefixes, and it splits traffic equally over paths with different AS numbers.",
            "note",
        )
        for position, border in enumerate(halls[fabric].borders):
            if not border.ports:
                path = ("fabric_types", fabric.type, "borders", position)
                message = f"{border.name} lists no free port, so it gets no new uplink"
                yield origin.finding(path, "no-ports", message, "List its free ports.", "warning")


def _check_asns(design: Design, halls: dict[Fabric, Existing]) -> Iterator[Finding]:
    network = design.network
    owners = {
        fabric: {*spec.asns, *(b.asn for b in spec.borders)} for fabric, spec in halls.items()
    }
    ours = {
        int(asn)
        for asn, role in zip(design.addresses.asn, network.devices.role, strict=True)
        if role != "border"
    }
    clashes = [(b, a.name, owners[a] & owners[b]) for a, b in combinations(halls, 2)]
    clashes += [(fabric, "the new switches", asns & ours) for fabric, asns in owners.items()]
    for fabric, other, shared in clashes:
        if shared:
            yield network.origin.finding(
                ("fabric_types", fabric.type, "borders"),
                "asn-clash",
                f"{fabric.name} and {other} both use AS {listed(map(str, sorted(shared)))}, so "
                "each would refuse the other's routes; the figures assume that this is mended",
                "Renumber one of them; for the new switches, set addressing.asn.",
            )


def _check_prefixes(design: Design, halls: dict[Fabric, Existing]) -> Iterator[Finding]:
    pools = design.network.region.addressing
    routed = {fabric: design.addresses.fabric_prefixes(fabric) for fabric in halls}
    others: list[tuple[Fabric, str, tuple[Prefix, ...]]] = [
        (b, a.name, routed[a]) for a, b in combinations(halls, 2)
    ]
    others += [(fabric, "the address pool", (pools.ipv6, pools.ipv4)) for fabric in halls]
    for fabric, other, theirs in others:
        shared = [
            f"{own} with {prefix}"
            for own in routed[fabric]
            for prefix in theirs
            if own.version == prefix.version and own.overlaps(prefix)
        ]
        if shared:
            yield design.network.origin.finding(
                ("fabric_types", fabric.type, "prefixes"),
                "prefix-clash",
                f"{fabric.name} overlaps {other}: {listed(shared)}; the figures assume that this "
                "is put right",
                "Renumber one of them, or choose another pool under 'addressing'.",
            )
