"""Finding a switch, a port or any selector by part of its name, and the view that shows it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

from superspine.base.findings import InputError
from superspine.base.units import plural
from superspine.network.network import ID_SEPARATOR, Network
from superspine.network.selectors import FORMS, ports_of, risk_names, select
from superspine.spec.ports import match_host, same_port

MOST_MATCHES = 12


@dataclass(frozen=True)
class Match:
    selector: str
    about: str
    view: str


@dataclass(frozen=True)
class Found:
    matches: list[Match]
    more: bool = False
    hint: str = ""


def search(network: Network, text: str, view: str) -> Found:
    """A port without its switch is looked for on the switch that `view` shows."""
    text, hint = text.strip(), "Try part of a name, a switch and its port, or a selector."
    if not text:
        return Found([])
    if ID_SEPARATOR in text and ":" not in text:
        text = f"cable:{text}"
    typed = []
    if text.partition(":")[0].strip().lower() in FORMS and ":" in text:
        try:
            typed = [_selected(network, text)]
        except InputError as error:
            hint = f"{error.findings[0].message}. {error.findings[0].hint}"
    words = text.lower().split()
    places = [
        own for own in _places(network) if all(word in own.selector.lower() for word in words)
    ]
    places.sort(key=lambda own: own.selector.lower().partition(":")[2] != text.lower())
    found = chain(places, _switches(network, text), _ports(network, text, view))
    matches: dict[str, Match] = {}
    for match in chain(typed, islice(found, MOST_MATCHES + 1)):
        # The design's own spelling replaces what was typed.
        matches[match.selector.lower()] = match
    listed = list(matches.values())
    return Found(listed[:MOST_MATCHES], len(listed) > MOST_MATCHES, "" if listed else hint)


def _selected(network: Network, selector: str) -> Match:
    selection, kind = select(network, [selector]), selector.partition(":")[0].strip().lower()
    about = plural(len(selection.cables), "cable")
    if len(selection.devices):
        about = f"{plural(len(selection.devices), 'switch')}, {about}"
    view = "region"
    if kind in ("site", "fabric", "plane", "pod", "device"):
        view = selector
    elif kind in ("hall", "power"):
        view = f"site:{network.sites[network.devices.site[selection.devices[0]]].name}"
    elif kind in ("cage", "card"):
        view = f"device:{selector.partition(':')[2].partition('/')[0]}"
    elif kind in ("cable", "link"):
        view = f"device:{network.devices.name[int(network.device_at(selection.cables[0], 0))]}"
    return Match(selector, about, view)


def _places(network: Network) -> Iterator[Match]:
    """All that has a selector and is more than a switch."""
    for site in network.sites:
        view = f"site:{site.name}"
        yield Match(view, "site", view)
    for fabric in network.fabrics:
        view = f"fabric:{fabric.name}"
        yield Match(view, f"fabric at {network.sites[fabric.site].name}", view)
    for at, site in enumerate(network.sites):
        for number in range(1, site.grid.planes + 1):
            plane = f"plane:{site.name}/{number}"
            yield Match(plane, "BAG plane", plane)
        here = network.devices.site == at
        for kind, title, column in (
            ("hall", "hall", network.devices.hall),
            ("power", "power feed", network.devices.feed),
        ):
            for number in sorted(set(column[here].tolist()) - {0}):
                yield Match(f"{kind}:{site.name}/{number}", title, f"site:{site.name}")
    for span in network.spans:
        yield from (Match(route, "fibre route", "region") for route in span.route_selectors)
    yield from (Match(f"duct:{name}", "duct", "region") for name in network.ducts)
    yield from (Match(f"risk:{name}", "shared risk", "region") for name in risk_names(network))
    for fabric in network.fabrics:
        for number in range(1, int(network.devices.pod[fabric.devices].max()) + 1):
            pod = f"pod:{fabric.name}/{number}"
            yield Match(pod, "pod", pod)


def _switches(network: Network, text: str) -> Iterator[Match]:
    part, ids = text.lower().removeprefix("device:").strip(), network.device_ids
    # A name with its domain, as monitoring gives it.
    whole = match_host(part, ids) if re.fullmatch(r"[\w-]+\.[\w.-]+", part) else part
    exact = [ids[whole]] if whole in ids else []
    others = (device for name, device in ids.items() if part in name and name != whole)
    for device in chain(exact, others):
        selector = f"device:{network.devices.name[device]}"
        yield Match(selector, network.devices.model[device], selector)


def _ports(network: Network, text: str, view: str) -> Iterator[Match]:
    """`SWITCH PORT`, with a space, a colon or a slash between them."""
    ids = network.device_ids
    host, _, wanted = re.sub(r"[\s:/]+", " ", text.removeprefix("cage:"), count=1).partition(" ")
    host = host.lower() if host.lower() in ids or not wanted else match_host(host, ids) or ""
    if host not in ids:
        host, wanted = view.lower().removeprefix("device:"), text
    if host not in ids or not wanted:
        return
    name = network.devices.name[ids[host]]
    cables, ends, cages = ports_of(network, ids[host])
    exact, partly, firsts = [], [], dict[int, str]()
    for cable, end, cage in zip(cables, ends, cages, strict=True):
        port = network.port_name(cable, end)
        peer = network.devices.name[int(network.device_at(cable, 1 - end))]
        # The picture names a cage by its first port.
        selector = firsts.setdefault(cage, f"cage:{name}/{port}")
        match = Match(selector, f"port {port}, to {peer}", f"device:{name}")
        if same_port(wanted, port):
            exact.append(match)
        elif wanted.lower() in port.lower():
            partly.append(match)
    yield from exact or partly
