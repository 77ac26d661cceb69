"""Selectors, such as `plane:hub/1`: the cables that each one stands for."""

import fnmatch
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from superspine.base.arrays import Ints, indices, joined, sorted_once
from superspine.base.findings import for_each, listed, refusal, suggest
from superspine.base.units import UnitError, parse_share
from superspine.network.network import ID_SEPARATOR, Fabric, Network, Site, Span
from superspine.spec.origin import KeyPath
from superspine.spec.ports import match_host, same_port

FORMS = {
    "device": "NAME",
    "cable": "ID",
    "cage": "DEVICE/PORT",
    "link": "DEVICE,DEVICE",
    "card": "DEVICE/SLOT",
    "plane": "SITE/N",
    "hall": "SITE/N",
    "power": "SITE/N",
    "route": "SITE,SITE/NAME",
    "duct": "NAME",
    "pod": "FABRIC/N",
    "fabric": "NAME",
    "site": "NAME",
    "risk": "NAME",
}

Named = TypeVar("Named", Site, Fabric)


@dataclass(frozen=True, eq=False)
class Selection:
    cables: Ints
    """In order, each once."""
    devices: Ints = field(default_factory=lambda: joined([]))
    """Those that are selected whole."""
    protected_routes: frozenset[tuple[int, int]] = frozenset()
    """(span, route) for spans that lose nothing until both routes are lost."""


class _NoMatchError(Exception):
    def __init__(self, cause: str, hint: str) -> None:
        self.cause, self.hint = cause, hint


def select(network: Network, selectors: Iterable[str]) -> Selection:
    return union(network, for_each(lambda selector: _select_one(network, selector), selectors))


def select_slow(network: Network, texts: Iterable[str]) -> list[tuple[Ints, float]]:
    """For each `SELECTOR=70%`: the cables, and the share of their speed that they keep."""

    def one(text: str) -> tuple[Ints, float]:
        selector, equals, percent = text.rpartition("=")
        hint = "Write it like link:a,b=70%, with more than 0% and at most 100%."
        try:
            share = parse_share(percent.strip()) if equals else 0
        except UnitError as error:
            raise refusal("bad-value", f"{text!r}: {error}", hint) from None
        if not 0 < share <= 1:
            raise refusal("bad-value", f"{text!r} does not end in a share up to 100%", hint)
        selection = select(network, [selector])
        if selection.protected_routes:
            message = f"{selector!r} has a route of a protected span, whose links use either route"
            raise refusal("bad-selector", message, "Select the links, as in link:a-bag-*,b-bag-*.")
        return selection.cables, share

    return for_each(one, texts)


def union(network: Network, selections: Sequence[Selection]) -> Selection:
    routes = frozenset(route for part in selections for route in part.protected_routes)
    cables = [part.cables for part in selections]
    for span, route in routes:
        if route == 1 and (span, 2) in routes:
            cables.append(indices(network.spans[span].cables))
    devices = joined([part.devices for part in selections])
    return Selection(sorted_once(joined(cables)), sorted_once(devices), routes)


def _select_one(network: Network, selector: str) -> Selection:
    kind, colon, target = (part.strip() for part in selector.partition(":"))
    kind = kind.lower()
    try:
        if not colon or kind not in FORMS:
            forms = ", ".join(f"{kind}:{form}" for kind, form in FORMS.items())
            raise _NoMatchError("it is not a selector", f"Use one of {forms}.")
        if kind in _PARTS:
            return _PARTS[kind](network, target)
        devices = _devices(network, kind, target)
        selection = Selection(network.cables_at(devices), devices)
        if members := _risk_members(network, f"{kind}:{target}"):
            return union(network, [selection, select(network, members)])
        return selection
    except _NoMatchError as error:
        message = f"{selector!r} matches nothing: {error.cause}"
        raise refusal("bad-selector", message, error.hint) from None


def _named(items: Sequence[Named], name: str, what: str) -> Named:
    for item in items:
        if item.name.lower() == name.strip().lower():
            return item
    raise _NoMatchError(f"there is no {what} {name!r}", suggest(name, [i.name for i in items]))


def _number(text: str, count: int, what: str) -> int:
    if not count:
        raise _NoMatchError(f"it has no {what}s", "Select it whole, or by device.")
    if not re.fullmatch(r"[0-9]{1,9}", text.strip()) or not 1 <= int(text) <= count:
        raise _NoMatchError(f"there is no {what} {text!r}", f"End it with /1 up to /{count}.")
    return int(text)


