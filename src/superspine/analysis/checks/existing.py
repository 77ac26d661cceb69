"""Clashes with existing fabrics, and what cannot be checked inside them."""

import re
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from superspine.base.findings import Finding, listed
from superspine.design.design import Design
from superspine.network.network import Fabric
from superspine.spec.fabric_types import Existing, Prefix
from superspine.spec.origin import KeyPath
from superspine.spec.port_lists import is_port_name

# The fastest link that one lane can carry.
LANE_GBPS = 200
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
        message = f"inside {fabric.name} nothing was checked: {UNKNOWN_INSIDE}"
        hint = (
            "Assumed: it is non-blocking, each border reaches all the hosts of its prefixes, and "
            "each plane splits traffic equally over paths with different AS numbers."
        )
        yield origin.finding(("fabric_types", fabric.type), "not-checked", message, hint, "note")
        yield from _check_uplinked(design, fabric)
        spec = halls[fabric]
        if not (spec.gpu or spec.gpu_link_gbps or spec.uplink_speed_gbps):
            message = f"the uplinks of {fabric.name} are assumed to be {fabric.uplinks.gbps}G"
            path: KeyPath = ("fabric_types", fabric.type)
            yield origin.finding(path, "assumed", message, "Give its 'uplink_speed'.", "warning")
        for position, border in enumerate(spec.borders):
            if not border.ports:
                path = ("fabric_types", fabric.type, "borders", position)
                message = f"{border.name} lists no free port, so it gets no new uplink"
                yield origin.finding(path, "no-ports", message, "List its free ports.", "warning")
        yield from _check_ports(design, fabric)
        if spec.os == "sonic" and fabric.uplinks.gbps > LANE_GBPS:
            yield from _check_sonic_ports(design, fabric)


def _check_uplinked(design: Design, fabric: Fabric) -> Iterator[Finding]:
    """Each prefix and each plane needs an uplink, whether or not any traffic is asked of it."""
    network, shape = design.network, fabric.shape
    linked = set((network.bundles.a[fabric.uplinks.bundles] - fabric.devices.start).tolist())
    path = ("fabric_types", fabric.type, shape.spec.uplinks_key or "borders")
    hint = "Ask for more uplinks, or list free ports on those switches."
    for borders, prefixes in shape.advertisers(design.addresses.families).items():
        if linked.isdisjoint(borders):
            names = listed(shape.borders[at].name for at in borders)
            message = f"{listed(map(str, prefixes))} has no path: there is no uplink on {names}"
            yield network.origin.finding(path, "prefix-unreachable", message, hint)
    uplinks = np.bincount(network.device_at(fabric.uplinks.cables, 0) - fabric.devices.start)
    on_plane = {border.plane: 0 for border in shape.borders}
    for border, count in zip(shape.borders, uplinks.tolist(), strict=False):
        on_plane[border.plane] += count
    if max(on_plane.values()) > min(on_plane.values()) + 1:
        firsts = {border.plane: border.name for border in reversed(shape.borders)}
        counts = listed((f"{n} on that of {firsts[plane]}" for plane, n in on_plane.items()), 8)
        message = f"each plane of {fabric.name} sends an equal share, but the uplinks are {counts}"
        yield network.origin.finding(path, "uneven-uplinks", message, hint, "warning")


def _check_ports(design: Design, fabric: Fabric) -> Iterator[Finding]:
    path = ("fabric_types", fabric.type, "borders")
    ports = [(own.name, port) for own in fabric.shape.borders for port in own.ports]
    split = [(name, re.fullmatch(r"(.*\d)[s/:]\d+", port)) for name, port in ports]
    parts = {(name, match[1].lower()): match[0] for name, match in split if match}
    for name, port in ports:
        if part := parts.get((name, port.lower())):
            message = f"{name} lists both {port} and {part}, which is a part of it"
            hint = "The figures count a cable in each. List the port or its parts."
            yield design.network.origin.finding(path, "doubtful", message, hint, "warning")
            break
    # A lock may hold a range that was once taken for a name.
    if unreal := [f"{name} {port}" for name, port in ports if not is_port_name(port)]:
        message = f"the lock holds {listed(unreal)}, which is not the name of a port"
        hint = "The figures count a cable there. Put the port's real name in its place in the lock."
        yield design.network.origin.finding(path, "assumed-ports", message, hint, "warning")


def _check_sonic_ports(design: Design, fabric: Fabric) -> Iterator[Finding]:
    """SONiC numbers a port by its first lane, so a range there mostly names ports that it lacks."""
    for border in fabric.shape.borders:
        matches = [re.fullmatch(r"Ethernet(\d+)", port) for port in border.ports]
        numbers = {int(match[1]) for match in matches if match}
        if first := [number for number in sorted(numbers) if number + 1 in numbers]:
            ports = f"Ethernet{first[0]} and Ethernet{first[0] + 1}"
            message = f"{border.name} lists {ports}, but SONiC usually numbers ports by their lanes"
            hint = "If these are not both ports, list each, as in Ethernet[0,8,16]."
            path = ("fabric_types", fabric.type, "borders")
            yield design.network.origin.finding(path, "assumed-ports", message, hint, "warning")
            return


def _check_asns(design: Design, halls: dict[Fabric, Existing]) -> Iterator[Finding]:
    network = design.network
    owners = {
        fabric: {*spec.asns, *(b.asn for b in spec.borders)} for fabric, spec in halls.items()
    }
    ours = set(design.addresses.asn[np.array(network.devices.role) != "border"].tolist())
    clashes = [(b, a.name, owners[a] & owners[b]) for a, b in combinations(halls, 2)]
    clashes += [(fabric, "the new switches", asns & ours) for fabric, asns in owners.items()]
    for fabric, other, shared in clashes:
        if shared:
            clash = f"{fabric.name} and {other} both use AS {listed(map(str, sorted(shared)))}"
            effect = "each would refuse the other's routes; the figures assume that this is mended"
            hint = "Renumber one of them; for the new switches, set addressing.asn."
            path: KeyPath = ("fabric_types", fabric.type, "borders")
            for name, site in network.region.sites.items():
                if site.asn in shared:
                    path, hint = ("sites", name, "asn"), f"Give {name} another 'asn'."
            yield network.origin.finding(path, "asn-clash", f"{clash}, so {effect}", hint)


def _check_prefixes(design: Design, halls: dict[Fabric, Existing]) -> Iterator[Finding]:
    pools = design.network.region.addressing
    routed = {fabric: design.addresses.fabric_prefixes(fabric) for fabric in halls}
    others: list[tuple[Fabric, str, tuple[Prefix, ...]]] = [
        (b, a.name, routed[a]) for a, b in combinations(halls, 2)
    ]
    others += [(fabric, "the address pool", (pools.ipv6, pools.ipv4)) for fabric in halls]
    for fabric, other, theirs in others:
        pairs = [(a, b) for a in routed[fabric] for b in theirs if a.version == b.version]
        shared = [f"{own} with {prefix}" for own, prefix in pairs if own.overlaps(prefix)]
        if shared:
            clash = f"{fabric.name} overlaps {other}: {listed(shared)}"
            message = f"{clash}; the figures assume that this is put right"
            hint = "Renumber one of them, or choose another pool under 'addressing'."
            path = ("fabric_types", fabric.type, "prefixes")
            yield design.network.origin.finding(path, "prefix-clash", message, hint)
