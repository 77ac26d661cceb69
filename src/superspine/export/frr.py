"""frr.conf for a router."""

from collections.abc import Iterator

from superspine.export.context import BFD_INTERVAL_MS, BFD_MULTIPLIER, Context, File
from superspine.export.frr_policy import ORIGIN_MAP, policy_text
from superspine.export.references import check_frr
from superspine.export.routers import Router, kernel_name
from superspine.routing.platforms import FRR_MAX_PATHS

DAEMONS = """\
bgpd=yes
bfdd=yes
vtysh_enable=yes
zebra_options="-A 127.0.0.1"
bgpd_options="-A 127.0.0.1"
bfdd_options="-A 127.0.0.1"
staticd_options="-A 127.0.0.1"
"""
VTYSH_CONF = "service integrated-vtysh-config\n"


def files(context: Context) -> Iterator[File]:
    yield "daemons", DAEMONS
    for router in context.routers(cores=True):
        yield f"{router.name}.conf", config(router)


def config(router: Router, interfaces: bool = True) -> str:
    """`interfaces` is off where the system itself sets addresses, as SONiC does."""
    lines = [
        "frr defaults datacenter",
        f"hostname {router.name}",
        "! With nexthop objects, FRR 8.4 never restores a weighted next hop after a flap.",
        "no zebra nexthop kernel enable",
        "bgp route-map delay-timer 1",
        "!",
    ]
    if interfaces:
        lines += _interfaces(router)
    lines += [f"ipv6 route {prefix} blackhole" for prefix in router.peering.discards]
    lines.append(policy_text(router.peering, router.asn))
    lines += [
        "bfd",
        " profile FABRIC",
        f"  detect-multiplier {BFD_MULTIPLIER}",
        f"  receive-interval {BFD_INTERVAL_MS}",
        f"  transmit-interval {BFD_INTERVAL_MS}",
        " exit",
        "exit",
        "!",
    ]
    text = "\n".join([*lines, *_bgp(router), ""])
    check_frr(text)
    return text


def _interfaces(router: Router) -> list[str]:
    lines = [
        f"interface {kernel_name(port.name)}\n description {port.peer} {port.peer_port}\n"
        f" ipv6 address {port.address}\nexit"
        for port in router.ports
    ]
    if router.loopback:
        lines.append(f"interface lo\n ipv6 address {router.loopback}/128\nexit")
    return [*lines, "!"]


def _bgp(router: Router) -> list[str]:
    peering = router.peering
    lines = [
        "! To drain this router, add `bgp graceful-shutdown` here.",
        f"router bgp {router.asn}",
        f" bgp router-id {router.router_id}",
        " no bgp default ipv4-unicast",
        " no bgp network import-check",
        " bgp bestpath as-path multipath-relax",
        " bgp bestpath compare-routerid",
    ]
    for group in peering.groups:
        lines += [
            f" neighbor {group.name} peer-group",
            f" neighbor {group.name} bfd",
            f" neighbor {group.name} bfd profile FABRIC",
            f" neighbor {group.name} timers connect 2",
        ]
    lines += [
        f" neighbor {port.peer_address} remote-as {port.peer_asn}\n"
        f" neighbor {port.peer_address} peer-group {port.group}"
        for port in router.ports
    ]
    for session in router.core_sessions:
        lines.append(f" neighbor {session.name} interface peer-group {session.group}")
        lines.append(f" neighbor {session.name} remote-as {session.peer_asn}")

    lines.append(" address-family ipv6 unicast")
    origin = f" route-map {ORIGIN_MAP}" if peering.weighted else ""
    lines += [f"  network {prefix}{origin}" for prefix in peering.originates]
    for group in peering.groups:
        lines += [
            f"  neighbor {group.name} activate",
            f"  neighbor {group.name} route-map {group.name}-IN in",
            f"  neighbor {group.name} route-map {group.name}-OUT out",
        ]
    return [*lines, f"  maximum-paths {FRR_MAX_PATHS}", " exit-address-family", "exit"]