def _device(network: Network, name: str) -> int:
    device = network.device_ids.get(name.strip().lower())
    if device is None and (match := match_host(name, network.device_ids)):
        device = network.device_ids[match]
    if device is None:
        stem = name.lower().split("-")[0]
        alike = [known for known in network.devices.name if known.lower().startswith(stem)]
        raise _NoMatchError(
            f"there is no device {name!r}", suggest(name, (alike or network.devices.name)[:3000])
        )
    return device


def _devices(network: Network, kind: str, target: str) -> Ints:
    devices = network.devices
    if kind == "device" and "," in target:
        return sorted_once(joined([_devices(network, kind, n.strip()) for n in target.split(",")]))
    if kind == "device":
        if not re.search(r"[*?\[]", target):
            return np.array([_device(network, target)])
        names = fnmatch.filter(network.device_ids, target.lower())
        if not names:
            hint = f"Names look like {devices.name[0]} and {devices.name[-1]}."
            raise _NoMatchError("no device's name fits", hint)
        return np.array([network.device_ids[name] for name in names])
    if kind == "fabric":
        return indices(_named(network.fabrics, target, "fabric").devices)
    if kind == "site":
        site = network.sites.index(_named(network.sites, target, "site"))
        return np.flatnonzero(devices.site == site)

    name, _, number = target.partition("/")
    if kind == "pod":
        among, column = indices(_named(network.fabrics, name, "fabric").devices), devices.pod
    elif kind == "plane":
        among, column = indices(_named(network.sites, name, "site").devices), devices.plane
    else:
        among = _devices(network, "site", name)
        column = devices.hall if kind == "hall" else devices.feed
    wanted = _number(number, int(column[among].max()), kind)
    chosen: Ints = among[column[among] == wanted]
    if not len(chosen):
        raise _NoMatchError(f"no switch is on {kind} {wanted}", "See devices.csv.")
    return chosen


def _link(network: Network, target: str) -> Selection:
    first, _, second = target.partition(",")
    if "," in second:
        raise _NoMatchError("a link has two ends", "Write it like link:a-bag-1-1,b-bag-*.")
    near, far = (
        _devices(network, "device", end.strip().replace("+", ",")) for end in (first, second)
    )
    cables = network.cables_at(min(near, far, key=len))
    a, b = (network.device_at(cables, end) for end in (0, 1))
    between = cables[(np.isin(a, near) & np.isin(b, far)) | (np.isin(a, far) & np.isin(b, near))]
    if not len(between):
        raise _NoMatchError("no cable joins them", "See cables.csv, from plan --scope all.")
    return Selection(between)


def _cable(network: Network, target: str) -> Selection:
    parts = target.split(ID_SEPARATOR)
    if len(parts) != 3:
        example = network.cable_id(len(network.cables.bundle) - 1)
        raise _NoMatchError("it is not a cable's id", f"Ids look like {example}.")
    cables = _link(network, ",".join(parts[:2])).cables
    chosen = cables[network.cables.number[cables].astype(str) == parts[2]]
    if not len(chosen):
        ids = listed(network.cable_id(cable) for cable in cables)
        raise _NoMatchError("no cable has that number", f"These exist: {ids}.")
    return Selection(chosen)


def ports_of(network: Network, device: int) -> tuple[Ints, Ints, Ints]:
    """The device's cables, which end of each it is, and the cage there."""
    cables = network.cables_at(np.array([device]))
    end = (network.device_at(cables, 1) == device).astype(np.int64)
    cage = np.where(end, network.cables.cage[1][cables], network.cables.cage[0][cables])
    return cables, end, cage


def _cage(network: Network, target: str) -> Selection:
    name, _, port = target.partition("/")
    cables, ends, cages = ports_of(network, _device(network, name))
    names = [network.port_name(cable, end) for cable, end in zip(cables, ends, strict=True)]
    for known, cage in zip(names, cages, strict=True):
        if re.search(r"\d", port) and any(
            same_port(port, n) for n in (known, known.rpartition("/")[0])
        ):
            return Selection(cables[cages == cage])
    raise _NoMatchError(f"no cable is in port {port!r}", f"In use: {listed(sorted(names))}.")


