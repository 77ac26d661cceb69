"""The live state on one screen."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass

from superspine.base import progress
from superspine.base.findings import Finding, InputError, by_severity, listed
from superspine.base.units import show_gbps
from superspine.ops.causes import causes, describe
from superspine.ops.drains.safety import judge_drain
from superspine.ops.drains.settling import Traffic, ports_in, traffic_between
from superspine.ops.evidence.verify import POLL_S
from superspine.ops.history import Change, History
from superspine.ops.live import Live, read_live
from superspine.ops.lock import holder
from superspine.ops.scope import Scope
from superspine.ops.target import Target
from superspine.routing.engine import Routed
from superspine.routing.sharing import share_out
from superspine.spec.traffic import Entry

COUNTER_TRIES = 3


@dataclass(frozen=True)
class Down:
    what: str
    cables: int


@dataclass(frozen=True)
class Held:
    """Drained or shut on purpose. The history may not know by whom."""

    what: str
    routers: tuple[str, ...]
    cables: tuple[str, ...]
    drained: bool
    shut: bool
    """Like `drained`, only if all of it is."""
    carrying_traffic: bool | None
    """None if the counters cannot tell."""
    user: str | None
    time: str | None
    reason: str | None


@dataclass(frozen=True)
class Margin:
    """As built. With routers unknown, it is the worse of having them and not."""

    needed_gbps: float
    delivered_gbps: float
    margin_ratio: float | None
    """How far it could grow while the others get their need; None if it uses no link."""


@dataclass(frozen=True)
class Status:
    region: str
    routers: int
    unknown: dict[str, str]
    down: tuple[Down, ...]
    drained: tuple[Held, ...]
    traffic: dict[str, Margin]
    may_drain: tuple[str, ...]
    may_not_drain: dict[str, str]
    """With the last, every plane and fibre route that is in service, each judged by itself."""
    changing: str | None
    rollout: str | None
    findings: tuple[Finding, ...]


def read_status(target: Target) -> Status:
    live, history = read_live(target), History.read(target.history_file)
    held = list(_held(live, history))
    margins = _margins(live)
    verdicts = _drainable(live)
    down = causes(target, set(live.down.tolist()) - live.shut)
    changing, last = holder(target.lock_file), history.unfinished_rollout()
    rollout = f"{last.action} of {last.what} by {last.user}: {last.outcome}" if last else None
    findings = [*_trouble(held, margins), *live.doubts(), *history.findings]
    return Status(
        region=target.design.network.region.name,
        routers=len(target.drivers),
        unknown=live.silent,
        down=tuple(Down(cause.name, len(cause.cables)) for cause in down),
        drained=tuple(held),
        traffic=margins,
        may_drain=tuple(name for name, harm in verdicts.items() if harm is None),
        may_not_drain={name: harm for name, harm in verdicts.items() if harm},
        changing=changing,
        rollout=rollout,
        findings=by_severity(findings),
    )


def _trouble(held: list[Held], margins: dict[str, Margin]) -> Iterator[Finding]:
    for own in held:
        if own.carrying_traffic:
            message = f"{own.what} is drained, but carries traffic"
            yield Finding("drain-in-use", "error", message, "Do not take it down.")
    for name, margin in margins.items():
        if margin.delivered_gbps < margin.needed_gbps:
            gets, needs = show_gbps(margin.delivered_gbps), show_gbps(margin.needed_gbps)
            yield Finding(
                "traffic-short", "error", f"{name} gets {gets} of the {needs} that it needs"
            )


def _held(live: Live, history: History) -> Iterator[Held]:
    target, network = live.target, live.target.design.network
    shut = Scope(cables=live.shut)
    everything = live.drained | shut
    traffic = _watch_traffic(target, live.drained)
    by_id = {network.cable_id(cable): cable for cable in everything.cables}

    def row(what: str, scope: Scope, change: Change | None) -> Held:
        cables = set(target.cables_in(scope).tolist())
        carrying = not cables.isdisjoint(traffic.carrying)
        return Held(
            what,
            scope.routers,
            tuple(network.cable_id(cable) for cable in sorted(scope.cables)),
            drained=not scope - live.drained,
            shut=not scope - shut,
            carrying_traffic=carrying if carrying or cables.isdisjoint(traffic.unknown) else None,
            user=change.user if change else None,
            time=change.time if change else None,
            reason=change.reason if change else None,
        )

    nameless = everything
    for own in history.standing():
        change = own.change
        cables = frozenset(by_id[cable] for cable in own.cables if cable in by_id)
        if scope := everything & Scope(tuple(own.routers), cables):
            size = len(scope.routers) + len(scope.cables)
            is_all = change.action == "drain" and size == len(change.routers) + len(change.cables)
            yield row(change.what if is_all else describe(target, scope), scope, change)
            nameless -= scope
    for part in (nameless - shut, nameless & shut & live.drained, nameless - live.drained):
        if part:
            yield row(describe(target, part), part, None)


def _watch_traffic(target: Target, drained: Scope) -> Traffic:
    traffic, ends = Traffic({}, {}), list(ports_in(target, drained))
    before, before_at = read_live(target, ends), time.monotonic()
    for _ in range(COUNTER_TRIES if drained else 0):
        progress.report("Watching the counters of what is drained")
        time.sleep(POLL_S)
        now, now_at = read_live(target, ends), time.monotonic()
        traffic = traffic_between(before, now, drained, now_at - before_at)
        if not traffic.unknown:
            break
        before, before_at = now, now_at
    # Such as those between two switches that another tool owns.
    ported = {port.cable for ports in ports_in(target, drained).values() for port in ports}
    return Traffic(traffic.carrying, traffic.unknown | dict.fromkeys(drained.cables - ported, ""))


def _margins(live: Live) -> dict[str, Margin]:
    margins, outcomes = {}, live.outcomes(live.drained)
    for entry in live.target.design.network.traffic.entries:
        level = min(_most_level(routed, entry) for routed in outcomes)
        margin = None if level == math.inf else round(level - 1, 4)
        margins[entry.name] = Margin(entry.gbps, round(entry.gbps * min(level, 1), 3), margin)
    return margins


def _most_level(routed: Routed, growing: Entry) -> float:
    carried = routed.carried
    limits = {entry: math.inf if entry == growing else 1.0 for entry in carried.parts}
    limits |= {entry: 0 for entry in carried.parts if carried.lost(entry)}
    return share_out(carried, limits)[growing].level


def _drainable(live: Live) -> dict[str, str | None]:
    """The harm that each would do. One that the inventory cannot drain is left out."""
    target, network = live.target, live.target.design.network
    planes = [(site, n) for site in network.sites for n in range(1, site.grid.planes + 1)]
    selectors = [f"plane:{site.name}/{plane}" for site, plane in planes]
    selectors += [route for span in network.spans for route in span.route_selectors]
    verdicts: dict[str, str | None] = {}
    for done, selector in enumerate(selectors):
        progress.report("Judging drains", done, len(selectors))
        try:
            scope = target.scope([selector])
        except InputError:
            continue
        if silent := [name for name in scope.routers if name in live.silent]:
            verdicts[selector] = f"{listed(silent)} did not answer"
        elif scope - live.drained:
            verdicts[selector] = judge_drain(live, scope).harm
    return verdicts
