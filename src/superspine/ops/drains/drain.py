"""Taking routers out of service, and putting them back, without losing a packet."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from superspine.base import progress
from superspine.base.findings import Finding, MachineError, by_severity, listed
from superspine.base.units import plural
from superspine.ops.drains.safety import judge_drain, judge_undrain
from superspine.ops.live import Live, read_live
from superspine.ops.target import Target

# Longer than the route maps' delay, so that two like readings mean that BGP is at rest.
POLL_S = 1.5
# A session's own BFD and BGP packets come to about five a second.
IDLE_PPS = 12
# Sessions retry every two seconds.
RECONNECT_S = 6


@dataclass(frozen=True)
class Drain:
    action: Literal["drain", "undrain"]
    routers: tuple[str, ...]
    applied: bool
    ring_gbps: float | None
    ring_as_built_gbps: float | None
    traffic_scale: float | None
    traffic_scale_as_built: float | None
    demand_gbps: float | None
    waited_s: float
    findings: tuple[Finding, ...]


def change_drains(
    target: Target,
    action: Literal["drain", "undrain"],
    names: Sequence[str],
    *,
    apply: bool,
    force: bool,
    wait_s: float,
) -> Drain:
    """The caller holds `target.alone()`."""
    draining = action == "drain"
    if not draining:
        wait_for_sessions(target, names, wait_s)
    live = read_live(target)
    require_answers(live, names)
    verdict = judge_drain(live, names) if draining else judge_undrain(live, names)
    findings = live.doubts()
    if already := [name for name in names if (name in live.drained) == draining]:
        state = "drained" if draining else "in service"
        findings.append(Finding("no-change", "note", f"already {state}: {listed(already)}"))
    if verdict.harm:
        message = f"to {action} {listed(names)} is not safe: {verdict.harm}"
        hint = f"{describe_state(live)} --force does it anyway."
        findings.append(Finding("unsafe", "warning" if force else "error", message, hint))
    if not draining and (down := _sessions_down(live, names)):
        message = f"{plural(len(down), 'session')} on these routers are down: {listed(down)}"
        findings.append(Finding("session-down", "warning", message, "Try `superspine audit`."))

    applied, start = apply and (force or not verdict.harm), time.monotonic()
    if applied:
        target.set_drain(names, draining)
        if busy := wait_until_settled(target, names, draining, wait_s):
            message = f"after {wait_s:g} s, {busy}"
            hint = "They stay drained, but do not take them down." if draining else ""
            findings.append(Finding("not-settled", "error", message, hint))
    return Drain(
        action,
        tuple(names),
        applied,
        waited_s=round(time.monotonic() - start, 1),
        **verdict.figures,
        demand_gbps=target.design.network.traffic.ring_gbps,
        findings=by_severity(findings),
    )


def describe_state(live: Live) -> str:
    drained, down = listed(live.drained) or "nothing", plural(len(live.down), "cable")
    return f"Drained now: {drained}; {down} down."


def require_answers(live: Live, names: Sequence[str]) -> None:
    if silent := [f"{name} ({live.silent[name]})" for name in names if name in live.silent]:
        raise MachineError(f"no answer from {listed(silent)}")


def _sessions_down(live: Live, names: Sequence[str]) -> list[str]:
    return [f"{name} {port.name}" for name in names for port in live.ports_down(name)]


def wait_for_sessions(target: Target, names: Sequence[str], wait_s: float) -> None:
    """Links that were just plugged in must have their routes before traffic is sent to them."""
    start = changed_at = time.monotonic()
    before = None
    while time.monotonic() - start < wait_s:
        live = read_live(target, names)
        require_answers(live, names)
        now = [(r.established, r.table_version) for r in live.readings.values()]
        if now != before:
            before, changed_at = now, time.monotonic()
        elif not _sessions_down(live, names) or time.monotonic() - changed_at > RECONNECT_S:
            return
        progress.report("Waiting for sessions")
        time.sleep(POLL_S)


def wait_until_settled(target: Target, names: Sequence[str], idle: bool, wait_s: float) -> str:
    """Until routes rest and, with `idle`, the routers forward nothing. Else what still moves."""
    watched, start = target.with_neighbours(names), time.monotonic()
    before, before_at = read_live(target, watched), time.monotonic()
    while True:
        time.sleep(POLL_S)
        now, now_at = read_live(target, watched), time.monotonic()
        busy = _busy(before, now, names, now_at - before_at, idle)
        if not busy or now_at - start > wait_s:
            return busy
        progress.report(f"Waiting, as {busy}")
        before, before_at = now, now_at


def _busy(before: Live, now: Live, names: Sequence[str], elapsed_s: float, idle: bool) -> str:
    both = {n: (before.readings[n], r) for n, r in now.readings.items() if n in before.readings}
    if silent := [name for name in names if name not in both]:
        return f"{listed(silent)} did not answer"
    if moving := [n for n, (old, new) in both.items() if old.table_version != new.table_version]:
        return f"routes still change on {listed(moving)}"
    ports = []
    for name in names if idle else ():
        old, new = both[name]
        router, driver = now.target.routers[name], now.target.drivers[name]
        for port in filter(new.is_up, router.ports):
            interface = driver.interface(router, port)
            if interface not in old.counters or interface not in new.counters:
                return f"{name} has no counters for {interface}, so its traffic is unknown"
            sent = new.counters[interface].sent_packets - old.counters[interface].sent_packets
            if sent > IDLE_PPS * len(port.sessions) * elapsed_s:
                ports.append(f"{name} {port.name}")
    return f"traffic still flows on {listed(ports)}" if ports else ""
