"""When to drain a blackholing plane without being asked."""

from dataclasses import dataclass, field

from superspine.analysis.blackholes import find_blackholes
from superspine.base.findings import listed
from superspine.network.selectors import select
from superspine.ops.drains.safety import judge_drain
from superspine.ops.live import Live

CONFIRMATIONS = 3
HOLD_S = 3600


@dataclass(frozen=True)
class Decision:
    planes: tuple[str, ...] = ()
    held_because: str | None = None
    """Why a blackhole is left as it is."""


@dataclass
class AutoDrain:
    """It cannot flap: it never undrains, and drains a plane once an hour at most."""

    limit: int
    """The most planes that may be drained at once, by anyone."""
    streak: tuple[tuple[str, ...], int] = ((), 0)
    drained_at: dict[str, float] = field(default_factory=dict)

    def decide(self, live: Live, now_s: float) -> Decision:
        routed = live.outcomes(live.drained)[0]
        holes = find_blackholes(routed, live.target.design.addresses, (), ())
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
        if recent := [p for p in planes if now_s - self.drained_at.get(p, -HOLD_S) < HOLD_S]:
            return f"{listed(recent)} was drained within the hour, and someone has undrained it"
        names = [network.devices.name[device] for device in select(network, planes).devices]
        if beyond := [name for name in names if name not in live.readings]:
            return f"{listed(beyond)} cannot be reached"
        devices = target.devices([*live.drained, *names])
        bags = devices[network.devices.fabric[devices] < 0]
        touched = set(zip(network.devices.site[bags], network.devices.plane[bags], strict=True))
        if len(touched) > self.limit:
            return f"{len(touched)} planes would be drained, and the limit is {self.limit}"
        for at, site in enumerate(network.sites):
            if sum(own == at for own, _ in touched) >= site.grid.planes:
                return f"it is the last plane of {site.name}"
        return judge_drain(live, names).harm
