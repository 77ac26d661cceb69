"""A rollout's health gate: routers and their neighbours must still do all that they did."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from superspine.base.findings import listed
from superspine.ops.live import read_live
from superspine.ops.target import Target
from superspine.platforms.driver import InstalledRoute

DISCARD = "a discard route"


@dataclass(frozen=True)
class Health:
    """Each by router, for those that answered."""

    sessions: dict[str, list[str]]
    """The ports whose sessions are up."""
    paths: dict[str, dict[str, list[str]]]
    """For each fabric, the ports that the kernel forwards to it on."""


def read_health(target: Target, names: Sequence[str]) -> Health:
    live = read_live(target, names)
    sessions = {
        name: [port.name for port in target.routers[name].ports if reading.is_up(port)]
        for name, reading in live.readings.items()
    }
    paths = {}
    for name, answer in target.ask(live.readings, lambda driver: driver.routes()).items():
        if isinstance(answer, str):
            paths[name] = _paths(target, name, target.drivers[name].read_routes(answer))
    return Health({name: sessions[name] for name in paths}, paths)


def _paths(target: Target, name: str, routes: Iterable[InstalledRoute]) -> dict[str, list[str]]:
    """By fabric and not by prefix, so that a change of aggregation is no loss."""
    design = target.design
    blocks = [
        (b, f.name) for f in design.network.fabrics for b in design.addresses.fabric_prefixes(f)
    ]
    router = target.routers[name]
    planned = router.peering.discards
    ports = {target.drivers[name].interface(router, port): port.name for port in router.ports}
    paths: dict[str, set[str]] = {}
    for route in routes:
        hops = {ports.get(interface, interface) for interface in route.interfaces}
        if route.discards:
            hops = set() if route.prefix in planned else {DISCARD}
        for block, fabric in blocks:
            if route.prefix.network_address in block:
                paths.setdefault(fabric, set()).update(hops)
    return {fabric: sorted(hops) for fabric, hops in paths.items()}


def losses(before: Health, now: Health, drained: bool) -> Iterator[str]:
    """A drain moves paths, so while one lasts it is enough that each fabric has some path."""
    for name, ports in before.sessions.items():
        if name not in now.sessions:
            yield f"{name} does not answer"
            continue
        if down := [port for port in ports if port not in now.sessions[name]]:
            yield f"{name} has lost its session on {listed(down)}"
        for fabric in {**before.paths[name], **now.paths[name]}:
            was, hops = before.paths[name].get(fabric, []), now.paths[name].get(fabric, [])
            lost = [hop for hop in was if hop not in hops and hop != DISCARD]
            if DISCARD in hops and DISCARD not in was:
                yield f"{name} now discards traffic for {fabric}"
            elif lost and not (drained and hops):
                yield f"{name} no longer reaches {fabric} through {listed(lost)}"