def _card(network: Network, target: str) -> Selection:
    name, _, slot = target.partition("/")
    device = _device(network, name)
    switch, cards = network.switch(device), int(network.devices.cards[device])
    if not cards:
        raise _NoMatchError(f"{name} is a fixed switch", f"Use device:{name}.")
    try:
        card = _number(slot, cards, "card")
    except _NoMatchError as error:
        if switch.first_slot > 1:
            error.hint += f" Card 1 holds the ports of slot {switch.first_slot} in port names."
        raise
    return Selection(card_cables(network, device, card - 1))


def card_cables(network: Network, device: int, card: int) -> Ints:
    """`card` counts from 0."""
    cables, _, cages = ports_of(network, device)
    return np.compress(cages // network.switch(device).cages == card, cables)


def find_span(network: Network, sites: Iterable[str]) -> Span | None:
    wanted = {site.strip().lower() for site in sites}
    for span in network.spans:
        if {site.lower() for site in span.spec.between} == wanted:
            return span
    return None


def _route(network: Network, target: str) -> Selection:
    names, _, name = target.partition("/")
    span = find_span(network, names.split(","))
    if span is None:
        choices = [span.name for span in network.spans]
        raise _NoMatchError("no span joins those sites", suggest(names, choices))
    by_name = {route.name.lower(): route for route in span.routes}
    by_name |= {str(route.number): route for route in span.routes}
    wanted = name.strip().lower()
    route = by_name.get(wanted.lstrip("0") if wanted.isdecimal() else wanted)
    if route is None:
        hint = f"End it with one of {', '.join(f'/{known}' for known in by_name)}."
        raise _NoMatchError(f"there is no route {name!r}", hint)
    if span.spec.protected:
        routes = frozenset([(network.spans.index(span), route.number)])
        return Selection(joined([]), protected_routes=routes)
    return Selection(network.cables_on(route))


def _duct(network: Network, target: str) -> Selection:
    for name, routes in network.ducts.items():
        if name.lower() == target.lower():
            return Selection(sorted_once(joined([network.cables_on(own) for _, own, _ in routes])))
    raise _NoMatchError(f"there is no duct {target!r}", suggest(target, network.ducts))


def _risk_members(network: Network, name: str) -> tuple[str, ...]:
    wanted = name.replace(" ", "").lower()
    risks = network.region.risks.items()
    return next((members for key, members in risks if key.replace(" ", "").lower() == wanted), ())


def risk_names(network: Network) -> list[str]:
    """The groups that stand alone, and do not just add to a hall or a feed."""
    return [name for name in network.region.risks if ":" not in name]


def _risk(network: Network, target: str) -> Selection:
    members = _risk_members(network, target)
    if not members:
        raise _NoMatchError(f"there is no risk {target!r}", suggest(target, risk_names(network)))
    return select(network, members)


def check_risks(network: Network) -> None:
    """Groups are checked in two steps, as following one that holds itself would never end."""
    origin, risks = network.origin, network.region.risks
    shared = re.compile(r"\s*(hall|power)\s*:", re.IGNORECASE)

    def check_form(name: str) -> None:
        if ":" in name and not shared.match(name):
            hint = "Use a plain name, or hall:SITE/N or power:SITE/N to add to one of those."
            raise origin.refusal(("risks", name), "bad-value", f"{name!r} has a colon", hint)
        for position, member in enumerate(risks[name]):
            if member.lower().startswith("risk") or (":" in name and shared.match(member)):
                message = f"{name!r} cannot hold {member!r}"
                hint = "List that group's members instead."
                raise origin.refusal(("risks", name, position), "bad-value", message, hint)

    def check_match(place: tuple[KeyPath, str]) -> None:
        with origin.blaming(place[0]):
            _select_one(network, place[1])

    for_each(check_form, risks)
    members = [(("risks", n, i), member) for n in risks for i, member in enumerate(risks[n])]
    for_each(check_match, members)
    for_each(check_match, [(("risks", name), name) for name in risks if ":" in name])


_PARTS: dict[str, Callable[[Network, str], Selection]] = {
    "cable": _cable,
    "cage": _cage,
    "link": _link,
    "card": _card,
    "route": _route,
    "duct": _duct,
    "risk": _risk,
}
