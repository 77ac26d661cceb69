"""When to drain a blackholing plane, or a sick link, without being asked."""

import math
from dataclasses import dataclass, field

from superspine.analysis.blackholes import find_blackholes
from superspine.base.findings import listed
from superspine.network.selectors import select
from superspine.ops.drains.safety import judge_drain
from superspine.ops.live import Live
from superspine.ops.scope import Scope

CONFIRMATIONS = 3
HOLD_S = 3600


@dataclass(frozen=True)
class Decision:
    selectors: tuple[str, ...] = ()
    held_because: str | None = None
    """Why the trouble is left as it is."""
    reason: str = "a blackhole"


@dataclass
class AutoDrain:
    """It cannot flap: it never undrains, and drains each thing once an hour at most."""

    limit: int
    """The most planes that may be drained at once, by anyone."""
    link_limit: int = 4
    """The same, for cables that are drained by themselves."""
    streak: tuple[tuple[str, ...], int] = ((), 0)
    drained_at: dict[str, float] = field(default_factory=dict)

    def decide(self, live: Live, now_s: float) -> Decision:
        routed = live.outcomes(live.drained)[0]
        holes = find_blackholes(routed, live.target.design.addresses)
        planes = holes[0].remedy.drain if holes else ()
        self.streak = (planes, self.streak[1] + 1 if planes == self.streak[0] else 1)
        if not holes:
            return Decision()
        if not planes:
            return Decision(held_because=holes[0].remedy.text)
        # Routes that are still converging can look like a blackhole.
        if self.streak[1] < CONFIRMATIONS:
            return Decision()
        return Decision(planes, self._objection(live, planes, now_s))

    def _objection(self, live: Live, planes: tuple[str, ...], now_s: float) -> str | None:
        network, target = live.target.design.network, live.target
        if too_soon := self._too_soon(planes, now_s):
            return too_soon
        names = [network.devices.name[device] for device in select(network, planes).devices]
        if beyond := [name for name in names if name not in live.readings]:
            return f"{listed(beyond)} cannot be reached"
        devices = target.devices([*live.drained.routers, *names])
        bags = devices[network.devices.fabric[devices] < 0]
        touched = set(zip(network.devices.site[bags], network.devices.plane[bags], strict=True))
        if len(touched) > self.limit:
            return f"{len(touched)} planes would be drained, and the limit is {self.limit}"
        for at, site in enumerate(network.sites):
            if sum(own == at for own, _ in touched) >= site.grid.planes:
                return f"it is the last plane of {site.name}"
        return judge_drain(live, Scope(tuple(names))).harm

    def _too_soon(self, selectors: tuple[str, ...], now_s: float) -> str | None:
        times_s = {own: self.drained_at.get(own, -math.inf) for own in selectors}
        if recent := [own for own, time_s in times_s.items() if now_s - time_s < HOLD_S]:
            return f"{listed(recent)} was drained within the hour, and has been undrained"
        return None

    def decide_link(self, live: Live, sick: dict[int, str], now_s: float) -> Decision:
        """One cable a poll. More of them than the limit allows point to some other cause."""
        target = live.target
        waiting = sorted(sick.keys() - target.cables_in(live.drained).tolist() - live.shut)
        if waiting and (count := len(waiting) + len(live.drained.cables)) > self.link_limit:
            held = f"{count} cables would be drained, and the limit is {self.link_limit}"
            return Decision(held_because=held)
        decision = Decision()
        for cable in waiting:
            selectors = (f"cable:{target.design.network.cable_id(cable)}",)
            harm = judge_drain(live, Scope(cables=frozenset([cable]))).harm
            decision = Decision(selectors, self._too_soon(selectors, now_s) or harm, sick[cable])
            if not decision.held_because:
                break
        return decision
