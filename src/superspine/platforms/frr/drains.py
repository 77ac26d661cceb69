"""Drains and shut ports in FRR's config.

FRR 8.4 has no graceful shutdown for one neighbour. So a drained neighbour gets route maps of its
own, which tag each route and then call those of its peer group.
"""

import re
from collections.abc import Collection

from superspine.platforms.lines import Line, indented_lines

DRAIN_LINE = "bgp graceful-shutdown"
RESEND_LINE = "no bgp suppress-duplicates"
"""Without it FRR can drop its answer to a peer's refresh, and the peer keeps a route tagged."""
MAP_STEM = "SUPERSPINE-DRAIN-"
HELD = re.compile(
    rf"{DRAIN_LINE}|shutdown|route-map {MAP_STEM}.*"
    rf"|neighbor (\S+) (?:graceful-shutdown|route-map {MAP_STEM}.*)"
)
"""The commands that hold a router or a port out of service."""

_DRAINED_PEER = re.compile(
    rf"^ +neighbor (\S+) (?:graceful-shutdown$|route-map {MAP_STEM})", re.MULTILINE
)
_SHUT = re.compile(r"^interface (\S+)\n(?: .*\n)* shutdown$", re.MULTILINE)


def is_drained(config: str) -> bool:
    return bool(re.search(rf"^ *{DRAIN_LINE}$", config, re.MULTILINE))


def drained_peers(config: str) -> set[str]:
    return set(_DRAINED_PEER.findall(config))


def shut_interfaces(config: str) -> set[str]:
    return set(_SHUT.findall(config))


def is_held(line: Line) -> bool:
    return bool(HELD.fullmatch(line[0]) or HELD.fullmatch(line[-1]))


def peer_drains_in(config: str) -> list[Line]:
    lines = dict.fromkeys(line for line, _ in indented_lines(config) if is_held(line))
    return [line for line in lines if line[-1] not in (DRAIN_LINE, "shutdown")]


def group_maps(config: str, peers: Collection[str]) -> dict[str, list[Line]]:
    """For each peer, the lines that give its group a route map."""
    groups, maps = {}, dict[str, list[Line]]()
    for line, _ in indented_lines(config):
        match line[-1].split():
            case ["neighbor", peer, "peer-group", group] if peer in peers:
                groups[peer] = group
            case ["neighbor", group, "route-map", _, "in" | "out"]:
                maps.setdefault(group, []).append(line)
    return {peer: maps.get(group, []) for peer, group in groups.items()}


def peer_drains(config: str, peers: Collection[str], running: str) -> list[Line]:
    """What drains those peers under that config. A later FRR's own drain stays as it is."""
    own = [line for line in peer_drains_in(running) if line[-1].endswith(" graceful-shutdown")]
    own = [line for line in own if line[-1].split()[1] in peers]
    maps: list[Line] = []
    attachments: list[Line] = []
    for peer, lines in group_maps(config, peers).items():
        for line in lines:
            *_, name, way = line[-1].split()
            entry = f"route-map {MAP_STEM}{name} permit 10"
            maps += [(entry,), (entry, "set community graceful-shutdown additive")]
            maps.append((entry, f"call {name}"))
            attachments.append((*line[:-1], f"neighbor {peer} route-map {MAP_STEM}{name} {way}"))
    return list(dict.fromkeys([*maps, *attachments, *own]))
