"""The breakers between a job's GPUs and the utility, from rack to site."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from superspine.spec.origin import KeyPath, setting
from superspine.workload.on_region import PlacedJob
from superspine.workload.power.dimmer import Breaker, Tenant, full_load_w
from superspine.workload.step.spares import provision


@dataclass(frozen=True)
class Hierarchy:
    """Like racks and like feeds are one breaker each."""

    tenants: list[Tenant]
    breakers: list[Breaker]
    feed: Breaker
    overload_s: list[float]
    """How long each bears 10% too much."""
    sites: dict[str, Breaker]
    """Each site's whole load; its rating is 0 if the region gives none."""
    racks: dict[str, float]
    network_w: dict[str, float]
    """The part of each site's network power that goes with those racks."""
    filled: dict[str, float]
    """The share of each site's racks that the job and its neighbours take."""
    rating_paths: dict[str, KeyPath]
    """The key that rates each breaker, by its name. A feed is rated by its oversubscription."""

    def ratings_that_hold(self) -> Iterator[str]:
        """A setting for each breaker that is overloaded even with every GPU at its least limit."""
        least_w = [tenant.least_w for tenant in self.tenants]
        most_w = [tenant.most_w for tenant in self.tenants]
        for breaker in self.breakers:
            needed_w = full_load_w(breaker, least_w)
            if needed_w <= breaker.rating_w:
                continue
            if breaker is self.feed:
                ratio = full_load_w(breaker, most_w) / needed_w
                yield setting(("power", "oversubscription"), math.floor(100 * ratio) / 100)
            else:
                yield setting(self.rating_paths[breaker.name], f"{math.ceil(needed_w / 1000)}kW")


def network_power_w(job: PlacedJob) -> dict[str, float]:
    power = dict.fromkeys((site.name for site in job.network.sites), 0.0)
    for part, count in job.design.parts.items():
        if part.site in power:
            power[part.site] += part.power_w * count
    return power


def build_hierarchy(job: PlacedJob) -> Hierarchy:
    workload, network = job.workload, job.network
    hardware, settings, spares = workload.hardware, workload.job.power, provision(workload)
    shares = [neighbour.share for neighbour in settings.neighbours]
    others_w = hardware.rack_power_w - hardware.rack * hardware.power_w
    if sum(shares) >= 1 or others_w < 0:
        crowded = "the neighbours leave this job no racks"
        message = crowded if others_w >= 0 else "a rack draws less than its GPUs"
        raise workload.origin.refusal(("power",), "bad-value", message, "Check the figures.")
    priorities = [settings.priority, *(neighbour.priority for neighbour in settings.neighbours)]
    tenants = [
        Tenant(p, settings.least_limit * hardware.power_w, hardware.power_w) for p in priorities
    ]
    active = hardware.rack * spares.active_share
    fixed_w = others_w + (hardware.rack - active) * settings.idle * hardware.power_w

    def over(name: str, rating_w: float | None, racks: float, extra_w: float = 0) -> Breaker:
        """`racks` are the job's own; its neighbours' stand between them."""
        total = racks / (1 - sum(shares))
        gpus = (racks * active, *(total * share * active for share in shares))
        return Breaker(name, rating_w or 0, total * fixed_w + extra_w, gpus)

    rack_w = settings.rack_limit_w or hardware.rack_power_w
    breakers = []
    for own, name in enumerate(["the job", *(other.name for other in settings.neighbours)]):
        gpus = tuple(active * (at == own) for at in range(len(tenants)))
        breakers.append(Breaker(f"a rack of {name}", rack_w, fixed_w, gpus))
    paths: dict[str, KeyPath] = {rack.name: ("power", "rack_limit") for rack in breakers}
    overload_s = [settings.rack_overload_s] * len(breakers)
    own_racks = settings.racks_per_feed * (1 - sum(shares))
    peak_w = full_load_w(over("", 0, own_racks), [hardware.power_w] * len(tenants))
    feed = over("a feed", peak_w / settings.oversubscription, own_racks)
    breakers.append(feed)

    racks = {
        fabric.name: job.placement.gpus.get(at, 0) / active
        for at, fabric in enumerate(network.fabrics)
    }
    network_w, sites, site_racks, filled = network_power_w(job), {}, {}, {}
    for name, site in network.region.sites.items():
        if not (count := sum(racks[fabric] for fabric in site.fabrics)):
            continue
        site_racks[name] = count
        installed_gpus = sum(f.shape.gpus for f in network.fabrics if f.name in site.fabrics)
        filled[name] = min(count / (1 - sum(shares)) / (installed_gpus / hardware.rack), 1)
        network_w[name] *= filled[name]
        sites[name] = over(f"site {name}", site.facility.power_w, count, network_w[name])
        for hall_name, hall in site.facility.halls.items():
            inside = sum(racks[f] / halls_of(job, name, f) for f in hall.fabrics)
            share_w = network_w[name] * inside / count
            breakers.append(over(f"hall {name}/{hall_name}", hall.power_w, inside, share_w))
            paths[breakers[-1].name] = ("sites", name, "facility", "halls", hall_name, "power")
        breakers.append(sites[name])
        paths[sites[name].name] = ("sites", name, "facility", "power")
    breakers = [breaker for breaker in breakers if breaker.rating_w and any(breaker.gpus)]
    overload_s += [settings.overload_s] * (len(breakers) - len(overload_s))
    network_w = {name: network_w[name] for name in sites}
    return Hierarchy(
        tenants, breakers, feed, overload_s, sites, site_racks, network_w, filled, paths
    )


def halls_of(job: PlacedJob, site: str, fabric: str) -> int:
    return sum(
        fabric in hall.fabrics for hall in job.network.region.sites[site].facility.halls.values()
    )
