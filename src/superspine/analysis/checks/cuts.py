"""Declared ducts and risks that cut part of the region off, whether or not it must survive them."""

from collections.abc import Iterator

from superspine.base.findings import Finding, listed
from superspine.network.selectors import risk_names, select
from superspine.routing.engine import Routed
from superspine.spec.origin import KeyPath


def check_cuts(healthy: Routed) -> Iterator[Finding]:
    network = healthy.network
    declared: dict[tuple[str, str], KeyPath] = {
        ("risk", name): ("risks", name) for name in risk_names(network)
    }
    for name, ((_, route, _), *_) in network.ducts.items():
        declared["duct", name] = (*route.path, "ducts", name)
    for (kind, name), path in declared.items():
        routed = healthy.after(select(network, [f"{kind}:{name}"]).cables)
        lost = [network.fabrics[at] for at in routed.cut_off if at not in healthy.cut_off]
        if not lost:
            continue
        kept = {network.fabrics[at].site for at in routed.members}
        sites = dict.fromkeys(network.sites[f.site].name for f in lost if f.site not in kept)
        places = [*sites, *(fabric.name for fabric in lost if fabric.site in kept)]
        gpus = routed.gpus_cut_off - healthy.gpus_cut_off
        message = f"the {kind} {name} cuts {listed(places)} off, with {gpus:,} GPUs"
        hint = "Give it a path that avoids this."
        if kind not in network.region.demand.survive:
            hint += f" To make this an error, add {kind} to demand.survive."
        yield network.origin.finding(path, "cuts-off", message, hint, "warning")
